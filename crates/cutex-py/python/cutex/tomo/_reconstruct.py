"""The whole job from a scan to a volume, with the command's flags as keywords."""

import math
import numbers
import operator
import os
import re
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from .. import _native
from .._call import Call
from .._notes import warn
from .._paths import is_path, is_paths
from ._geometry import Geometry, circular_views, vector_views
from ._job import DIRECT_METHODS, Arrays, Options, run
from ._lazy import lazy_volume

MAX_TRIALS = 10_000
_NUMBER = r"\s*([-+]?[\d.]+(?:e[-+]?\d+)?)\s*"


def _require(holds: bool, message: str) -> None:
    if not holds:
        raise ValueError(message)


def _count(name: str, value: int | None) -> int | None:
    _require(value is None or operator.index(value) > 0, f"{name} is {value}, and must be above 0")
    return value


def _table(value: Any) -> Any:
    return np.asarray(_native.Source.open([value], None, True).read()) if is_path(value) else value


def _degrees(angles: Any, views: int, endpoint: bool) -> Any:
    limits = re.fullmatch(f"{_NUMBER}:{_NUMBER}", angles) if isinstance(angles, str) else None
    if limits is None:
        _require(not endpoint, "endpoint is for a range of angles, such as '0:360'")
        return _table(angles)
    start, stop = map(float, limits.groups())
    _native.check_degrees([start, stop])
    return start + (stop - start) * np.arange(views) / max(views - endpoint, 1)


def _level(frames: Any) -> float | None:
    return float(frames) if isinstance(frames, numbers.Real) else None


def _trial_centers(center: Any) -> list[float] | None:
    """Returns the trial centres of a list or of an `A:B:STEP` range, or `None` for a single centre."""
    if isinstance(center, str) and (limits := re.fullmatch(f"{_NUMBER}:{_NUMBER}:{_NUMBER}", center)):
        start, stop, step = map(float, limits.groups())
        _require(
            0 < stop - start <= MAX_TRIALS * step,
            f"center is '{center}', and must rise in 1 to {MAX_TRIALS} steps",
        )
        return [start + step * index for index in range(max(math.ceil((stop - start) / step - 1e-9), 1))]
    return [float(column) for column in center] if np.ndim(center) == 1 else None


def _slices(slices: Any) -> tuple[int, int] | None:
    if slices is None:
        return None
    if isinstance(slices, str):
        slices = [int(end) if end.strip() else None for end in slices.split(":")]
    ends = (
        slices if isinstance(slices, (slice, range)) else slice(*slices) if len(slices) == 2 else slice(0, 0)
    )
    start, stop = ends.start or 0, sys.maxsize if ends.stop is None else ends.stop
    _require(
        0 <= start < stop and ends.step in (None, 1),
        f"the slices are {slices}, and must be a range from 0 up",
    )
    return start, stop


def _bytes(memory: float | str | None) -> int | None:
    if isinstance(memory, str):
        return _native.parse_bytes(memory)
    return None if memory is None else _count("memory", int(memory))


def reconstruct(
    projections: Any,
    geometry: Geometry | None = None,
    *,
    flat: Any = None,
    dark: Any = None,
    dataset: str | None = None,
    zingers: bool = False,
    bin: int = 1,
    paganin: float | None = None,
    energy: float | None = None,
    propagation: float | None = None,
    rings: bool = False,
    beam: str | None = None,
    angles: Any = None,
    views: int | None = None,
    endpoint: bool = False,
    center: Any = None,
    center_row: float | None = None,
    roll: float | None = None,
    pixel: float | None = None,
    source_distance: float | None = None,
    detector_distance: float | None = None,
    vectors: Any = None,
    method: str = "fbp",
    filter: str | None = None,
    pad: str = "none",
    iterations: int | None = None,
    non_negative: bool = False,
    matched: bool = False,
    size: int | None = None,
    height: int | None = None,
    offset: Sequence[float] | None = None,
    voxel: float | None = None,
    slices: Any = None,
    weights: str = "hardware",
    memory: float | str | None = None,
    output: str | os.PathLike[str] | None = None,
    lazy: bool = False,
    chunks: int | None = None,
    device: str | None = None,
) -> Any:
    """Reconstructs a scan as `cutex reconstruct` does, in slabs if it does not fit in memory.

    `projections`, `flat` and `dark` are paths or arrays, and the last two may be numbers. A Data Exchange or
    NeXus file supplies its own flats, darks and angles. The keywords match the command's flags, and a
    `geometry` can replace the keywords from `beam` to `vectors`.

    angles
        The view angles in degrees: an array, a file, or a range that excludes its end, such as `"0:180"`.
    center
        The detector column of the rotation axis, or `"auto"`. A list or `"A:B:STEP"` reconstructs the middle
        slice once for each trial column.
    paganin, energy, propagation
        For phase retrieval: the ratio of delta to beta, the beam energy in keV, and the distance from the
        object to the detector in metres. `pixel` is then in metres too.
    offset
        The position of the volume's centre, as `(x, y, z)`.
    method
        `fbp` or `fourier` with a `filter`, or `sirt` or `cgls` with `iterations`.
    slices
        The slices to reconstruct: a `slice`, a pair or `"A:B"`.
    weights
        `"hardware"`, as in the command, `"exact"` or `"half"`.
    output
        A file or a folder to write. The result is then `None`.
    lazy, chunks
        If either is given, the result is a Dask array. `chunks` is the number of slices in each chunk.

    The scan passes through the host's memory. For arrays that are to stay on a GPU, use `Projector.fbp`.

    >>> offsets = np.arange(64) - 31.5
    >>> disc = np.tile(2 * np.sqrt(np.clip(400 - offsets**2, 0, None)), (90, 1))
    >>> image = reconstruct(disc, angles="0:180", filter="hann")
    >>> image.shape, round(float(image[32, 32]), 2)
    ((64, 64), 1.0)
    """
    method, is_lazy = method.lower(), _count("chunks", chunks) is not None or lazy
    is_direct = method in DIRECT_METHODS
    _require(
        not is_direct or (iterations is None and not matched), "iterations and matched are for sirt and cgls"
    )
    _require(is_direct or filter is None, "filter is for the methods fbp and fourier")
    _require(method == "sirt" or not non_negative, "non_negative is for the method sirt")
    _require(
        weights.lower() != "half" or not (matched or method == "fourier"),
        "half weights go with neither matched nor the method fourier, which work in float32",
    )
    _require(
        output is None or not is_lazy, "a lazy reconstruction has no output: store the Dask array instead"
    )
    finds_center = isinstance(center, str) and center.lower() == "auto"
    trials = _trial_centers(center)
    column = None if finds_center or center is None or trials is not None else float(center)
    _require(trials is None or not is_lazy, "trial centers cannot be lazy")
    _require(is_direct or pad == "none", "pad is for the methods fbp and fourier")
    _require(offset is None or len(offset) == 3, f"offset is {offset}, and must be x, y and z")
    phase = (
        None if paganin is None or energy is None or propagation is None else (paganin, energy, propagation)
    )
    _require(
        phase is not None or (paganin, energy, propagation) == (None,) * 3,
        "paganin, energy and propagation go together",
    )
    _require(
        phase is None or any(given is not None for given in (pixel, geometry, vectors)),
        "paganin needs pixel, in metres",
    )
    _require(angles is not None or not endpoint, "endpoint is for a range of angles, such as '0:360'")
    levels = _level(flat), _level(dark)
    flat, dark = (
        frames if level is None else None for frames, level in zip((flat, dark), levels, strict=True)
    )
    distances = [distance for distance in (source_distance, detector_distance) if distance is not None]
    has_orbit = bool(distances) or any(
        value is not None for value in (angles, column, pixel, center_row, roll)
    )

    arrays = Arrays(
        [projections] if is_path(projections) else projections, flat, dark, dataset, levels[0] is not None
    )
    sources, own_degrees = arrays.open(wants_angles=geometry is None and vectors is None and angles is None)
    warn(note for source in sources if source is not None for note in source.notes)
    shape = tuple(sources[0].shape)
    _require(len(shape) in (2, 3), f"the projections have the shape {shape}, and must have 2 or 3 axes")
    _require(views in (None, shape[0]), f"views is {views}, but the scan has {shape[0]}")
    if geometry is not None:
        _require(
            not has_orbit and beam is None and vectors is None, "a geometry replaces the keywords for one"
        )
        _require(
            geometry.shape == shape,
            f"the projections have the shape {shape}, and the geometry {geometry.shape}",
        )
        own_views = geometry._views
    elif vectors is not None:
        _require(beam is not None, "vectors need beam='parallel' or beam='cone'")
        _require(not has_orbit, "vectors replace the angles, the center, the pixel and the distances")
        own_views = vector_views(str(beam).lower(), _table(vectors))
    else:
        beam = (beam or "parallel").lower()
        _require(beam != "parallel" or not distances, "distances belong to beam='fan' or beam='cone'")
        _require(
            beam == "parallel" or len(distances) == 2, "this beam needs source_distance and detector_distance"
        )
        _require(
            angles is not None or bool(own_degrees), "the views need angles, such as '0:180', or vectors"
        )
        degrees = own_degrees if angles is None else _degrees(angles, shape[0], bool(endpoint))
        source, detector = distances or (1, 0)
        own_views = circular_views(
            beam, degrees, column, 1 if pixel is None else pixel, (source, detector), center_row, roll or 0
        )

    options = Options(
        method=method,
        filter=filter or "ramp",
        iterations=_count("iterations", iterations),
        non_negative=bool(non_negative),
        matched=bool(matched),
        size=_count("size", size),
        voxel=voxel,
        slices=_slices(slices),
        finds_center=finds_center,
        weights=weights,
        pad=pad,
        rings=bool(rings),
        zingers=bool(zingers),
        paganin=phase,
        bin=_count("bin", bin) or 1,
        height=_count("height", height),
        offset=None if offset is None else tuple(map(float, offset)),
        trial_centers=trials,
        levels=levels,
        memory=_bytes(memory),
        pixel=None if own_views.get("pixel") == 1 and pixel is None else own_views.get("pixel"),
        has_no_other_lengths=own_views["beam"] == "parallel" and "degrees" in own_views,
    )
    if is_lazy:
        return lazy_volume(arrays, sources, own_views, options, device, chunks)
    call = Call(None if is_paths(arrays.projections) else projections, device)
    own_device = "cpu" if call.queue.gpu is None else f"cuda:{call.queue.gpu}"
    volume = run(sources, own_views, options, own_device, output).volume
    return None if volume is None else call.adopt(np.asarray(volume))
