"""The stages that clean a scan.

Each stage takes line integrals as `[view][row][column]` or `[view][column]`, and returns `float32`.
"""

import operator
from collections.abc import Callable
from typing import Any

from .. import _native
from .._call import Call


def _apply(
    stage: Callable[..., None],
    projections: Any,
    out: Any,
    device: str | None,
    *settings: Any,
    factor: int = 1,
) -> Any:
    call = Call(projections, device)
    source = call.read(projections)
    shape = (*source.shape[:1], *(max(length // factor, 1) for length in source.shape[1:]))
    stage(call.queue, source, call.result(out, shape, "float32"), *settings)
    return call.finish()


def remove_rings(
    projections: Any, center: float | None = None, *, out: Any = None, device: str | None = None
) -> Any:
    """Removes dead, large, full and partial stripes from the sinograms, which would become ring artefacts.

    The views must be in order of angle. `center` is the detector column of the rotation axis, by default the
    middle.

    >>> import numpy as np
    >>> sinogram = np.random.default_rng(0).normal(1, 0.01, (180, 64))
    >>> sinogram[:, 20] += 0.2
    >>> round(float(remove_rings(sinogram)[:, 20].mean()), 1)
    1.0
    """
    return _apply(_native.remove_rings, projections, out, device, center)


def remove_zingers(projections: Any, *, out: Any = None, device: str | None = None) -> Any:
    """Replaces stray hits on the detector, whose line integrals are far below their neighbours'."""
    return _apply(_native.remove_zingers, projections, out, device)


def bin_pixels(projections: Any, factor: int, *, out: Any = None, device: str | None = None) -> Any:
    """Averages the values of `factor` x `factor` pixels. To average the transmission, bin the counts.

    Trailing columns and rows that do not fill a bin are dropped.
    """
    if operator.index(factor) < 1:
        raise ValueError(f"the factor is {factor}, and must be above 0")
    return _apply(_native.bin_pixels, projections, out, device, factor, factor=factor)


def paganin(
    projections: Any,
    delta_beta: float,
    *,
    energy: float,
    propagation: float,
    pixel: float,
    out: Any = None,
    device: str | None = None,
) -> Any:
    """Applies Paganin phase retrieval to `-ln(transmission)`, for a material with the ratio `delta_beta`.

    `energy` is in keV. `propagation` is the distance from the object to the detector and `pixel` is the pixel
    size, both in metres.
    """
    return _apply(_native.paganin, projections, out, device, [delta_beta, energy, propagation, pixel])
