"""Times resampling against CuPy, PyTorch and NPP. Usage: resample.py PEERS_LIBRARY [SECTION..]"""

import ctypes
import struct
import sys

import cupy
import numpy as np
import torch
from cupyx.scipy import ndimage
from harness import Array, Work, announce, check, heading, race, row, verdict
from rotation import AS_IS, EACH_TIME, PREPARED, Case

import cutex
from cutex._libraries import library_of


def peer_call(case: Case, name: str, order: int) -> tuple[Work, list[Array]]:
    """Returns the peer's call, and a list whose first item holds the output after the call."""
    out = [cupy.zeros_like(case.input)]
    if name == "NPP":
        forward = np.linalg.inv(np.vstack([case.matrix, [0, 0, 1]]))[:2].ravel()
        job = struct.pack(
            "4Q6d", case.input.data.ptr, out[0].data.ptr, case.side, case.input.ndim == 3, *forward
        )
        return lambda: PEERS.npp_warp(None, job), out
    if name == "PyTorch":
        theta = torch.tensor(np.column_stack([case.matrix[:, :-1], np.zeros(case.rank)])[None], device="cuda")
        image = torch.from_dlpack(case.input)[None, None]
        grid = torch.nn.functional.affine_grid(theta, list(image.shape), align_corners=True).float()

        def sample() -> None:
            out[0] = torch.nn.functional.grid_sample(image, grid, align_corners=True)

        return sample, out
    matrix = cupy.asarray(case.full)
    return lambda: ndimage.affine_transform(case.input, matrix, order=order, output=out[0]), out


def peers() -> None:
    image, volume, rgb, small = Case(8192, 2), Case(512, 3), Case(8192, 2, "uint8x3"), Case(256, 2)
    rows: list[tuple[str, Case, int, str, dict[str, float | None]]] = [
        ("8192^2 linear", image, 1, AS_IS, {"NPP": 1.3, "CuPy": 3, "PyTorch": None}),
        ("8192^2 cubic, prefilter included", image, 3, EACH_TIME, {"CuPy": 15}),
        ("8192^2 cubic, allocation too", image, 3, AS_IS, {"CuPy": None}),
        ("512^3 linear, one call", volume, 1, AS_IS, {"CuPy": 1.6, "PyTorch": 3}),
        ("512^3 linear, prepared source", volume, 1, PREPARED, {"CuPy": 2.5}),
        ("512^3 cubic, prefilter included", volume, 3, EACH_TIME, {"CuPy": 5}),
        ("512^3 cubic, allocation too", volume, 3, AS_IS, {"CuPy": None}),
        ("8192^2 RGB u8 linear", rgb, 1, AS_IS, {"NPP": None, "CuPy": None}),
        ("8192^2 RGB u8 linear, prepared source", rgb, 1, PREPARED, {"NPP": 2.5}),
        ("256^2 linear", small, 1, AS_IS, {"NPP": None, "CuPy": None}),
    ]
    heading("Rotation", "cutex, ms", "Exact, ms", "Peer", "Peer, ms", "Ratio", "Target", "Exact: ratio")
    for name, case, order, source, targets in rows:
        for peer, target in targets.items():
            work, theirs = peer_call(case, peer, order)
            jobs = [case.ours(order, exact, source) for exact in (False, True)]
            ours, exact, other = race([*jobs, work], rounds=9, calls=200 if case is small else 5)
            for job in jobs:
                case.output.fill(77)
                job()
                check(name, case.ball(case.output), case.ball(theirs[0]), 0.008)
            times = [f"{time:.4f}" if case is small else f"{time:.3f}" for time in (ours, exact, other)]
            floor = verdict(other / exact, 1 if peer == "CuPy" and target else None)
            ratio = other / ours
            row(
                name,
                *times[:2],
                peer,
                times[2],
                f"{ratio:.2f}",
                verdict(ratio, target),
                f"{other / exact:.2f} {floor}",
            )


def shrinking() -> None:
    """PyTorch's `interpolate` has the same filter, for images only."""
    heading("Antialiased shrink by 4", "cutex, ms", "PyTorch, ms", "Ratio", "Target")
    for side in (4096, 8192):
        image, results = torch.rand(side, side, device="cuda"), [torch.empty(0)] * 2

        def ours(image: Array = image, results: list[Array] = results) -> None:
            results[0] = cutex.ndimage.zoom(
                image, 0.25, order=1, mode="nearest", grid_mode=True, antialias=True
            )

        def theirs(image: Array = image, results: list[Array] = results) -> None:
            results[1] = torch.nn.functional.interpolate(
                image[None, None], scale_factor=0.25, mode="bilinear", antialias=True
            )

        own, other = race([ours, theirs], rounds=9, calls=5)
        check("shrink", cupy.from_dlpack(results[0]), cupy.from_dlpack(results[1][0, 0]), 1e-5)
        row(
            f"{side}^2 f32",
            f"{own:.3f}",
            f"{other:.3f}",
            f"{other / own:.2f}",
            verdict(other / own, 2 if side == 8192 else None),
        )


def allocation() -> None:
    """Measures what a one-call cubic warp spends on allocating and freeing its memory."""
    heading("Cubic rotation", "One call, ms", "Prepared and updated, ms", "Time over that", "Target")
    for side, rank in [(8192, 2), (512, 3)]:
        case = Case(side, rank)
        for exact in (False, True):
            once, prepared = (case.ours(3, exact, source) for source in (AS_IS, EACH_TIME))
            own, other = race([once, prepared], rounds=9, calls=5)
            expected = case.output.copy()
            case.output.fill(77)
            once()
            check("allocation", case.output, expected, 0)
            met = "met" if own <= 1.1 * other else "MISSED"
            name = f"{side}^{rank}{', exact' if exact else ''}"
            row(name, f"{own:.3f}", f"{other:.3f}", f"{own / other:.3f}", f"at most 1.1: {met}")


def routes() -> None:
    """Shows whether the texture unit is faster in each case where hardware weights select it."""
    columns = [(side, rank, order) for side, rank in [(8192, 2), (512, 3)] for order in (0, 1, 3)]
    heading(
        "Prepared, hardware / exact, ms", *(f"{side}^{rank}, order {order}" for side, rank, order in columns)
    )
    for pixel in ["uint8", "uint8x3", "uint8x4", "int16", "float16", "float32", "float32x4"]:
        cells = []
        for side, rank, order in columns:
            case = Case(side, rank, pixel)
            hardware, exact = (case.ours(order, exact, PREPARED) for exact in (False, True))
            cells.append(" / ".join(f"{time:.2f}" for time in race([hardware, exact], rounds=3, calls=3)))
            expected = case.output.astype("float32")
            hardware()
            check(pixel, case.output, expected, 0.008)
        row(pixel, *cells)


def growth() -> None:
    heading("u8 volume", "Order", "ms", "ps for a voxel", "Bytes for a voxel, beside input and output")
    for side in (512, 1024, 2048):
        cupy.get_default_memory_pool().free_all_blocks()
        case = Case(side, 3, "uint8")
        for order, source in [(1, AS_IS), (3, EACH_TIME)]:
            job = case.ours(order, False, source)
            [time], held = race([job], rounds=3, calls=1), library_of(case.input).queue(0).bytes_held
            # Check a box far along z, where a 32-bit index would have overflowed.
            corner = np.array([side // 2, side // 2, side * 7 // 8])
            places = case.matrix[::-1] @ np.vstack(
                [np.indices((16, 16, 16)).reshape(3, -1) + corner[:, None], [1] * 16**3]
            )
            low = places.min(axis=1).astype(int) - 16
            box = case.input[tuple(slice(start, start + 64) for start in low)].astype("float32")
            expected = ndimage.map_coordinates(box, cupy.asarray(places - low[:, None]), order=order).clip(
                0, 255
            )
            ours = case.output[tuple(slice(start, start + 16) for start in corner[::-1])]
            check("growth", ours.transpose().ravel(), expected, 0.008)
            row(
                f"{side}^3", str(order), f"{time:.2f}", f"{time * 1e9 / side**3:.1f}", f"{held / side**3:.2f}"
            )
            del job


PEERS = ctypes.CDLL(sys.argv[1])
announce()
for section in (peers, shrinking, allocation, routes, growth):
    if section.__name__ in sys.argv[2:] or len(sys.argv) == 2:
        section()
        torch.cuda.empty_cache()
