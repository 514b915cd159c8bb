"""What differs between the array libraries: their streams, their exports, and how they allocate."""

import functools
import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _devices, _native

# The values of DLPack's `DLDeviceType` for a GPU's own memory and for managed memory.
CUDA_KINDS = (2, 13)


class Library:
    """NumPy, and anything that it can convert."""

    is_mutable = True

    def gpu(self, array: Any) -> int | None:
        """The number of the GPU that holds an array."""
        return None

    def to_numpy(self, array: Any) -> NDArray[Any]:
        """Converts a host array to NumPy, without a copy if possible."""
        return np.asarray(array)

    def from_numpy(self, array: NDArray[Any], like: Any) -> Any:
        return array

    def queue(self, gpu: int) -> _native.Queue:
        """The queue on the library's current stream."""
        return _devices.gpu_queue(gpu)

    def export(self, array: Any, queue: _native.Queue) -> _native.Array:
        """A view of an array on a GPU, for work on a queue."""
        return _native.Array.from_capsule(array.__dlpack__(stream=queue.stream))

    def export_own(self, array: Any, queue: _native.Queue) -> _native.Array:
        """Like `export`, but `queue` is on the library's current stream, so no synchronization is needed."""
        return self.export(array, queue)

    def empty(self, shape: tuple[int, ...], dtype: str, like: Any, gpu: int) -> tuple[Any, _native.Array]:
        """A new array on the GPU, and a view of it."""
        raise NotImplementedError

    def before_writing(self, array: Any) -> None:
        """Checks that a caller's array can be written, and tells its library that it will change."""

    def finish(self, array: Any, like: Any) -> Any:
        """Converts the array from `empty` to the library's own type, after the work on it is queued."""
        return array


class DLPack(Library):
    """JAX, and any other library that exports DLPack. cutex works on a stream of its own."""

    is_mutable = False

    def gpu(self, array: Any) -> int | None:
        if not hasattr(array, "__dlpack_device__"):
            raise TypeError("cutex cannot be traced, as in jax.jit or jax.grad: call it on concrete arrays")
        kind, number = array.__dlpack_device__()
        return int(number) if kind in CUDA_KINDS else None

    def to_numpy(self, array: Any) -> NDArray[Any]:
        return np.asarray(array) if hasattr(array, "__array__") else np.from_dlpack(array)

    def from_numpy(self, array: NDArray[Any], like: Any) -> Any:
        if not hasattr(like, "__array_namespace__"):
            return array
        return like.__array_namespace__().asarray(array, device=like.device)

    def empty(self, shape: tuple[int, ...], dtype: str, like: Any, gpu: int) -> tuple[Any, _native.Array]:
        """Allocates through the library, because only it knows when its own use of the result ends."""
        if not hasattr(like, "__array_namespace__"):
            raise TypeError("this array's library cannot allocate a result: convert it with cupy.from_dlpack")
        library, queue = like.__array_namespace__(), self.queue(gpu)
        view = self.export(library.empty(shape, dtype=getattr(library, dtype), device=like.device), queue)
        return view.written_on(queue), view

    def finish(self, array: Any, like: Any) -> Any:
        return like.__array_namespace__().from_dlpack(array)


class CuPy(Library):
    def __init__(self) -> None:
        self.cupy = sys.modules["cupy"]

    def gpu(self, array: Any) -> int | None:
        return int(array.device.id)

    def queue(self, gpu: int) -> _native.Queue:
        stream = self.cupy.cuda.get_current_stream(gpu)
        # An external stream does not own its handle, so holding it would keep nothing alive.
        is_external = isinstance(stream, getattr(self.cupy.cuda, "ExternalStream", ()))
        return _devices.stream_queue(gpu, stream.ptr, None if is_external else stream)

    def export_own(self, array: Any, queue: _native.Queue) -> _native.Array:
        return _native.Array.from_capsule(array.__dlpack__(stream=-1))

    def empty(self, shape: tuple[int, ...], dtype: str, like: Any, gpu: int) -> tuple[Any, _native.Array]:
        if self.cupy.cuda.runtime.getDevice() != gpu:
            with like.device:
                return self.empty(shape, dtype, like, gpu)
        array = self.cupy.ndarray(shape, dtype)
        return array, _native.Array.from_fresh(array.data.ptr, shape, dtype, gpu)


class Torch(Library):
    def __init__(self) -> None:
        self.torch = sys.modules["torch"]

    def gpu(self, array: Any) -> int | None:
        return int(array.get_device()) if array.is_cuda else None

    def plain(self, array: Any) -> Any:
        """Detaches a tensor and resolves lazy conjugation and negation. Raises if it needs a derivative."""
        forward = self.torch.autograd.forward_ad
        if forward._current_level >= 0 and forward.unpack_dual(array).tangent is not None:
            raise TypeError(
                "this function has no derivative, and a tensor has a tangent: pass tensor.detach()"
            )
        if array.requires_grad:
            if self.torch.is_grad_enabled():
                raise TypeError(
                    "this function has no gradient, and a tensor requires one: pass tensor.detach()"
                )
            array = array.detach()
        return array.resolve_conj().resolve_neg() if array.is_conj() or array.is_neg() else array

    def before_writing(self, array: Any) -> None:
        if array.is_conj() or array.is_neg():
            raise TypeError("the output is a conjugated or negated view, which cannot be written")
        # This tells autograd that any reference to the tensor that it saved for the backward pass is stale.
        self.torch.autograd.graph.increment_version(array)

    def to_numpy(self, array: Any) -> NDArray[Any]:
        converted: NDArray[Any] = self.plain(array).numpy()
        return converted

    def from_numpy(self, array: NDArray[Any], like: Any) -> Any:
        return self.torch.from_numpy(array)

    def queue(self, gpu: int) -> _native.Queue:
        # This is the call that Triton uses, and it is many times faster than `torch.cuda.current_stream`. PyTorch
        # never destroys its streams.
        return _devices.stream_queue(gpu, self.torch._C._cuda_getCurrentRawStream(gpu), None)

    def export(self, array: Any, queue: _native.Queue) -> _native.Array:
        return super().export(self.plain(array), queue)

    def export_own(self, array: Any, queue: _native.Queue) -> _native.Array:
        return _native.Array.from_capsule(self.torch.utils.dlpack.to_dlpack(self.plain(array)))

    def empty(self, shape: tuple[int, ...], dtype: str, like: Any, gpu: int) -> tuple[Any, _native.Array]:
        array = like.new_empty(shape, dtype=getattr(self.torch, dtype))
        return array, _native.Array.from_fresh(array.data_ptr(), shape, dtype, gpu)


@functools.cache
def _instance(kind: type[Library]) -> Library:
    return kind()


_libraries: dict[type, Library] = {}


def library_of(array: Any) -> Library:
    library = _libraries.get(kind := type(array))
    if library is None:
        packages = {base.__module__.partition(".")[0] for base in kind.__mro__}
        exporter = CuPy if "cupy" in packages else Torch if "torch" in packages else DLPack
        library = _libraries[kind] = _instance(
            Library if "numpy" in packages or not hasattr(kind, "__dlpack__") else exporter
        )
    return library


@functools.cache
def dtype_name(dtype: Any) -> str:
    """NumPy's name for a data type of any library."""
    return str(dtype).removeprefix("torch.") if str(dtype).startswith("torch.") else str(np.dtype(dtype).name)
