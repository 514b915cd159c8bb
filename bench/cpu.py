"""Times whole `cutex` commands on two CPU cores against SciPy and scikit-image. Usage: cpu.py CUTEX"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy import ndimage
from scipy.spatial.transform import Rotation
from skimage.transform import iradon

ROUNDS = 5


def compare(
    name: str,
    flags: str,
    data: Any,
    peer: Callable[[], Any],
    target: float,
    where: Any = ...,
    tolerance: float = 1e-4,
) -> None:
    """Alternates the command and the peer, and reports medians. The command's time includes file I/O."""
    np.save("in.npy", data)
    command = [PROGRAM, "--device", "cpu", *flags.split(), "in.npy", "-o", "out.npy"]
    ours, theirs = [], []
    for _ in range(ROUNDS):
        start = time.perf_counter()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        middle = time.perf_counter()
        expected = peer()
        ours.append(middle - start)
        theirs.append(time.perf_counter() - middle)
    if not np.abs(np.load("out.npy") - expected)[where].max() <= tolerance * np.ptp(expected):
        raise RuntimeError(f"{name}: the outputs differ")
    own, other = statistics.median(ours), statistics.median(theirs)
    verdict = "met" if other / own >= target else "MISSED"
    print(f"| {name} | {own:.3f} | {other:.3f} | {other / own:.1f} | {target}: {verdict} |", flush=True)


PROGRAM, rng = os.path.abspath(sys.argv[1]), np.random.default_rng(1)
os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
print("\n| On two CPU cores | cutex, s | Peer, s | Ratio | Target |\n|---|---|---|---|---|")
with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    image = rng.random((4096, 4096), dtype=np.float32)
    for order in (1, 3):
        rotate = partial(ndimage.rotate, image, 30, reshape=False, order=order)
        compare(
            f"4096^2 rotation, order {order}", f"warp --rotate 30 --exact --order {order}", image, rotate, 3
        )

    # The volume is the size of a head MRI. On white noise, the error of hardware weights is within 3% of the
    # value range.
    volume = rng.random((124, 160, 140), dtype=np.float32)
    matrix, centre = np.eye(4), (np.array(volume.shape) - 1) / 2
    matrix[:3, :3] = Rotation.from_rotvec([5, 6, 7], degrees=True).as_matrix()
    matrix[:3, 3] = centre - matrix[:3, :3] @ centre
    np.save("matrix.npy", matrix)
    name, flags = "124 x 160 x 140 oblique, order 3, hardware weights", "warp --matrix matrix.npy --order 3"
    compare(name, flags, volume, partial(ndimage.affine_transform, volume, matrix), 1, tolerance=0.03)

    # scikit-image has y upwards, and the axis at the centre of a pixel. An odd size puts cutex's there too.
    scan = rng.random((720, 513), dtype=np.float32)
    disc = np.hypot(*(np.indices((513, 513)) - 256)) <= 256
    flags = "reconstruct --angles 0:180"
    compare(
        "FBP, 513^2 from 720 views", flags, scan, lambda: iradon(scan.T, np.arange(720) / 4)[::-1], 5, disc
    )

    # The peer of gridding is cutex's own FBP. The two differ in the finest detail, so the rows are smoothed.
    scan = (ndimage.gaussian_filter(rng.random((2048, 2048)), (0, 8)) * np.hanning(2048)).astype(np.float32)

    def fbp() -> Any:
        command = [PROGRAM, "--device", "cpu", *flags.split(), "in.npy", "-o", "fbp.npy"]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return np.load("fbp.npy")

    compare("Gridding, 2048^2 from 2048 views", f"{flags} --method fourier", scan, fbp, 20, tolerance=0.005)
