"""The geometry of a scan."""

import operator
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._call import to_host
from . import _astra

# The version of the pickle format of geometries and projectors.
FORMAT = 1


def check_format(state: Mapping[str, Any]) -> None:
    if state.get("format") != FORMAT:
        raise ValueError(
            f"this was pickled in the format {state.get('format')}, by a later cutex: upgrade cutex"
        )


def lengths(what: str, value: Any, ranks: tuple[int, int]) -> tuple[int, ...]:
    numbers = tuple(map(operator.index, value if np.iterable(value) else [value]))
    if len(numbers) not in ranks or min(numbers) < 1:
        raise ValueError(f"the {what} is {numbers}, and must be {ranks[0]} or {ranks[1]} lengths above 0")
    return numbers


def circular_views(
    beam: str,
    degrees: Any,
    center: float | None,
    pixel: float,
    distances: tuple[float, float],
    center_row: float | None = None,
    roll: float = 0.0,
) -> dict[str, Any]:
    angles = to_host(degrees).astype(float)
    if sum(length > 1 for length in angles.shape) > 1:
        raise ValueError(f"the angles have the shape {angles.shape}, and must be one list")
    _native.check_degrees(listed := angles.ravel().tolist())
    return {
        "beam": beam,
        "degrees": listed,
        "center": None if center is None else float(center),
        "pixel": float(pixel),
        "distances": [float(distance) for distance in distances],
        **({} if center_row is None else {"center_row": float(center_row)}),
        **({"roll": float(roll)} if roll else {}),
    }


def vector_views(beam: str, vectors: Any) -> dict[str, Any]:
    table = to_host(vectors).astype(float)
    if table.shape[1:] not in [(12,), (4, 3)] and table.shape != (12,):
        raise ValueError(f"the vectors have the shape {table.shape}, and must be 12 numbers for each view")
    return {"beam": beam, "vectors": table.reshape(-1, 12).tolist()}


def trajectory(views: Mapping[str, Any]) -> _native.Trajectory:
    if "vectors" in views:
        return _native.Trajectory.from_vectors(views["beam"], views["vectors"])
    beam, degrees, center, pixel, distances = (
        views[key] for key in ("beam", "degrees", "center", "pixel", "distances")
    )
    return _native.Trajectory.circular(
        beam, degrees, center, pixel, distances, views.get("center_row"), views.get("roll", 0.0)
    )


class Geometry:
    """The views of a scan and the size of its detector. Make one with a class method.

    At the angle `t` the source is at `source_distance * (sin t, -cos t, 0)`, and the detector is opposite, with
    its columns along `(cos t, sin t, 0)` and its rows along z. These arguments are common to all:

    degrees
        The angle of each view.
    detector
        `(rows, columns)`, or only the columns for a sinogram with two axes.
    center
        The detector column of the rotation axis, where 0 is the centre of the first column. The default is
        the middle.
    pixel
        The size of a detector pixel.
    center_row, roll
        The row that the central ray hits, by default the middle, and the detector's rotation about that ray
        in degrees. A positive roll lifts the last column towards +z. A fan beam takes neither.

    >>> Geometry.cone(range(360), (64, 80), source_distance=300, detector_distance=100).shape
    (360, 64, 80)
    """

    def __init__(self) -> None:
        raise TypeError("make a geometry with Geometry.parallel, fan, cone, from_vectors or from_astra")

    @classmethod
    def _of(cls, views: dict[str, Any], detector: Any) -> "Geometry":
        geometry = cls.__new__(cls)
        geometry.__setstate__({"format": FORMAT, "views": views, "detector": detector})
        return geometry

    def __getstate__(self) -> dict[str, Any]:
        return {"format": FORMAT, "views": self._views, "detector": list(self._detector)}

    def __setstate__(self, state: Mapping[str, Any]) -> None:
        check_format(state)
        self._views: dict[str, Any] = state["views"]
        self._detector = lengths("detector", state["detector"], (1, 2))
        self._size = [*self._detector[::-1], 1][:2]
        self._trajectory = trajectory(self._views)
        vectors, self._pixel_at_axis = self._trajectory.describe(self._size)
        self._vectors = np.array(vectors)

    @classmethod
    def parallel(
        cls,
        degrees: Any,
        detector: Any,
        center: float | None = None,
        pixel: float = 1.0,
        *,
        center_row: float | None = None,
        roll: float = 0.0,
    ) -> "Geometry":
        """A parallel beam."""
        return cls._of(circular_views("parallel", degrees, center, pixel, (1, 0), center_row, roll), detector)

    @classmethod
    def fan(
        cls,
        degrees: Any,
        detector: Any,
        center: float | None = None,
        pixel: float = 1.0,
        *,
        source_distance: float,
        detector_distance: float,
    ) -> "Geometry":
        """A fan beam, where each detector row scans its own slice. Both distances are from the axis."""
        return cls._of(
            circular_views("fan", degrees, center, pixel, (source_distance, detector_distance)), detector
        )

    @classmethod
    def cone(
        cls,
        degrees: Any,
        detector: Any,
        center: float | None = None,
        pixel: float = 1.0,
        *,
        source_distance: float,
        detector_distance: float,
        center_row: float | None = None,
        roll: float = 0.0,
    ) -> "Geometry":
        """A cone beam. Both distances are measured from the rotation axis."""
        return cls._of(
            circular_views(
                "cone", degrees, center, pixel, (source_distance, detector_distance), center_row, roll
            ),
            detector,
        )

    @classmethod
    def from_vectors(cls, vectors: Any, detector: Any, beam: str) -> "Geometry":
        """A `parallel` or a `cone` beam with arbitrary views.

        Each view has 12 numbers, as in ASTRA: the source position or the ray direction, the detector's
        centre, the step from column to column, and the step from row to row.
        """
        return cls._of(vector_views(beam, vectors), detector)

    @classmethod
    def from_astra(cls, geometry: Mapping[str, Any]) -> "Geometry":
        """Converts an ASTRA projection geometry, in 2D or in 3D.

        Volumes and 2D sinograms are laid out as in ASTRA. ASTRA's 3D projections are `[row][view][column]`,
        so swap their first two axes. `Projector.from_astra` also takes the volume geometry.
        """
        return cls.from_vectors(*_astra.views(geometry))

    @property
    def beam(self) -> str:
        """`parallel`, `fan` or `cone`."""
        return str(self._views["beam"])

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of the projections."""
        return (len(self._vectors), *self._detector)

    @property
    def vectors(self) -> NDArray[np.float64]:
        """The views, as `from_vectors` takes them. A fan beam returns the vectors of a cone beam."""
        return self._vectors.copy()

    @property
    def pixel_at_axis(self) -> float:
        """The width of a pixel projected to the origin, which is the natural size of a voxel."""
        return self._pixel_at_axis

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Geometry) and self.__getstate__() == other.__getstate__()

    def __hash__(self) -> int:
        return hash((self.beam, self.shape))

    def __repr__(self) -> str:
        return f"<Geometry: a {self.beam} beam with projections of the shape {self.shape}>"
