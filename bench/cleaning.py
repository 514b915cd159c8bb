"""Times the cleaning stages against httomolibgpu, and how a whole job's time grows with its size."""

import time
from functools import partial
from typing import Any

import cupy
import numpy as np
from harness import Array, announce, check, heading, race, row, verdict
from httomolibgpu import cupywrapper, paganin_filter, remove_all_stripe, remove_outlier

from cutex import tomo

VIEWS, ROWS, COLUMNS = 2048, 128, 2048
FLAT = 20000
# These are httomolibgpu's defaults.
DELTA_BETA, ENERGY, PROPAGATION, PIXEL = 250, 53, 1.0, 1.28e-6


def noisy_scan() -> Array:
    """The line integrals of an off-axis disc, with noise."""
    offsets = 100 * cupy.cos(cupy.linspace(0, np.pi, VIEWS, dtype="float32"))[:, None, None]
    u = cupy.arange(COLUMNS, dtype="float32") - COLUMNS / 2 - offsets
    noise = 0.01 * cupy.random.standard_normal((VIEWS, ROWS, COLUMNS), dtype="float32")
    return 0.1 + cupy.sqrt(cupy.maximum(1 - (u / 800) ** 2, 0)) + noise


def report(name: str, times: list[float], target: float, result: str) -> None:
    ours, theirs = times
    row(name, f"{ours:.1f}", f"{theirs:.1f}", f"{theirs / ours:.2f}", verdict(theirs / ours, target), result)


def left(name: str, result: Array, spoilt: Array, clean: Array, most: float) -> str:
    """The fraction of an artefact's L2 error that remains after cleaning."""
    return f"{check(name, result - clean + (spoilt - clean), spoilt - clean, most):.0%}"


def rings(clean: Array, out: Array) -> None:
    # Stripes of every width on all columns, plus one dead column, exercise every step of the algorithm.
    white = cupy.random.standard_normal((ROWS, COLUMNS), dtype="float32")
    striped = clean + 0.005 * sum(cupy.roll(white, shift, 1) for shift in range(6))
    striped[:, :, 700] = 0
    transmission = cupy.exp(-striped)
    times = race(
        [partial(tomo.remove_rings, striped, out=out), lambda: remove_all_stripe(transmission.copy())], 1, 1
    )
    theirs = -cupy.log(remove_all_stripe(transmission))
    errors = [left("rings", result, striped, clean, most) for result, most in [(out, 0.4), (theirs, 1)]]
    report("Ring removal", times, 5, " / ".join(errors))


def phase(clean: Array, out: Array) -> None:
    transmission = cupy.exp(-clean)
    settings: dict[str, Any] = {"energy": ENERGY, "propagation": PROPAGATION, "pixel": PIXEL}
    ours = partial(tomo.paganin, clean, DELTA_BETA, out=out, **settings)
    times = race([ours, partial(paganin_filter, transmission)], 3, 1)
    report(
        "Paganin's filter", times, 3, f"{check('Paganin', out, paganin_filter(transmission), 0.02):.1%} apart"
    )


def zingers(clean: Array, out: Array) -> None:
    spoilt = clean - 0.8 * (cupy.random.random(clean.shape, dtype="float32") < 1e-3).astype("float32")
    counts = (FLAT * cupy.exp(-spoilt)).astype("uint16")
    times = race(
        [partial(tomo.remove_zingers, spoilt, out=out), partial(remove_outlier, counts, 3, 3000)], 3, 1
    )
    theirs = -cupy.log(remove_outlier(counts, 3, 3000).astype("float32") / FLAT)
    report(
        "Zinger removal",
        times,
        3,
        " / ".join(left("zingers", result, spoilt, clean, 0.2) for result in (out, theirs)),
    )


def growth(clean: Array) -> None:
    heading("Rows", "Every stage on, s", "With 1 GB, s", "Difference")
    counts = (FLAT * cupy.exp(-clean[::2])).astype("uint16").get()
    stages: dict[str, Any] = {
        "zingers": True,
        "bin": 2,
        "rings": True,
        "pad": "edge",
        "flat": FLAT,
        "pixel": PIXEL,
    }
    job: Any = partial(
        tomo.reconstruct, angles="0:180", paganin=DELTA_BETA, energy=ENERGY, propagation=PROPAGATION, **stages
    )
    job(counts)
    for copies in (2, 4, 8):
        scan, times, volumes = np.tile(counts, (1, copies, 1)), [], []
        for memory in (None, 1e9):
            start = time.perf_counter()
            volumes.append(job(scan, memory=memory))
            times.append(f"{time.perf_counter() - start:.2f}")
        row(
            f"{copies * ROWS}",
            *times,
            f"{check('slabs', cupy.asarray(volumes[0]), cupy.asarray(volumes[1]), 1e-3):.0e}",
        )


if not cupywrapper.cupy_run:
    raise RuntimeError("httomolibgpu has fallen back to NumPy: it needs CuPy and nvtx")
announce()
heading(f"{VIEWS} x {ROWS} x {COLUMNS}", "cutex, ms", "httomolibgpu, ms", "Ratio", "Target", "Error left")
scan = noisy_scan()
for stage in (rings, phase, zingers):
    stage(scan, cupy.empty_like(scan))
    cupy.get_default_memory_pool().free_all_blocks()
growth(scan)
