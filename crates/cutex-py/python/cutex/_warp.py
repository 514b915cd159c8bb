"""Resampling of batches, and of one source many times."""

from typing import Any

import numpy as np

from . import _native
from ._call import Call, is_array, plain, to_host
from ._interpolation import Settings, affine_rows, check_settings, check_shape, interpolate, read_input
from ._libraries import library_of


def warp_batch(
    images: Any,
    matrices: Any,
    order: int = 1,
    *,
    output_shape: Any = None,
    mode: str = "constant",
    cval: Any = 0.0,
    out: Any = None,
    device: str | None = None,
) -> Any:
    """Transforms each item of a batch by its own matrix, in one kernel launch.

    `images` is `[item][channel][spatial axes]`. `matrices` is `[item][D][D + 1]` for D spatial axes, and each
    matrix maps an output index to an input index, as in `ndimage.affine_transform`. Matrices with one more
    row are homogeneous, and may be perspective transforms. `output_shape` has only the spatial axes.
    `float32` images and volumes at order 0 or 1 are the fastest.

    >>> images = np.arange(8, dtype="float32").reshape(2, 1, 2, 2)
    >>> transposed, flipped = [[0, 1, 0], [1, 0, 0]], [[1, 0, 0], [0, -1, 1]]
    >>> warp_batch(images, [transposed, flipped])[:, 0].tolist()
    [[[0.0, 2.0], [1.0, 3.0]], [[5.0, 4.0], [7.0, 6.0]]]
    """
    settings, call = check_settings(order, mode, cval, True, "exact"), Call(images, device)
    source = read_input(call, images)
    if library_of(matrices).gpu(matrices) is None:
        numbers = _native.Array.from_numpy(
            plain(to_host(matrices).astype(np.float64, casting="same_kind"), "C")
        )
    else:
        numbers = call.read(matrices)
    if output_shape is None:
        output_shape = (out.shape if is_array(out) else source.shape)[2:]
    shape = check_shape([*source.shape[:2], *output_shape])

    def launch(part: _native.Array, own: Settings, target: _native.Array) -> None:
        _native.warp_batch(call.queue, part, numbers, own, target)

    return interpolate(call, source, out, shape, settings, launch)


class Prepared:
    """An image or a volume in the form that is fastest to resample many times, as registration does.

    It stores a copy of the input, as spline coefficients or as a texture. The input's type is `uint8`,
    `uint16`, `int16`, `float16` or `float32`, and its last axis holds up to 4 channels if `channels` is set.
    `order` is 0, 1 or 3. The object must be used on the stream on which it was created.

    >>> source = Prepared(np.eye(3, dtype="float32"), order=1)
    >>> source.affine_transform(np.eye(2), offset=[0, 0.5])[1].tolist()
    [0.5, 0.5, 0.0]
    """

    def __init__(
        self,
        input: Any,
        order: int = 3,
        mode: str = "constant",
        cval: float = 0.0,
        *,
        channels: bool = False,
        weights: str = "exact",
        device: str | None = None,
    ) -> None:
        call = Call(input, device)
        source = call.read(input)
        self._source = _native.Prepared(
            call.queue, source, channels, check_settings(order, mode, cval, True, weights)
        )
        self._shape, self._dtype, self._rank = tuple(source.shape), source.dtype, len(source.shape) - channels
        self._device, self._stream = device, call.queue.stream
        # An empty array remembers the input's library and device, so that the input itself can be freed.
        call.create((0,), source.dtype)
        self._like = call.finish()

    def _call(self, like: Any) -> Call:
        call = Call(like, self._device)
        if call.queue.stream != self._stream:
            raise RuntimeError(
                "a prepared source must be used on the device and the stream on which it was made"
            )
        return call

    def update(self, input: Any) -> None:
        """Replaces the source with another of the same shape and type, in the same memory."""
        self._source.update(self._call(input).read(input))

    def affine_transform(
        self, matrix: Any, offset: Any = 0.0, output_shape: Any = None, output: Any = None
    ) -> Any:
        """Applies `ndimage.affine_transform` to the source. The result has the source's data type.

        `matrix` and `output_shape` omit the channel axis.
        """
        call, rank = self._call(self._like), self._rank
        if output_shape is None:
            output_shape = (output.shape if is_array(output) else self._shape)[:rank]
        target = call.result(output, check_shape(output_shape) + self._shape[rank:], self._dtype)
        self._source.affine(affine_rows(matrix, offset, rank, rank), target)
        return call.finish()
