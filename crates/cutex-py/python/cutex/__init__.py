"""Resampling and tomography on NVIDIA GPUs and on the CPU, for NumPy, CuPy, PyTorch and JAX arrays.

A result is an array of the same library, and on the same device, as the input. `cutex.ndimage` has SciPy's
interpolation functions, `cutex.tomo` has projectors and reconstruction, and `cutex.io` reads and writes
files.

>>> import numpy as np
>>> from cutex import ndimage
>>> ndimage.rotate(np.array([[1, 2], [3, 4]]), 90).tolist()
[[2, 4], [1, 3]]
"""

from . import io, ndimage, tomo
from ._devices import best_device, release_memory
from ._native import VERSION
from ._notes import Note
from ._sample import sample
from ._warp import Prepared, warp_batch
from ._warp_job import warp

__all__ = [
    "Note",
    "Prepared",
    "best_device",
    "io",
    "ndimage",
    "release_memory",
    "sample",
    "tomo",
    "warp",
    "warp_batch",
]
__version__ = VERSION
del VERSION
