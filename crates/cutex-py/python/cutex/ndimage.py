"""The interpolation functions of `scipy.ndimage`, with its arguments and its results, on the GPU or the CPU.

They take arrays of NumPy, CuPy, PyTorch or JAX, with any rank, strides and real or complex type. These
arguments are common to all:

output
    An array to fill, or the result's data type. The default is the input's type.
order
    The degree of the spline, from 0 to 5.
mode, cval
    How the input is extended beyond its edges: `constant`, `grid-constant`, `nearest`, `mirror`, `reflect`,
    `grid-mirror`, `grid-wrap` or `wrap`. `cval` is the fill value for the first two.
prefilter
    Whether the input is first converted to spline coefficients.
weights
    `exact`, or `hardware` to use the texture unit's weights, which have steps of 1/256, where that is faster.
device
    Where an array on the host is processed: `cpu`, `cuda` or `cuda:N`. The default is `cutex.best_device()`.
"""

import math
import operator
from typing import Any

import numpy as np

from . import _native
from ._call import ArgumentError, Call, is_array
from ._interpolation import (
    Settings,
    affine_rows,
    check_settings,
    check_shape,
    diagonal_rows,
    interpolate,
    per_axis,
    read_input,
    transform,
)
from ._libraries import library_of
from ._notes import warn

__all__ = ["affine_transform", "map_coordinates", "rotate", "shift", "zoom"]


def affine_transform(
    input: Any,
    matrix: Any,
    offset: Any = 0.0,
    output_shape: Any = None,
    output: Any = None,
    order: int = 3,
    mode: str = "constant",
    cval: Any = 0.0,
    prefilter: bool = True,
    *,
    weights: str = "exact",
    device: str | None = None,
    antialias: bool = False,
) -> Any:
    """Applies an affine transform: the output at `index` is the input at `matrix @ index + offset`.

    `matrix` is a square matrix, a vector that holds its diagonal, a matrix with the offsets as its last
    column, or a homogeneous matrix. `antialias` low-pass filters the axes that shrink, as in `cutex.warp`.

    >>> affine_transform(np.arange(5.0), [0.5], offset=1, order=1).tolist()
    [1.0, 1.5, 2.0, 2.5, 3.0]
    """
    settings, call = check_settings(order, mode, cval, prefilter, weights), Call(input, device)
    source = read_input(call, input)
    shape = tuple(source.shape)
    rank, is_beside = len(shape), call.gpu is not None and library_of(matrix) is call.library
    if output_shape is not None or (output is not None and is_array(output)):
        shape = tuple(output.shape) if output_shape is None else check_shape(output_shape)
    if antialias:
        return transform(
            call,
            source,
            affine_rows(matrix, offset, rank, len(shape)),
            output,
            shape,
            settings,
            antialias=True,
        )

    def launch(part: _native.Array, own: Settings, target: _native.Array) -> None:
        if is_beside and order <= 1 and call.library.gpu(matrix) is not None:
            offsets = per_axis("offset", offset, rank)
            if _native.affine_on_device(call.queue, part, call.read(matrix), offsets, own, target):
                return
        _native.affine(call.queue, part, affine_rows(matrix, offset, rank, len(shape)), None, own, target)

    return interpolate(call, source, output, shape, settings, launch)


def map_coordinates(
    input: Any,
    coordinates: Any,
    output: Any = None,
    order: int = 3,
    mode: str = "constant",
    cval: Any = 0.0,
    prefilter: bool = True,
    *,
    weights: str = "exact",
    device: str | None = None,
) -> Any:
    """Interpolates the input at given positions. `coordinates[i]` holds the positions along axis `i`.

    >>> map_coordinates(np.arange(12.0).reshape(4, 3), [[0.5, 2], [0.5, 1]], order=1).tolist()
    [2.0, 7.0]
    """
    settings, call = check_settings(order, mode, cval, prefilter, weights), Call(input, device)
    source, points = read_input(call, input), call.read(coordinates)
    if points.shape[:1] != [len(source.shape)]:
        raise ArgumentError(
            f"the coordinates have the shape {tuple(points.shape)}, and its first length must be the input's "
            f"number of axes, {len(source.shape)}"
        )

    def launch(part: _native.Array, own: Settings, target: _native.Array) -> None:
        _native.map(call.queue, part, points, own, target)

    return interpolate(call, source, output, check_shape(points.shape[1:]), settings, launch)


def _sin_cos(degrees: float) -> tuple[float, float]:
    """Returns the sine and the cosine, which are exact at multiples of 90 degrees."""
    if not math.isfinite(degrees):
        raise ArgumentError(f"the angle is {degrees}")
    quarters = round(degrees / 90)
    sin, cos = math.sin(rest := math.radians(degrees - 90 * quarters)), math.cos(rest)
    return [(sin, cos), (cos, -sin), (-sin, -cos), (-cos, sin)][quarters % 4]


def rotate(
    input: Any,
    angle: float,
    axes: Any = (1, 0),
    reshape: bool = True,
    output: Any = None,
    order: int = 3,
    mode: str = "constant",
    cval: Any = 0.0,
    prefilter: bool = True,
    *,
    weights: str = "exact",
    device: str | None = None,
) -> Any:
    """Rotates the input by an angle in degrees, in the plane of two axes.

    With `reshape`, the output is large enough to hold all of the input.

    >>> rotate(np.zeros((100, 200, 3), "uint8"), 30).shape
    (187, 223, 3)
    """
    settings, call = check_settings(order, mode, cval, prefilter, weights), Call(input, device)
    source = read_input(call, input)
    shape, rank, axes = source.shape, len(source.shape), list(axes)
    is_valid = len(axes) == 2 and all(float(axis).is_integer() and -rank <= axis < rank for axis in axes)
    if not is_valid or axes[0] % rank == axes[1] % rank:
        raise ArgumentError(f"the axes are {axes}, and must be two different ones of the input's {rank}")
    first, second = sorted(int(axis) % rank for axis in axes)

    sin, cos = _sin_cos(float(angle))
    turn, plane = np.array([[cos, sin], [-sin, cos]]), np.array([shape[first], shape[second]])
    turned = plane
    if reshape:
        corners = turn @ (plane[:, None] * [[0, 0, 1, 1], [0, 1, 0, 1]])
        turned = (np.ptp(corners, axis=1) + 0.5).astype(int)
    offsets = ((plane - 1) / 2 - turn @ ((turned - 1) / 2)).tolist()
    rows = diagonal_rows([1.0] * rank, [0.0] * rank)
    for axis, factors, offset, length in zip((first, second), turn.tolist(), offsets, turned, strict=True):
        (rows[axis][first], rows[axis][second]), rows[axis][rank] = factors, offset
        shape[axis] = operator.index(length)
    return transform(call, source, rows, output, tuple(shape), settings, (first, second))


def shift(
    input: Any,
    shift: Any,
    output: Any = None,
    order: int = 3,
    mode: str = "constant",
    cval: Any = 0.0,
    prefilter: bool = True,
    *,
    weights: str = "exact",
    device: str | None = None,
) -> Any:
    """Shifts the input by one distance for all axes, or by one distance per axis.

    >>> shift(np.array([2.0, 4.0, 8.0]), 0.5, order=1).tolist()
    [0.0, 3.0, 6.0]
    """
    settings, call = check_settings(order, mode, cval, prefilter, weights), Call(input, device)
    source = read_input(call, input)
    distances = per_axis("shift", shift, len(source.shape))
    rows = diagonal_rows([1.0] * len(distances), [-distance for distance in distances])
    return transform(call, source, rows, output, tuple(source.shape), settings)


def _zoom_step(length: int, zoomed: int, grid_mode: bool, mode: str) -> float:
    """The distance in the input between two of the output's samples."""
    if grid_mode:
        return length / max(zoomed, 1)
    step = (length - 1) / (zoomed - 1) if zoomed > 1 else 1.0
    # In these modes, rounding error must not put the last sample past the edge.
    is_past = mode in ("constant", "wrap") and step * (zoomed - 1) > length - 1
    return math.nextafter(step, 0) if is_past else step


def zoom(
    input: Any,
    zoom: Any,
    output: Any = None,
    order: int = 3,
    mode: str = "constant",
    cval: Any = 0.0,
    prefilter: bool = True,
    *,
    weights: str = "exact",
    device: str | None = None,
    grid_mode: bool = False,
    antialias: bool = False,
) -> Any:
    """Scales the input by one factor for all axes, or by one factor per axis.

    The centres of the first and last samples of the input and the output are aligned, or with `grid_mode`
    their outer edges are. `antialias` low-pass filters the axes that shrink. With `grid_mode` and order 1,
    that matches Pillow's and PyTorch's antialiased bilinear resize.

    >>> zoom(np.array([0.0, 3.0]), 2, order=1).tolist()
    [0.0, 1.0, 2.0, 3.0]
    """
    settings, call = check_settings(order, mode, cval, prefilter, weights), Call(input, device)
    source = read_input(call, input)
    factors = per_axis("zoom", zoom, len(source.shape))
    shape = check_shape(
        [round(length * factor) for length, factor in zip(source.shape, factors, strict=True)]
    )
    if grid_mode and mode in ("constant", "wrap"):
        warn([f"It is recommended to use mode = grid-{mode} instead of {mode} when grid_mode is True"])
    steps = [
        _zoom_step(length, zoomed, grid_mode, mode)
        for length, zoomed in zip(source.shape, shape, strict=True)
    ]
    rows = diagonal_rows(steps, [(step - 1) / 2 if grid_mode else 0.0 for step in steps])
    return transform(call, source, rows, output, shape, settings, antialias=antialias)
