"""The texture unit's values."""

from typing import Any

from . import _native
from ._call import Call


def sample(
    texels: Any,
    coordinates: Any,
    filter: str = "linear",
    address: str = "clamp",
    normalized: bool = False,
    *,
    out: Any = None,
    device: str | None = None,
) -> Any:
    """Returns what the GPU's texture unit gives at some coordinates. The CPU gives the same bits.

    `texels` has 1 to 3 axes, and its 8- and 16-bit integers are read normalized. The last axis of `coordinates`
    has x first, and a texel's centre is its index plus a half. `filter` is `linear` or `point`. `address` is
    `clamp`, `border`, `wrap` or `mirror`, of which the last two need `normalized` coordinates.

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
