"""Moves the arrays of one call to the device that runs it, and moves the result back."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _devices, _native
from ._libraries import Library, library_of


class ArgumentError(ValueError, RuntimeError):
    """A wrong argument. SciPy raises a `RuntimeError` for some of these, and a `ValueError` for others."""


def is_array(output: Any) -> bool:
    """Whether an output is an array, and not a data type."""
    return hasattr(output, "__dlpack__") and not isinstance(output, type)


def plain(array: NDArray[Any], order: str = "A") -> NDArray[Any]:
    """Returns the array aligned and in native byte order, and also C-contiguous if `order` is `C`."""
    flags = array.flags
    if flags.aligned and array.dtype.isnative and (order != "C" or flags.c_contiguous):
        return array
    return np.array(array, array.dtype.newbyteorder("="), order="C")


def to_host(array: Any) -> NDArray[Any]:
    """Converts any array to NumPy. For an array on a GPU, this waits for the download."""
    if type(array) is np.ndarray:
        return array
    library = library_of(array)
    gpu = library.gpu(array)
    if gpu is None:
        return library.to_numpy(array)
    queue = library.queue(gpu)
    view = library.export_own(array, queue)
    host = np.empty(view.shape, view.dtype)
    _native.download(queue, view, _native.Array.from_numpy(host))
    return host


class Call:
    """One call. It runs on its main input's GPU, or on the chosen device if that input is on the host."""

    __slots__ = ("gpu", "host", "library", "like", "output", "queue", "target")

    def __init__(self, like: Any, device: object) -> None:
        self.like = like
        self.library: Library = library_of(like)
        # The GPU that holds the main input, and that will hold the result.
        self.gpu = gpu = self.library.gpu(like)
        if gpu is None:
            self.queue = _devices.chosen_queue(device)
        elif device is None or str(device) in ("auto", "cuda", f"cuda:{gpu}"):
            self.queue = self.library.queue(gpu)
        else:
            raise ValueError(
                f"the array is on cuda:{gpu}, and so cannot be processed on {device}: move it there"
            )

    def read(self, array: Any) -> _native.Array:
        """Returns an input on the call's device, copying it there if needed."""
        if array is self.like and self.gpu is not None:
            return self.library.export_own(array, self.queue)
        library = library_of(array)
        if library.gpu(array) is not None and self.queue.gpu is not None:
            is_own = library is self.library and self.gpu is not None
            return library.export_own(array, self.queue) if is_own else library.export(array, self.queue)
        if self.queue.gpu is None:
            return _native.Array.from_numpy(plain(to_host(array)))
        host = _native.Array.from_numpy(plain(to_host(array), "C"))
        copy = _native.empty(self.queue, host.shape, host.dtype)
        _native.upload(self.queue, host, copy)
        return copy

    def adopt(self, host: NDArray[Any]) -> Any:
        """Converts a contiguous result on the host to an array of the input's library and device."""
        if self.gpu is None:
            return self.library.from_numpy(host, self.like)
        _native.upload(self.queue, _native.Array.from_numpy(host), self.create(host.shape, host.dtype.name))
        return self.finish()

    def create(self, shape: tuple[int, ...], dtype: str) -> _native.Array:
        """Allocates an output on the call's device."""
        if self.gpu is None:
            self.output = None
            return self._stage(np.empty(shape, dtype))
        self.output, view = self.library.empty(shape, dtype, self.like, self.gpu)
        return view

    def write(self, output: Any, shape: tuple[int, ...]) -> _native.Array:
        """Validates the caller's output array, and returns the array on the call's device to write into."""
        library = library_of(output)
        if not library.is_mutable or not is_array(output):
            raise TypeError("the output must be a NumPy, CuPy or PyTorch array")
        if output.shape != shape:
            raise ArgumentError(f"the output has the shape {tuple(output.shape)}, and must have {shape}")
        is_on_host = library.gpu(output) is None
        if is_on_host != (self.gpu is None) or not (is_on_host or library is self.library):
            raise TypeError("the output must be of the input's library, and on its device")
        library.before_writing(output)
        self.output = output
        if not is_on_host:
            return library.export_own(output, self.queue)
        host = library.to_numpy(output)
        if not host.flags.writeable:
            raise ValueError("the output is read-only")
        is_direct = (
            host.flags.aligned and host.dtype.isnative and (self.queue.gpu is None or host.flags.c_contiguous)
        )
        if not is_direct and host.flags.aligned:
            _native.Array.from_numpy(host.view(host.dtype.name)).check_output()
        return self._stage(host if is_direct else np.empty(shape, host.dtype.name), is_direct)

    def result(self, output: Any, shape: tuple[int, ...], dtype: str) -> _native.Array:
        return self.create(shape, dtype) if output is None else self.write(output, shape)

    def _stage(self, host: NDArray[Any], is_final: bool = True) -> _native.Array:
        view = _native.Array.from_numpy(host)
        self.host = host, view, is_final
        self.target = view if self.queue.gpu is None else _native.empty(self.queue, host.shape, view.dtype)
        return self.target

    def finish(self) -> Any:
        """Returns the result after the work has been queued. For a result on the host, this waits."""
        if self.gpu is not None:
            return self.library.finish(self.output, self.like)
        host, view, is_final = self.host
        if self.target is not view:
            _native.download(self.queue, self.target, view)
        if self.output is None:
            return self.library.from_numpy(host, self.like)
        if not is_final:
            to_host(self.output)[...] = host
        return self.output
