"""Times tomography against ASTRA. Usage: tomo.py [SIDE:VIEWS..]"""

import sys
from functools import partial

import astra
import cupy
import numpy as np
from harness import Array, announce, check, heading, race, row, verdict

from cutex.tomo import Geometry, Projector

# The name, ASTRA's geometry and algorithm, the targets with hardware and with half weights, and how far the outputs may differ.
ROWS = [
    ("parallel back-projection", "parallel3d", "BP3D_CUDA", (7, 17), 0.01),
    ("cone back-projection, circular", "cone", "BP3D_CUDA", (3.5, 6), 0.05),
    ("cone back-projection, shifted and rolled", "cone_shifted", "BP3D_CUDA", (3.5, 5.5), 0.05),
    ("cone back-projection, vectors", "cone_vec", "BP3D_CUDA", (1.9, None), 0.05),
    ("parallel forward", "parallel3d", "FP3D_CUDA", (4, 12), 0.01),
    ("cone forward", "cone", "FP3D_CUDA", (4.2, 8), 0.02),
    ("cone forward, vectors", "cone_vec", "FP3D_CUDA", (2, None), 0.02),
    ("FDK", "cone", "FDK_CUDA", (3.7, 6), 0.02),
]
WEIGHTS = ("hardware", "exact", "half")
# Half weights are within this relative L2 error of exact ones.
HALF_ERROR = 2e-3
OPERATIONS = {"BP3D_CUDA": "backproject", "FP3D_CUDA": "__call__", "FDK_CUDA": "fbp"}


def geometry(kind: str, side: int, views: int) -> tuple[dict[str, object], Array]:
    """ASTRA's geometry, and its vectors. A pixel is a voxel wide at the axis."""
    angles = np.linspace(0, np.pi if kind == "parallel3d" else 2 * np.pi, views, endpoint=False)
    if kind == "parallel3d":
        scan = astra.create_proj_geom(kind, 1.0, 1.0, side, side, angles)
    else:
        scan = astra.create_proj_geom("cone", 1.5, 1.5, side, side, angles, 2.0 * side, 1.0 * side)
    vectors = astra.geom_2vec(scan)["Vectors"]
    if kind == "cone_vec":
        # Every source and detector is displaced by a few pixels, and every detector is tilted.
        vectors = vectors + np.random.default_rng(1).normal(size=vectors.shape) * np.repeat([5, 0.02], 6)
    if kind == "cone_shifted":
        # The detector is shifted up by 7.3 rows, and is rotated by 0.3 degrees in its own plane.
        across, down = vectors[:, 6:9], vectors[:, 9:]
        cos, sin = np.cos(np.radians(0.3)), np.sin(np.radians(0.3))
        turned = [cos * across + sin * down, cos * down - sin * across]
        vectors = np.hstack([vectors[:, :3], vectors[:, 3:6] + 7.3 * down, *turned])
    if kind.startswith("cone_"):
        scan = astra.create_proj_geom("cone_vec", side, side, vectors)
    return scan, vectors


def run(side: int, views: int) -> None:
    size = f"{side}^3 x {views}"
    heading(size, "cutex, ms", "GUPS", "ASTRA, ms", "Ratio", "Target", "Difference", "Exact: ratio")
    for name, kind, algorithm, (target, half_target), tolerance in ROWS:
        scan_geometry, vectors = geometry(kind, side, views)
        forward = algorithm == "FP3D_CUDA"
        # Noise exposes any position error. The volume also has a gradient, because line integrals average the
        # noise out.
        volume = cupy.random.random((side,) * 3, dtype="float32")
        volume *= sum(cupy.ix_(*(cupy.linspace(0, end, side, dtype="float32") for end in (1, 2, 3))))
        scan = cupy.random.random((views, side, side), dtype="float32") - 0.5
        their_volume, their_scan = volume.copy(), cupy.ascontiguousarray(scan.transpose(1, 0, 2))
        links = [
            astra.data3d.link("-vol", astra.create_vol_geom(side, side, side), their_volume),
            astra.data3d.link("-sino", scan_geometry, their_scan),
        ]
        settings = astra.astra_dict(algorithm)
        settings["VolumeDataId" if forward else "ReconstructionDataId"], settings["ProjectionDataId"] = links
        peer = astra.algorithm.create(settings)
        own_geometry = Geometry.from_vectors(vectors, (side, side), "cone" if "cone" in kind else "parallel")
        projectors = [Projector(own_geometry, volume.shape, 1, weights=weights) for weights in WEIGHTS]
        given, out = (volume, scan) if forward else (scan, volume)
        jobs = [
            partial(getattr(projector, OPERATIONS[algorithm]), given, out=out) for projector in projectors
        ]
        # ASTRA's FDK filters its input in place.
        reset = partial(cupy.copyto, their_scan, scan.transpose(1, 0, 2))
        half, ours, theirs = race(
            [jobs[2], jobs[0], partial(astra.algorithm.run, peer)], 3 if side < 1024 else 1, 1, reset
        )

        if forward:
            outputs = scan, their_scan.transpose(1, 0, 2)
        else:
            # Within this box every view sees every voxel. ASTRA cuts filtered rows off at the detector's edges.
            box = (slice(side // 4, -side // 4),) * 3 if algorithm == "FDK_CUDA" else ...
            outputs = volume[box], their_volume[box]
        difference = check(name, *outputs, tolerance)
        [exact] = race([jobs[1]], rounds=1, calls=1)
        check(name, *outputs, tolerance)
        exact_output = out.copy()
        jobs[2]()
        half_error = check(f"{name}, half", out, exact_output, HALF_ERROR)
        del exact_output
        rate, ratio = side**3 * views / ours / 1e6, theirs / ours
        cells = f"{ours:.1f}", f"{rate:.0f}", f"{theirs:.1f}", f"{ratio:.2f}", verdict(ratio, target)
        row(name, *cells, f"{difference:.2%}", f"{theirs / exact:.2f}")
        rate, ratio = side**3 * views / half / 1e6, theirs / half
        cells = f"{half:.1f}", f"{rate:.0f}", f"{theirs:.1f}", f"{ratio:.2f}", verdict(ratio, half_target)
        row(f"{name}, half", *cells, f"{half_error:.2%} from exact", "")
        if algorithm == "BP3D_CUDA" and kind != "cone_shifted":
            [matched] = race([partial(projectors[1].T, scan, out=volume)], rounds=1, calls=1)
            # The exact transpose interpolates differently, and white noise is the worst case for that.
            difference = check(name, *outputs, 0.3)
            cells = (
                f"{matched:.1f}",
                f"{side**3 * views / matched / 1e6:.0f}",
                f"{theirs:.1f}",
                f"{theirs / matched:.2f}",
                "",
            )
            row(name.replace("back-projection", "exact transpose"), *cells, f"{difference:.2%}", "")
        astra.algorithm.delete(peer)
        astra.data3d.delete(links)


announce()
for job in sys.argv[1:] or ["512:720", "1024:1024"]:
    run(*map(int, job.split(":")))
