"""How cutex and its Python peers are called, timed and reported. They share one process and one stream."""

import statistics
import sys
from collections.abc import Callable
from typing import Any

import cupy

Array = Any
Work = Callable[[], object]


def announce() -> None:
    """Prints the GPU's name, and the folder in `PYTHONPATH` that the package is imported from."""
    print(
        f"\nOn {cupy.cuda.runtime.getDeviceProperties(0)['name'].decode()}, with {sys.path[1].rpartition('/')[2]}"
    )


def race(rivals: list[Work], rounds: int, calls: int, reset: Work = lambda: None) -> list[float]:
    """Returns each rival's median milliseconds per call. They run alternately, after one warm-up round."""
    times: list[list[float]] = [[] for _ in rivals]
    for _ in range(rounds + 1):
        for work, own in zip(rivals, times, strict=True):
            reset()
            start, end = cupy.cuda.Event(), cupy.cuda.Event()
            start.record()
            for _ in range(calls):
                work()
            end.record()
            cupy.cuda.Device().synchronize()
            own.append(cupy.cuda.get_elapsed_time(start, end) / calls)
    return [statistics.median(own[1:]) for own in times]


def heading(*names: str) -> None:
    print()
    row(*names)
    print("|---" * len(names) + "|")


def row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def verdict(ratio: float, target: float | None) -> str:
    return "" if target is None else f"{target}: {'met' if ratio >= target else 'MISSED'}"


def check(name: str, ours: Array, theirs: Array, tolerance: float) -> float:
    """Returns the relative L2 error, and raises if it is NaN or exceeds the tolerance."""
    theirs = theirs.astype("float32", copy=False)
    difference = float(cupy.linalg.norm((ours - theirs).ravel()) / cupy.linalg.norm(theirs.ravel()))
    if not difference <= tolerance:
        raise RuntimeError(f"{name}: the outputs differ by {difference:.2e}, and {tolerance} is allowed")
    return difference
