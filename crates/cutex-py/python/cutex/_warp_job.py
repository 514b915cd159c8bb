"""The command's whole warp, in world coordinates and over stacks."""

import numbers
import operator
import os
from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _devices, _native
from ._call import plain, to_host
from ._notes import warn
from ._paths import as_paths
from .io import Metadata

_Path = str | os.PathLike[str]


def _source(name: str, value: Any, dataset: str | None = None, is_table: bool = False) -> Any:
    if value is None:
        return None
    if paths := as_paths(value):
        source = _native.Source.open(paths, dataset, is_table)
        warn(source.notes)
        return source
    is_pair = isinstance(value, tuple) and len(value) == 2 and isinstance(value[1], Metadata)
    array, metadata = value if is_pair else (value, Metadata())
    values, has_channels = plain(to_host(array), "C"), metadata.channels
    if has_channels is None and len(metadata.spacing or ()) == values.ndim:
        has_channels = False
    return _native.Source.like_file(name, _native.Array.from_numpy(values), has_channels, metadata._recorded)


def _numbers(value: Any) -> list[float] | None:
    return None if value is None else [float(number) for number in np.ravel(value)]


def warp(
    input: Any,
    output: _Path | None = None,
    *,
    like: Any = None,
    transform: _Path | Sequence[_Path] = (),
    flirt: _Path | None = None,
    rotate: float | None = None,
    zoom: Any = None,
    spacing: Any = None,
    matrix: Any = None,
    map: Any = None,
    shape: Sequence[int] | None = None,
    fit: bool = False,
    axes: str | None = None,
    antialias: bool = False,
    order: int = 1,
    mode: str | None = None,
    cval: float = 0,
    weights: str = "exact",
    dataset: str | None = None,
    device: str | None = None,
) -> tuple[NDArray[Any], Metadata] | None:
    """Does what `cutex warp` does, with its flags as keywords.

    `input` and `like` are each a path, an array, or an array and its metadata as `io.read` returns them. `matrix` and
    `map` are arrays or paths, and `transform` and `flirt` are paths. The result goes to the file `output`. Without
    one, it is returned as a NumPy array and its metadata. Arrays pass through the host. Except at order 0, types
    that are wider than `float32` are computed as `float32`.

    >>> series = np.zeros((5, 8, 12), "uint16")
    >>> result, metadata = warp((series, Metadata((1, 0.5, 0.25), "um")), spacing=0.5, axes="tyx", antialias=True)
    >>> result.shape, metadata.spacing[1:]
    ((5, 8, 6), (0.5, 0.5))
    """
    if not as_paths(transform) and transform not in ((), [], None):
        raise TypeError("the transform must be the path of a file, or a list of paths")
    is_label = isinstance(cval, numbers.Integral) or (float(cval).is_integer() and 0 < abs(cval) < 2**64)
    keywords = SimpleNamespace(
        rotate=rotate,
        zoom=_numbers(zoom),
        spacing=_numbers(spacing),
        matrix=_source("the matrix", matrix, is_table=True),
        map=_source("the map", map, is_table=True),
        shape=None if shape is None else [operator.index(length) for length in shape],
        fit=bool(fit),
        like=_source("the reference", like),
        transform=as_paths(transform),
        flirt=flirt,
        axes=axes,
        antialias=bool(antialias),
        order=operator.index(order),
        mode=mode,
        cval=float(cval),
        label=int(cval) if is_label else None,
        weights=weights,
    )
    source = _source("the input", input, dataset)
    result, recorded, rank, notes = _native.warp(_devices.chosen_queue(device), source, keywords, output)
    warn(notes)
    if result is None:
        return None
    metadata = Metadata(channels=len(result.shape) > rank)
    metadata._recorded, metadata._rank = recorded, rank
    return np.asarray(result), metadata
