"""Seeded random text for the parsers of flags and of file names. `tests/damaged_files.rs` fuzzes the files' contents."""

from pathlib import Path

import numpy as np
import pytest
import tifffile

PIECES = [
    "0",
    "1",
    "2",
    "90",
    "-1",
    ".5",
    "1e999",
    "1e-320",
    "nan",
    "inf",
    "9" * 20,
    ":",
    ":",
    ",",
    ",",
    "G",
    "iB",
    "µ",
    "yx",
]
FLAGS = {
    "reconstruct scan.npy": ["--angles"],
    "reconstruct scan.npy --angles 0:180": [
        "--center",
        "--slices",
        "--memory",
        "--offset",
        "--flat",
        "--bin",
        "--roll",
    ],
    "project scan.npy --angles 0:180 --views 4": ["--detector", "--pixel", "--voxel"],
    "warp scan.npy": ["--zoom", "--rotate"],
    "warp scan.npy --rotate 1": ["--shape", "--cval", "--axes"],
}


@pytest.mark.parametrize(("line", "flag"), [(line, flag) for line in FLAGS for flag in FLAGS[line]])
def test_any_value_of_a_flag_is_used_or_refused(cutex, rng, line, flag):
    np.save("scan.npy", np.ones((4, 1, 4), "f4"))
    for _ in range(40):
        value = "".join(rng.choice(PIECES, rng.integers(1, 5)))
        Path("out.npy").unlink(missing_ok=True)
        # A long run of digits is a valid size that takes long to compute.
        if not value.isdigit() or not 2 < len(value) < 20:
            message = cutex(f"{line} {flag}={value} -o out.npy", status=(0, 1, 2))
            assert Path("out.npy").exists() != ("error" in message), value


def test_any_names_are_stacked_whole_or_refused(cutex, rng):
    pieces, stacked = ["a", "_", "-", ".", "0", "1", "07", "9" * 40, "e5", "µ", " ", "flat"], 0
    for trial in range(150):
        before, after = ("".join(rng.choice(pieces, rng.integers(1, 3))) for _ in range(2))
        middles = ["".join(rng.choice(pieces[2:8], rng.integers(1, 3))) for _ in range(3)]
        Path(folder := f"series{trial}").mkdir()
        for index, middle in enumerate(sorted(set(middles))):
            tifffile.imwrite(f"{folder}/x{before}{middle}{after}.tif", np.full((2, 2), index, "u1"))
        if "error" not in cutex(f"warp {folder} --zoom 1 -o out.npy", status=(0, 1)):
            assert sorted(np.load("out.npy")[..., 0, 0].flat) == list(range(len(set(middles))))
            stacked += 1
    assert 10 < stacked < 140
