"""A reconstruction as a Dask array, whose slabs workers compute."""

import dataclasses
import math
import os
import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._call import to_host
from .._paths import is_path, is_paths
from ._job import DIRECT_METHODS, Arrays, Options, run

SLAB_BYTES = 256 << 20


def worker_device() -> str | None:
    """Assigns GPUs round-robin to a local cluster's numbered workers, unless they already have their own."""
    if "distributed" not in sys.modules or "CUDA_VISIBLE_DEVICES" in os.environ or _native.gpu_count() < 2:
        return None
    try:
        name = sys.modules["distributed"].get_worker().name
    except ValueError:
        return None
    return f"cuda:{name % _native.gpu_count()}" if isinstance(name, int) else None


def slab(arrays: Arrays, views: dict[str, Any], options: Options, device: str | None) -> NDArray[np.float32]:
    return np.asarray(run(arrays.open()[0], views, options, device or worker_device()).volume)


def portable(value: Any) -> Any:
    """Makes paths absolute and moves arrays to the host, so that any worker can use them."""
    if is_paths(value):
        return [portable(path) for path in value]
    return os.path.abspath(value) if is_path(value) else None if value is None else to_host(value)


def lazy_volume(
    arrays: Arrays,
    sources: list[Any],
    views: dict[str, Any],
    options: Options,
    device: str | None,
    chunks: int | None,
) -> Any:
    import dask.array
    from dask.delayed import delayed

    # Validate the job and find the centre of rotation once, without opening a GPU.
    plan = run(sources, views, options, "cpu", runs=False)
    if options.finds_center:
        views, options = {**views, "center": plan.center}, dataclasses.replace(options, finds_center=False)
    shape = plan.shape
    count = shape[0] if len(shape) == 3 else 1
    is_stack = views["beam"] == "fan" or (
        views["beam"] == "parallel" and "degrees" in views and "roll" not in views
    )
    # If the slices are coupled, an iterative method would solve the whole volume for each slab, so it gets a
    # single slab.
    is_divisible = is_stack or options.method in DIRECT_METHODS
    thickness = chunks or max(SLAB_BYTES // (4 * math.prod(shape[-2:])), 1) if is_divisible else count

    shared = dataclasses.replace(
        arrays,
        projections=portable(arrays.projections),
        flat=portable(arrays.flat),
        dark=portable(arrays.dark),
    )
    inputs = [delayed(value, traverse=False) for value in (shared, views)]
    slabs = []
    for start in range(0, count, thickness):
        length, first = min(thickness, count - start), plan.first_slice + start
        own = delayed(dataclasses.replace(options, slices=(first, first + length)), traverse=False)
        task = delayed(slab)(*inputs, own, device)
        slabs.append(dask.array.from_delayed(task, (length, *shape[-2:])[-len(shape) :], np.float32))
    return dask.array.concatenate(slabs)
