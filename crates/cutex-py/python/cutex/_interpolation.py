"""The arguments that SciPy's interpolation functions have in common."""

import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from . import _native
from ._call import ArgumentError, Call, is_array, to_host
from ._libraries import dtype_name
from ._notes import warn

MODES = ("constant", "grid-constant", "nearest", "mirror", "reflect", "grid-mirror", "grid-wrap", "wrap")
MAX_ORDER = 5
# The order, the mode, the fill value, whether to prefilter, and the weights.
Settings = tuple[int, str, float, bool, str]
Rows = list[list[float]]


def check_settings(order: int, mode: str, cval: Any, prefilter: bool, weights: str) -> Settings:
    if not 0 <= operator.index(order) <= MAX_ORDER:
        raise ArgumentError(f"the spline order is {order}, and must be 0 to {MAX_ORDER}")
    if mode not in MODES:
        raise ArgumentError(f"the boundary mode is {mode!r}, and must be one of {', '.join(MODES)}")
    return order, mode, cval, bool(prefilter), weights


def per_axis(what: str, value: Any, rank: int) -> list[float]:
    """Returns one number per axis, from a scalar or a sequence."""
    if isinstance(value, (int, float)):
        return [value] * rank
    values = to_host(value).astype(float)
    if values.shape not in [(), (rank,)]:
        raise ArgumentError(f"the {what} has the shape {values.shape}, and must be one number or {rank}")
    numbers: list[float] = values.tolist() if values.ndim else [float(values)] * rank
    return numbers


def diagonal_rows(factors: Sequence[float], offsets: Sequence[float]) -> Rows:
    rank = len(factors)
    return [
        [0.0] * axis + [factors[axis]] + [0.0] * (rank - 1 - axis) + [offsets[axis]] for axis in range(rank)
    ]


def affine_rows(matrix: Any, offset: Any, rank: int, output_rank: int) -> Rows:
    """Converts any matrix form that SciPy accepts to one row per input axis, with the offset last."""
    numbers = to_host(matrix)
    shape, rows = numbers.shape, numbers.tolist()
    if numbers.dtype.kind == "c":
        raise TypeError("the matrix must be real, not complex")
    if shape == (rank, output_rank + 1):
        return list(rows)
    if shape == (rank,) == (output_rank,):
        return diagonal_rows(rows, per_axis("offset", offset, rank))
    if shape == (rank, output_rank):
        return [[*row, own] for row, own in zip(rows, per_axis("offset", offset, rank), strict=True)]
    if shape != (rank + 1, output_rank + 1):
        raise ArgumentError(f"a matrix of the shape {shape} does not lead from {output_rank} axes to {rank}")
    if rows[rank] != [0] * output_rank + [1]:
        raise ArgumentError(f"the last row of a homogeneous matrix must be zeros and a one, not {rows[rank]}")
    return list(rows[:rank])


def read_input(call: Call, input: Any) -> _native.Array:
    source = call.read(input)
    if not source.shape:
        raise ArgumentError("the input must have at least one axis")
    return source


def check_shape(shape: Any) -> tuple[int, ...]:
    lengths = tuple(map(operator.index, shape)) if np.iterable(shape) else (operator.index(shape),)
    if not lengths:
        raise ArgumentError("the output must have at least one axis")
    if min(lengths) < 0:
        raise ArgumentError(f"the output's shape is {lengths}, and no length may be negative")
    return lengths


def interpolate(
    call: Call,
    source: _native.Array,
    output: Any,
    shape: tuple[int, ...],
    settings: Settings,
    launch: Callable[[_native.Array, Settings, _native.Array], None],
) -> Any:
    """Calls `launch` once for a real input, or once each for the real and imaginary parts."""
    if output is None:
        target = call.create(shape, source.dtype)
    elif is_array(output):
        target = call.write(output, shape)
    else:
        dtype = dtype_name(output)
        if source.is_complex and not dtype.startswith("complex"):
            warn(["promoting specified output dtype to complex"])
            dtype = np.promote_types(dtype, np.complex64).name
        target = call.create(shape, dtype)
    if not source.is_complex and not target.is_complex:
        launch(source, settings, target)
        return call.finish()
    if source.is_complex != target.is_complex:
        raise ArgumentError("the output must be complex if the input is, and otherwise real")
    order, mode, cval, prefilter, weights = settings
    for is_imaginary, fill in [(False, np.real(cval)), (True, np.imag(cval))]:
        launch(source.part(is_imaginary), (order, mode, fill, prefilter, weights), target.part(is_imaginary))
    return call.finish()


def transform(
    call: Call,
    source: _native.Array,
    rows: Rows,
    output: Any,
    shape: tuple[int, ...],
    settings: Settings,
    plane: tuple[int, int] | None = None,
    antialias: bool = False,
) -> Any:
    def launch(part: _native.Array, own: Settings, target: _native.Array) -> None:
        if antialias:
            _native.antialiased(call.queue, part, rows, own, target)
        else:
            _native.affine(call.queue, part, rows, plane, own, target)

    return interpolate(call, source, output, shape, settings, launch)
