"""The linear operator between a volume and its projections."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from .. import _native
from .._call import Call
from . import _astra
from ._autograd import is_tensor, linear_function
from ._geometry import FORMAT, Geometry, check_format, lengths

# The most queues for which a projector keeps its scratch memory.
MAX_QUEUES = 4


class Projector:
    """The projection `A(x)` of a volume by Joseph's method, and its exact transpose `A.T(y)`.

    `shape` is the volume's shape, `(nz, ny, nx)` or `(ny, nx)`. By default the volume is as wide and as high
    as the detector. `voxel` is the voxel size, by default the size of a pixel at the rotation axis. `weights`
    is `exact`; `hardware` for the texture unit's interpolation weights, which project a cone beam faster; or
    `half` for 16-bit storage and weights, which are the fastest on a GPU. `device` is where arrays on the
    host are processed.

    Arrays may have leading batch axes, and results are `float32`. PyTorch can differentiate through `A` and
    `A.T`: each is the other's backward pass.

    >>> import numpy as np
    >>> A = Projector(Geometry.parallel([0, 45, 90], detector=(4, 12)), shape=(4, 8, 8))
    >>> x, y = np.random.rand(*A.shape), np.random.rand(*A.geometry.shape)
    >>> bool(np.isclose(np.vdot(A(x), y), np.vdot(x, A.T(y))))
    True
    """

    def __init__(
        self,
        geometry: Geometry,
        shape: Any = None,
        voxel: float | None = None,
        *,
        weights: str = "exact",
        device: str | None = None,
    ) -> None:
        if not isinstance(geometry, Geometry):
            raise TypeError(f"the geometry must be a Geometry, not a {type(geometry).__name__}")
        self._geometry, self._weights, self._device = geometry, weights, device and str(device)
        self._voxel = geometry.pixel_at_axis if voxel is None else float(voxel)
        if shape is None:
            slices, columns = geometry._trajectory.slices(geometry._size, self._voxel), geometry.shape[-1]
            shape = (slices, columns, columns)[-len(geometry.shape) :]
        self._shape = lengths("volume's shape", shape, (2, 3))
        self._on_queues: dict[_native.Queue, _native.Projector] = {}
        # This checks that the geometry and the volume go together.
        self._make(Call(None, "cpu").queue)

    @classmethod
    def from_astra(
        cls,
        geometry: Mapping[str, Any],
        volume: Mapping[str, Any],
        *,
        weights: str = "exact",
        device: str | None = None,
    ) -> "Projector":
        """Creates a projector from ASTRA's projection and volume geometries. The voxels must be cubes."""
        (vectors, detector, beam), (shape, voxel, center) = _astra.views(geometry), _astra.grid(volume)
        vectors[:, 1 if beam == "parallel" else 0 : 2] -= center
        return cls(
            Geometry.from_vectors(vectors, detector, beam), shape, voxel, weights=weights, device=device
        )

    def __getstate__(self) -> dict[str, Any]:
        own = {
            "shape": list(self._shape),
            "voxel": self._voxel,
            "weights": self._weights,
            "device": self._device,
        }
        return {"format": FORMAT, "geometry": self._geometry.__getstate__(), **own}

    def __setstate__(self, state: Mapping[str, Any]) -> None:
        check_format(state)
        geometry = Geometry.__new__(Geometry)
        geometry.__setstate__(state["geometry"])
        Projector.__init__(
            self, geometry, state["shape"], state["voxel"], weights=state["weights"], device=state["device"]
        )

    @property
    def geometry(self) -> Geometry:
        """The scan's geometry."""
        return self._geometry

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of the volume."""
        return self._shape

    @property
    def voxel(self) -> float:
        """The edge length of a voxel."""
        return self._voxel

    @property
    def T(self) -> "Transposed":
        """The exact transpose. It gives the same bits in every run."""
        return Transposed(self)

    def _make(self, queue: _native.Queue) -> _native.Projector:
        grid = [*self._shape[::-1], 1][:3], self._voxel
        return _native.Projector(queue, self._geometry._trajectory, self._geometry._size, grid, self._weights)

    def _apply(self, operation: str, array: Any, out: Any) -> Any:
        call = Call(array, self._device)
        source, shapes = call.read(array), [self._geometry.shape, self._shape]
        own, other = reversed(shapes) if operation == "forward" else shapes
        if tuple(source.shape[-len(own) :]) != own:
            what = "volume has" if operation == "forward" else "projections have"
            raise ValueError(f"the {what} the shape {tuple(source.shape)}, which must end in {own}")
        projector = self._on_queues.get(call.queue)
        if projector is None:
            if len(self._on_queues) >= MAX_QUEUES:
                self._on_queues.clear()
            projector = self._on_queues[call.queue] = self._make(call.queue)
        target = call.result(out, (*source.shape[: -len(own)], *other), "float32")
        projector.apply(operation, source, target, [len(own) == 2, len(other) == 2])
        return call.finish()

    def __call__(self, volume: Any, *, out: Any = None) -> Any:
        """The line integrals of a volume."""
        if out is None and is_tensor(volume):
            return linear_function().apply(volume, self, "forward")
        return self._apply("forward", volume, out)

    def backproject(self, projections: Any, *, out: Any = None) -> Any:
        """The voxel-driven back-projection that FBP uses. It is faster than `T`, but only approximates it."""
        return self._apply("back", projections, out)

    def fbp(self, projections: Any, filter: str = "ramp", *, pad: str = "none", out: Any = None) -> Any:
        """Filtered back-projection, which for a cone beam is FDK.

        `filter` is `ramp`, `shepp-logan`, `cosine` or `hann`. `pad` is `none`, or `edge` for an object that is
        wider than the detector.
        """
        return self._apply(f"fbp {pad} {filter}", projections, out)

    def fourier(self, projections: Any, filter: str = "ramp", *, pad: str = "none", out: Any = None) -> Any:
        """Gridding reconstruction for a parallel beam. It is close to `fbp`, and faster for large slices."""
        return self._apply(f"fourier {pad} {filter}", projections, out)

    def as_linear_operator(self) -> Any:
        """A `scipy.sparse.linalg.LinearOperator` on flattened NumPy arrays."""
        from scipy.sparse.linalg import LinearOperator

        return LinearOperator(
            (math.prod(self._geometry.shape), math.prod(self._shape)),
            matvec=lambda volume: self(np.reshape(volume, self._shape)).ravel(),
            rmatvec=lambda projections: self.T(np.reshape(projections, self._geometry.shape)).ravel(),
            dtype=np.float32,
        )

    def __repr__(self) -> str:
        return f"<Projector from {self._shape} to {self._geometry.shape}, with a {self._geometry.beam} beam>"


class Transposed:
    """The transpose of a projector, which `Projector.T` gives."""

    def __init__(self, projector: Projector) -> None:
        self._projector = projector

    def __reduce__(self) -> tuple[type, tuple[Projector]]:
        return Transposed, (self._projector,)

    @property
    def T(self) -> Projector:
        """The projector."""
        return self._projector

    def __call__(self, projections: Any, *, out: Any = None) -> Any:
        """Applies the transpose to projections."""
        if out is None and is_tensor(projections):
            return linear_function().apply(projections, self._projector, "adjoint")
        return self._projector._apply("adjoint", projections, out)
