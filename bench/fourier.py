"""Times direct parallel-beam reconstruction against ToMoBAR, FBP's filter, and few slices against many."""

import functools
from functools import partial

import cupy
import numpy as np
from harness import Array, Work, announce, check, heading, race, row, verdict
from tomobar import methodsDIR_CuPy as tomobar

from cutex.tomo import Geometry, Projector

SIZES = [(512, 512, 720), (2048, 128, 2048)]
# ToMoBAR computes its filter on the host in every call, unless it is cached.
tomobar.calc_filter = functools.cache(tomobar.calc_filter)


def phantom(side: int, slices: int) -> Array:
    """Random smooth waves in a cylinder, which hide the half-pixel offset between two libraries' grids."""
    x = cupy.linspace(-1, 1, side, dtype="float32")
    window = cupy.clip(0.8 - x**2 - x[:, None] ** 2, 0, None) ** 2
    a, b, phase = cupy.random.uniform(-6, 6, (3, slices, 1, 1), dtype="float32")
    return window * (1.5 + cupy.sin(a * x + b * x[:, None] + phase))


def peer(scan: Array, degrees: Array) -> Work:
    """ToMoBAR's gridding in its own layout, with its options that save memory turned off."""
    _, slices, side = scan.shape
    tools = tomobar.RecToolsDIRCuPy(side, 0, slices, 0.0, np.radians(degrees), side, projector="fourier")
    sinograms = cupy.ascontiguousarray(scan.transpose(1, 0, 2))
    return partial(
        tools.FOURIER_INV,
        sinograms,
        filter_type="ramp",
        min_mem_usage_filter=False,
        min_mem_usage_ifft2=False,
    )


def run(side: int, slices: int, views: int) -> None:
    degrees = np.arange(views) * 180 / views
    A = Projector(Geometry.parallel(degrees, (slices, side)), (slices, side, side))
    volume = phantom(side, slices)
    scan, outputs = A(volume), [cupy.empty_like(volume) for _ in range(3)]
    ours = [
        partial(method, scan, out=out)
        for method, out in zip([A.fourier, A.fbp, A.backproject], outputs, strict=True)
    ]
    theirs = peer(scan, degrees)
    fourier, fbp, back, other = race([*ours, theirs], rounds=3, calls=1)

    errors = [check(name, out, volume, 0.005) for name, out in zip(["Fourier", "FBP"], outputs, strict=False)]
    # ToMoBAR scales its values and orients its slices differently.
    middle = (slice(None), slice(side // 4, -side // 4), slice(side // 4, -side // 4))
    result, expected = cupy.asarray(theirs())[middle], volume[middle]
    result = result * (expected.mean() / result.mean())
    flips = [result[:, ::y, ::x] for y in (1, -1) for x in (1, -1)]
    check("ToMoBAR", min(flips, key=lambda flip: float(abs(flip - expected).sum())), expected, 0.05)
    row(
        f"{side}^2 x {slices} x {views}",
        *(f"{time:.1f}" for time in (fourier, fbp, other)),
        f"{other / fourier:.2f}",
        verdict(other / fourier, 3 if side > 1024 else None),
        f"{fbp / back - 1:.1%}",
        " / ".join(f"{error:.0e}" for error in errors),
    )


def few_slices(side: int, views: int, stack: int) -> None:
    heading(
        f"{side}^2 x {views}", "Projection, ms", "Over a stack's", "Back-projection, ms", "Over a stack's"
    )
    volume = cupy.random.random((stack, side, side), dtype="float32")
    scan = cupy.random.random((views, stack, side), dtype="float32")
    for slices in (stack, 1, 2, 4, 8):
        A = Projector(Geometry.parallel(np.arange(views) * 180 / views, (slices, side)), (slices, side, side))
        x, y = volume[:slices], cupy.ascontiguousarray(scan[:, :slices])
        forward, back = cupy.empty_like(y), cupy.empty_like(x)
        times = race([partial(A, x, out=forward), partial(A.backproject, y, out=back)], rounds=3, calls=1)
        if slices == stack:
            whole, outputs = times, (forward, back)
        check("projection", forward, outputs[0][:, :slices], 0)
        check("back-projection", back, outputs[1][:slices], 0)
        cells = [
            (f"{own:.1f}", f"{own / slices / (total / stack):.2f}")
            for own, total in zip(times, whole, strict=True)
        ]
        row(f"{slices} slices", *cells[0], *cells[1])


announce()
heading(
    "Slices x views", "Gridding, ms", "FBP, ms", "ToMoBAR, ms", "Ratio", "Target", "FBP's filter", "Errors"
)
for size in SIZES:
    run(*size)
    cupy.get_default_memory_pool().free_all_blocks()
few_slices(2048, 2048, 64)
