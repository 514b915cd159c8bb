"""Times the Python package's own features and its call overhead. Usage: package.py BENCH_PROGRAM"""

import json
import subprocess
import sys
from functools import partial

import cupy
import numpy as np
import torch
from cupyx.scipy import ndimage
from harness import announce, check, heading, race, row
from rotation import AS_IS, Case
from torch.nn.functional import affine_grid, grid_sample

import cutex


def beside_rust() -> None:
    heading("Rotation in one call", "Rust, ms", "CuPy's arrays, over that", "PyTorch's, over that")
    for side, rank, pixel, order, weights, rust in json.loads(
        subprocess.check_output([sys.argv[1], "rotations"])
    ):
        case = Case(side, rank, pixel)
        image, out = torch.from_dlpack(case.input), torch.from_dlpack(cupy.empty_like(case.input))
        tensors = partial(
            cutex.ndimage.affine_transform, image, case.full, output=out, order=order, weights=weights
        )
        times = race([case.ours(order, weights == "exact", AS_IS), tensors], rounds=9, calls=5)
        expected = ndimage.affine_transform(case.input, cupy.asarray(case.full), order=order)
        for result in (case.output, out):
            check(pixel, case.ball(result), case.ball(expected), 0.008)
        row(
            f"{side}^{rank} {pixel}, order {order}, {weights}",
            f"{rust:.3f}",
            *(f"{time / rust:.3f}" for time in times),
        )


def beside_cupy() -> None:
    heading("affine_transform, with its allocation", "cutex, us", "CuPy, us", "Ratio")
    for name, case, order, library, is_on_gpu in [
        ("256^2 linear, CuPy's arrays", Case(256, 2), 1, cupy, False),
        ("256^2 linear, PyTorch's arrays", Case(256, 2), 1, torch, False),
        ("256^2 linear, with the matrix on the GPU", Case(256, 2), 1, cupy, True),
        ("256^2 cubic", Case(256, 2), 3, cupy, False),
        ("4096^2 float64 linear", Case(4096, 2, "float64"), 1, cupy, False),
        ("4096^2 float64 cubic", Case(4096, 2, "float64"), 3, cupy, False),
        ("256^3 order 5", Case(256, 3), 5, cupy, False),
    ]:
        matrix, image = cupy.asarray(case.full), library.from_dlpack(case.input)
        ours = partial(cutex.ndimage.affine_transform, image, matrix if is_on_gpu else case.full, order=order)
        theirs = partial(ndimage.affine_transform, case.input, matrix, order=order)
        own, other = race([ours, theirs], rounds=9, calls=200 if case.input.size < 1e6 else 2)
        check(name, case.ball(ours()), case.ball(theirs()), 1e-4)
        row(name, f"{1000 * own:.1f}", f"{1000 * other:.1f}", f"{other / own:.2f}")


def batch(shape: tuple[int, ...]) -> None:
    rank, half = len(shape) - 2, (shape[-1] - 1) / 2
    images = torch.rand(shape, device="cuda")
    theta = torch.eye(rank, rank + 1, device="cuda") + 0.15 * torch.randn(
        shape[0], rank, rank + 1, device="cuda"
    )
    # PyTorch's matrices have x first, and coordinates from -1 to 1.
    linear = theta[..., :-1].flip(1, 2).double()
    matrices = torch.cat([linear, half * (theta[..., -1:].flip(1) + 1 - linear.sum(-1, keepdim=True))], -1)
    ours = partial(cutex.warp_batch, images, matrices, mode="grid-constant")

    def theirs() -> torch.Tensor:
        return grid_sample(images, affine_grid(theta, list(shape), align_corners=True), align_corners=True)

    own, other = race([ours, theirs], rounds=9, calls=10)
    check("batch", cupy.from_dlpack(ours()), cupy.from_dlpack(theirs()), 1e-3)
    row(" x ".join(map(str, shape)), f"{own:.3f}", f"{other:.3f}", f"{other / own:.2f}")


def transposes() -> None:
    heading("512^3 x 720", "A.T, ms", "backproject, ms", "Time over that", "Mismatch of the inner products")
    turn = np.arange(720) / 2
    cone = cutex.tomo.Geometry.cone(turn, (512, 512), pixel=1.5, source_distance=1024, detector_distance=512)
    askew = cone.vectors + np.random.default_rng(1).normal(size=(720, 12)) * np.repeat([5, 0.02], 6)
    for name, geometry in [
        ("parallel", cutex.tomo.Geometry.parallel(turn / 2, (512, 512))),
        ("cone, circular", cone),
        ("cone, vectors", cutex.tomo.Geometry.from_vectors(askew, (512, 512), "cone")),
    ]:
        A = cutex.tomo.Projector(geometry, (512,) * 3, 1)
        x, y = (cupy.random.standard_normal(shape, "float32") for shape in (A.shape, geometry.shape))
        own, other = race([partial(A.T, y), partial(A.backproject, y)], rounds=2, calls=1)
        products = [float((a * b).sum(dtype="float64")) for a, b in [(A(x), y), (x, A.T(y))]]
        mismatch = abs(products[0] - products[1]) / float(cupy.linalg.norm(A(x).ravel()))
        if not mismatch < 1e-5:
            raise RuntimeError(f"{name}: the inner products are {products}")
        row(name, f"{own:.1f}", f"{other:.1f}", f"{own / other:.2f}", f"{mismatch:.0e}")


announce()
beside_rust()
beside_cupy()
heading("warp_batch, linear", "cutex, ms", "PyTorch, ms", "Ratio")
batch((256, 3, 224, 224))
batch((8, 1, 128, 128, 128))
transposes()
