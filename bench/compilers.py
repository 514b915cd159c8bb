"""Compares the tomography kernels that two compilers build. Usage: compilers.py FOLDER OTHER_FOLDER"""

import importlib.util
import sys
from functools import partial
from typing import Any

import cupy
import numpy as np
from harness import Array, announce, check, heading, race, row

SIDE, VIEWS = 512, 720
ROWS = [
    ("parallel back-projection", "parallel", "backproject"),
    ("cone back-projection, circular", "cone", "backproject"),
    ("cone back-projection, shifted", "shifted cone", "backproject"),
    ("parallel exact transpose", "parallel", "T"),
    ("parallel forward", "parallel", "__call__"),
    ("cone forward", "cone", "__call__"),
    ("FDK", "cone", "fbp"),
    ("Gridding", "parallel", "fourier"),
]


def vectors(beam: str) -> Array:
    """The geometries of tomo.py, as ASTRA's vectors."""
    angles = np.linspace(0, np.pi if beam == "parallel" else 2 * np.pi, VIEWS, endpoint=False)
    zeros = np.zeros(VIEWS)
    back = np.stack([np.sin(angles), -np.cos(angles), zeros], axis=1)
    across = np.stack([np.cos(angles), np.sin(angles), zeros], axis=1)
    up = np.stack([zeros, zeros, zeros + 1], axis=1)
    if beam == "parallel":
        return np.hstack([back, 0 * back, across, up])
    shift = 11 * up if beam == "shifted cone" else 0
    return np.hstack([2 * SIDE * back, shift - SIDE * back, 1.5 * across, 1.5 * up])


def load(name: str, folder: str) -> Any:
    """Imports the cutex package in a folder under another name."""
    spec = importlib.util.spec_from_file_location(name, f"{folder}/cutex/__init__.py")
    if spec is None or spec.loader is None:
        raise ImportError(f"{folder} has no package")
    sys.modules[name] = package = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(package)
    return package


def compare(
    name: str, operation: str, beam: str, detector: tuple[int, int], weights: str = "hardware"
) -> None:
    shape = (*detector, detector[1])
    given = cupy.random.random(shape if operation == "__call__" else (VIEWS, *detector), dtype="float32")
    jobs = []
    for package in PACKAGES:
        geometry = package.tomo.Geometry.from_vectors(vectors(beam), detector, beam.split()[-1])
        jobs.append(
            partial(getattr(package.tomo.Projector(geometry, shape, 1, weights=weights), operation), given)
        )
    first, second = race([*jobs], rounds=3, calls=1)
    check(name, jobs[1](), jobs[0](), 0)
    row(name, f"{first:.2f}", f"{second:.2f}", f"{second / first:.3f}")


PACKAGES = [load(name, folder) for name, folder in zip(["first", "second"], sys.argv[1:], strict=True)]
announce()
heading(f"{SIDE}^3 x {VIEWS}", "First, ms", "Second, ms", "Second over first")
for name, beam, operation in ROWS:
    compare(name, operation, beam, (SIDE, SIDE))
for name, beam, operation in ROWS:
    if operation in ("backproject", "__call__"):
        compare(f"{name}, half", operation, beam, (SIDE, SIDE), "half")
for name, operation in [("back-projection", "backproject"), ("forward", "__call__")]:
    compare(f"one slice of 2048^2: {name}", operation, "parallel", (1, 2048))
