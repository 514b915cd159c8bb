"""Records SciPy's results in data/scipy.npz, for the tests of `warp`. Needs NumPy and SciPy."""

from pathlib import Path

import numpy as np
from scipy import ndimage

MODES = ["constant", "grid-constant", "nearest", "mirror", "reflect", "grid-wrap"]
MATRICES = {
    "skew": [[0.83, -0.41, 6.3], [0.37, 0.91, -9.2]],
    "far": [[3.7, 1.3, -90.1], [-2.9, 4.1, -55.7]],
    "ties": [[1.0, 0.0, -4.5], [0.0, 1.5, -7.0]],
}
SHAPE = (37, 33)
CVAL = 17.0

rng = np.random.default_rng(1)
images = {
    "f32": rng.uniform(0, 255, (41, 45)).astype(np.float32),
    "u8": rng.integers(0, 256, (9, 11), dtype=np.uint8),
    "u16": rng.integers(0, 65536, (1, 2), dtype=np.uint16),
}
out = {f"matrix.{name}": np.array(matrix) for name, matrix in MATRICES.items()}
for kind, image in images.items():
    out[f"image.{kind}"] = image
    for name, matrix in MATRICES.items():
        for mode in MODES:
            for order in (0, 1):
                out[f"affine.{kind}.{name}.{mode}.{order}"] = ndimage.affine_transform(
                    image, matrix, output_shape=SHAPE, order=order, mode=mode, cval=CVAL
                )
for degrees in (30, -90, 200):
    out[f"rotate.{degrees}"] = ndimage.rotate(images["f32"], degrees, reshape=False, order=1)
out["zoom.1.7"] = ndimage.zoom(images["f32"], 1.7, order=1, mode="nearest")
np.savez_compressed(Path(__file__).parent / "data" / "scipy.npz", **out)
