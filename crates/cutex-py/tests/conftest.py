"""The Python package, as it is installed. Arrays on the host run on the best device.

Tests of a library that is missing, or of a GPU that is, are skipped. `CUTEX_DATA` is the folder of measured scans.
"""

import os
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import cutex

ROOT = Path(__file__).resolve().parents[3]
DATA = Path(os.environ.get("CUTEX_DATA", ROOT.parent / "shared/data")).resolve()
# JAX would otherwise take most of the GPU's memory at once.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def gpu():
    if cutex.best_device() == "cpu" and "CUTEX_REQUIRE_GPU" not in os.environ:
        pytest.skip("there is no GPU")


@pytest.fixture(params=["numpy", "cupy", "torch", "torch on the GPU", "jax"])
def library(request):
    """`put` makes one of the library's arrays of a NumPy array, and `get` does the reverse."""
    name = request.param.split()[0]
    module = pytest.importorskip(name)
    if name == "cupy" or "GPU" in request.param:
        request.getfixturevalue("gpu")
    if name == "torch":
        device = "cuda" if "GPU" in request.param else "cpu"
        put, get = lambda array: module.tensor(array, device=device), lambda array: array.cpu().numpy()
    else:
        put, get = getattr(module, "numpy", module).array, module.asnumpy if name == "cupy" else np.asarray
    return SimpleNamespace(name=name, put=put, get=get)


@pytest.fixture
def data():
    if not DATA.is_dir():
        pytest.skip(f"there is no data in {DATA}")
    return DATA


@pytest.fixture
def root():
    return ROOT


@pytest.fixture
def rng():
    return np.random.default_rng(1)
