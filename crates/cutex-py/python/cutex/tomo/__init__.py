"""Projection and reconstruction for parallel, fan and cone beams.

Projections are `[view][row][column]`, and volumes are `[z][y][x]`.

>>> import numpy as np
>>> geometry = Geometry.parallel(np.arange(180), detector=48)
>>> A = Projector(geometry, shape=(32, 32))
>>> sinogram = A(np.ones((32, 32)))
>>> sinogram.shape, round(float(A.fbp(sinogram)[16, 16]), 1)
((180, 48), 1.0)
"""

from ._cleaning import bin_pixels, paganin, remove_rings, remove_zingers
from ._geometry import Geometry
from ._projector import Projector, Transposed
from ._reconstruct import reconstruct

__all__ = [
    "Geometry",
    "Projector",
    "Transposed",
    "bin_pixels",
    "paganin",
    "reconstruct",
    "remove_rings",
    "remove_zingers",
]

# Pickles record each class's module, so the classes report this public module instead of the private ones.
Geometry.__module__ = Projector.__module__ = Transposed.__module__ = __name__
