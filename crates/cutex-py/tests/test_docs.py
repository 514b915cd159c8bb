"""The examples of the docstrings, and the code of docs/python.md."""

import doctest
import importlib
import pkgutil
import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import cutex


def test_the_examples_of_the_docstrings():
    names = ["cutex", *(module.name for module in pkgutil.walk_packages(cutex.__path__, "cutex."))]
    results = [doctest.testmod(importlib.import_module(name)) for name in names]
    assert sum(result.failed for result in results) == 0 and sum(result.attempted for result in results) > 25


def run_section(root, heading):
    section = re.search(
        rf"^## {heading}\n(.*?)(?=^## |\Z)", (root / "docs/python.md").read_text(), re.DOTALL | re.MULTILINE
    )[1]
    exec("\n".join(re.findall(r"```python\n(.*?)```", section, re.DOTALL)), names := {})  # noqa: S102
    return names


@pytest.mark.parametrize(
    ("heading", "needs"),
    [("Resampling", None), ("Projectors", None), ("PyTorch", "torch"), ("Files and whole scans", "dask")],
)
def test_the_page(root, heading, needs):
    pytest.importorskip(needs or "numpy")
    assert "result" in run_section(root, heading)


def test_the_worked_example(root, data):
    for path in (data / "ct-fan").iterdir():
        Path(path.name).symlink_to(path)
    names = run_section(root, "A worked example")
    mask = (
        np.array(Image.open("ta_category7.png").convert("L").resize(names["A"].shape, Image.BOX))[::-1] > 127
    )
    # The share of pixels that a threshold gets wrong, against the published segmentation of the full scan.
    wrong = {name: ((names[name] > 0.017) != mask).mean() for name in ["plain", "image"]}
    print(wrong)
    assert wrong["image"] < 0.1 and wrong["image"] < wrong["plain"] / 3
