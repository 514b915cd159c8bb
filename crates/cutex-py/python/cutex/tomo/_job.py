"""A reconstruction as plain data, which can be sent to another process."""

from dataclasses import dataclass
from typing import Any

from .. import _devices, _native
from .._call import plain, to_host
from .._notes import warn
from .._paths import is_path, is_paths
from ._geometry import trajectory

DIRECT_METHODS = ("fbp", "fdk", "fourier")


@dataclass(frozen=True)
class Arrays:
    """The projections as a list of paths or an array, and the flats and the darks as a path or an array."""

    projections: Any
    flat: Any
    dark: Any
    dataset: str | None
    has_flat_level: bool = False

    def open(self, wants_angles: bool = False) -> tuple[list[Any], list[float] | None]:
        """The three sources, and the angles if they are wanted and the file has them."""
        sources: list[Any] = [None] * 3
        degrees = None
        if is_paths(self.projections):
            frames = [frames if is_path(frames) else None for frames in (self.flat, self.dark)]
            *sources, degrees = _native.open_scan(
                self.projections,
                frames,
                self.flat is not None or self.has_flat_level,
                self.dataset,
                wants_angles,
            )
        for index, given in enumerate([self.projections, self.flat, self.dark]):
            if given is None or is_paths(given):
                continue
            if not is_path(given):
                sources[index] = _native.Source.from_array(
                    _native.Array.from_numpy(plain(to_host(given), "C"))
                )
            elif sources[index] is None:
                sources[index] = _native.Source.open_frames(given, index == 1, sources[0])
        return sources, degrees


@dataclass(frozen=True)
class Options:
    """The native module reads these fields."""

    method: str
    filter: str
    iterations: int | None
    non_negative: bool
    matched: bool
    size: int | None
    voxel: float | None
    slices: tuple[int, int] | None
    finds_center: bool
    weights: str
    pad: str
    rings: bool
    zingers: bool
    paganin: tuple[float, float, float] | None
    bin: int
    height: int | None
    offset: tuple[float, ...] | None
    trial_centers: list[float] | None
    levels: tuple[float | None, float | None]
    memory: int | None
    pixel: float | None
    has_no_other_lengths: bool


def run(
    sources: list[Any],
    views: dict[str, Any],
    options: Options,
    device: object,
    output: Any = None,
    runs: bool = True,
) -> _native.Outcome:
    queue = _devices.chosen_queue(device)
    outcome = _native.reconstruct(queue, tuple(sources), trajectory(views), options, output, runs)
    warn(outcome.notes)
    return outcome
