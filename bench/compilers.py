"""Times the tomography of one compiler's module beside another's. Usage: compilers.py FOLDER OTHER_FOLDER"""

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
    ("parallel forward", "parallel", "__call__"),
    ("cone forward", "cone", "__call__"),
    ("FDK", "cone", "fbp"),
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
    return np.hstack([2 * SIDE * back, -SIDE * back, 1.5 * across, 1.5 * up])


def load(name: str, folder: str) -> Any:
    """The package in a folder, under a name of its own."""
    spec = importlib.util.spec_from_file_location(name, f"{folder}/cutex/__init__.py")
    if spec is None or spec.loader is None:
        raise ImportError(f"{folder} has no package")
    sys.modules[name] = package = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(package)
    return package


PACKAGES = [load(name, folder) for name, folder in zip(["first", "second"], sys.argv[1:], strict=True)]
announce()
heading(f"{SIDE}^3 x {VIEWS}", "First, ms", "Second, ms", "Second over first")
for name, beam, operation in ROWS:
    given = cupy.random.random((SIDE if operation == "__call__" else VIEWS, SIDE, SIDE), dtype="float32")
    geometries = [
        package.tomo.Geometry.from_vectors(vectors(beam), (SIDE, SIDE), beam) for package in PACKAGES
    ]
    projectors = [
        package.tomo.Projector(geometry, (SIDE,) * 3, 1, "hardware")
        for package, geometry in zip(PACKAGES, geometries, strict=True)
    ]
    jobs = [partial(getattr(projector, operation), given) for projector in projectors]
    first, second = race([*jobs], rounds=3, calls=1)
    check(name, jobs[1](), jobs[0](), 0)
    row(name, f"{first:.1f}", f"{second:.1f}", f"{second / first:.3f}")
