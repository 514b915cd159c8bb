"""Stacks of numbered files: folders, patterns and lists."""

from pathlib import Path

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal


def save(folder, names):
    """Each plane holds its index."""
    Path(folder).mkdir(exist_ok=True)
    for index, name in enumerate(names):
        tifffile.imwrite(f"{folder}/{name}.tif", np.full((6, 8), index, "u2"))


def order(cutex, source):
    return cutex.array(f"warp {source} --zoom 1 --order 0")[:, 0, 0].tolist()


@pytest.mark.parametrize(
    "numbers",
    [
        "-30 -20 -10",
        "0.0 0.25 0.5 0.75 1.0",
        "-60.0 -2.5 -0.5 0.0 +1.5 12.25",
        "-010 -005 000 005",
        "0,5 0,75 1,25",
    ],
)
def test_numbers_with_signs_and_decimals_are_ordered_by_value(cutex, numbers):
    names = [f"tilt_{number}" for number in numbers.split()]
    save("scan", names)
    assert order(cutex, "scan") == list(range(len(names)))


def test_a_hyphen_that_only_separates_is_no_sign(cutex):
    save("scan", [f"view-{number}" for number in range(12)])
    assert order(cutex, "scan") == list(range(12))


def test_numbers_that_are_padded_with_spaces(cutex):
    save("scan", [f"view{number:3}" for number in range(12)])
    assert order(cutex, "scan") == list(range(12))


def test_two_files_with_one_number_are_refused(cutex):
    save("scan", ["view_1", "view_01", "view_2"])
    cutex.refuses("warp scan --zoom 1", "view_01.tif", "same number")


def test_a_pattern_chooses_a_series(cutex):
    save("scan", ["a_8", "a_9", "a_10", "b_1", "b_2"])
    cutex.refuses("warp scan --zoom 1", "more than one series", "pattern")
    assert order(cutex, "scan/a_*.tif") == [0, 1, 2]
    assert order(cutex, "scan/b_[12].tif") == [3, 4]
    # This is what a shell makes of the first pattern.
    assert order(cutex, "scan/a_10.tif scan/a_8.tif scan/a_9.tif") == [0, 1, 2]
    cutex.refuses("warp scan/c_*.tif --zoom 1", "no file")


def test_a_long_series_and_files_with_several_planes(cutex):
    save("long", [f"v{number}" for number in range(300)])
    assert order(cutex, "long") == list(range(300))
    volume = np.arange(11 * 6 * 8, dtype="u2").reshape(11, 6, 8)
    for index, part in enumerate(np.split(volume, [5, 10])):
        tifffile.imwrite(f"part{index}.tif", part, photometric="minisblack")
    assert_array_equal(cutex.read("part?.tif"), volume)


def test_what_a_folder_cannot_say_about_its_axes_gets_a_note(cutex):
    Path("stacks").mkdir()
    for name in ["stacks/t0.tif", "stacks/t1.tif"]:
        tifffile.imwrite(name, np.zeros((5, 6, 8), "u2"), imagej=True, metadata={"axes": "ZYX"})
    assert "2 files have 10 planes" in cutex("warp stacks --zoom 1 -o a.npy")
    assert "note" not in cutex("warp stacks/t0.tif --zoom 1 -o slices/")
    assert "note" not in cutex("warp slices --zoom 1 -o a.npy")
    assert "are time points" in cutex("warp stacks/t0.tif --axes tyx --zoom 1 -o times/")
