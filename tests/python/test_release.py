"""What the releases promised: the listings of each, and the commands and files of the first."""

from pathlib import Path

import nibabel
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

ROOT = Path(__file__).resolve().parents[2]
RECORDED = np.load(ROOT / "tests/data/release.npz")


def load(name):
    if ".nii" in name:
        return np.asarray(nibabel.load(name).dataobj).T
    return {"npy": np.load, "tif": tifffile.imread, "png": lambda name: np.array(Image.open(name))}[
        name[-3:]
    ](name)


@pytest.mark.parametrize("line", RECORDED["commands"], ids=lambda line: line.split()[-1])
def test_a_released_command_gives_the_same_and_its_file_opens(cutex, line):
    for name in set(RECORDED) - {"commands"}:
        RECORDED[name].tofile(name)
    old = line.split()[-1]
    cutex(f"{line.removesuffix(old)} new-{old}")
    expected = load(old)
    assert_allclose(
        load(f"new-{old}"),
        expected,
        rtol=0,
        atol=2e-5 * abs(expected).max() * (expected.dtype.kind == "f"),
        strict=True,
    )
    assert_array_equal(cutex.read(old), expected, strict=True)
    if ".nii" in old:
        assert_allclose(nibabel.load(f"new-{old}").affine, nibabel.load(old).affine, atol=1e-5)


@pytest.mark.parametrize("release", sorted((ROOT / "api/released").iterdir()), ids=lambda folder: folder.name)
def test_the_listings_have_only_grown(release):
    widened = {line for file in release.glob("widened.txt") for line in file.read_text().splitlines()}
    listings = list(release.glob("cutex*.txt"))
    assert listings
    for listing in listings:
        current = (ROOT / "api" / listing.name).read_text().splitlines()
        assert set(listing.read_text().splitlines()) - set(current) - widened == set(), listing.name
