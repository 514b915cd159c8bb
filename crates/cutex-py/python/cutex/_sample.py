"""Sampling with the texture unit."""

from typing import Any

from . import _native
from ._call import Call


def sample(
    texels: Any,
    coordinates: Any,
    filter: str = "linear",
    address: str = "clamp",
    *,
    normalized: bool = False,
    out: Any = None,
    device: str | None = None,
) -> Any:
    """Returns the values that the GPU's texture unit reads at some coordinates. The CPU gives the same bits.

    `texels` has 1 to 3 axes, and 8- and 16-bit integers are read as normalized floats. The last axis of
    `coordinates` is ordered x first, and the centre of texel `i` is at `i + 0.5`. `filter` is `linear` or
    `point`. `address` is `clamp`, `border`, `wrap` or `mirror`; the last two need `normalized` coordinates.

    >>> sample([0.0, 256.0], [0.5, 0.8, 1.5]).tolist()
    [0.0, 77.0, 256.0]
    """
    call = Call(texels, device)
    source, points = call.read(texels), call.read(coordinates)
    rank, shape = len(source.shape), tuple(points.shape)
    if shape[-1:] == (rank,) and (rank > 1 or len(shape) > 1):
        shape = shape[:-1]
    elif rank != 1:
        raise ValueError(f"the coordinates have the shape {shape}, and its last length must be {rank}")
    target = call.result(out, shape, "float32")
    _native.sample(call.queue, source, points, (filter, address, bool(normalized)), target)
    return call.finish()
