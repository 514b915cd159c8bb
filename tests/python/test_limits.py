"""Headers that claim too much and outputs of absurd sizes are refused before memory is taken for them."""

import gzip
import io
import os
import struct
import zlib
from pathlib import Path

import h5py
import nibabel
import numpy as np
import pytest
import tifffile
from PIL import Image

# Each claim is of gigabytes, which a machine may well grant.
SIDE = 30_000
SMALL = np.ones((8, 8), "f4")


def npy(fortran_order):
    file = io.BytesIO()
    header = {"descr": "<f4", "fortran_order": fortran_order, "shape": (SIDE, SIDE)}
    np.lib.format.write_array_header_1_0(file, header)
    return file.getvalue() + SMALL.tobytes()


def picture(kind):
    Image.new("RGB", (8, 8)).save(file := io.BytesIO(), kind)
    data = bytearray(file.getvalue())
    if kind == "png":
        data[16:24] = struct.pack(">II", SIDE, SIDE)
        data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    else:
        struct.pack_into(">HH", data, data.index(b"\xff\xc0") + 5, SIDE, SIDE)
    return data


def tiff(compression):
    tifffile.imwrite("honest.tif", SMALL, compression=compression, metadata=None)
    with tifffile.TiffFile("honest.tif", mode="r+") as file:
        for tag in ["ImageWidth", "ImageLength", "RowsPerStrip"]:
            file.pages[0].tags[tag].overwrite(SIDE)
    return Path("honest.tif").read_bytes()


def nifti():
    data = bytearray(nibabel.Nifti1Image(SMALL, np.eye(4)).to_bytes())
    struct.pack_into("=hh", data, 42, SIDE, SIDE)
    return data


def hdf5():
    with h5py.File("honest.h5", "w") as file:
        file["exchange/data"] = np.ones((13, 17), "f4")
    return Path("honest.h5").read_bytes().replace(struct.pack("<QQ", 13, 17), struct.pack("<QQ", SIDE, SIDE))


LIARS = {
    "npy": lambda: npy(False),
    "npy in Fortran order": lambda: npy(True),
    "png": lambda: picture("png"),
    "jpeg": lambda: picture("jpeg"),
    "tiff": lambda: tiff(None),
    "tiff with deflate": lambda: tiff("zlib"),
    "nifti": nifti,
    "nifti with gzip": lambda: gzip.compress(nifti()),
    "hdf5": hdf5,
}


@pytest.fixture
def refused_at_once(cutex):
    np.save("small.npy", SMALL)
    idle = cutex.peak_memory("warp small.npy --zoom 1 -o idle.npy")

    def check(line, error):
        before = set(os.listdir())
        assert cutex.peak_memory(f"{line} -o out.npy", error) < idle + (20 << 20)
        assert set(os.listdir()) == before

    return check


@pytest.mark.parametrize("kind", LIARS)
def test_a_header_that_claims_more_than_its_file_holds(refused_at_once, kind):
    Path("liar").write_bytes(LIARS[kind]())
    # The message is about the claim, so the refusal came from the header and not from a failed read.
    cause = "invalid dataset size" if kind == "hdf5" else f"{SIDE} x {SIDE}"
    refused_at_once("warp liar --zoom 0.01", cause)
    refused_at_once("reconstruct liar --angles 0:180 --size 8", cause)


@pytest.mark.parametrize(
    "line",
    [
        "warp small.npy --zoom 1e6",
        "warp small.npy --zoom 1e300",
        "warp small.npy --rotate 1 --shape 3000000,3000000",
        "warp small.npy --rotate 1 --shape 18446744073709551615,18446744073709551615",
        "warp small.npy --rotate 1 --shape 1,600000000",
        "warp small.npy --rotate 1 --shape 3000000,200",
        "phantom --size 30000",
        "phantom --size 1000000",
        "project small.npy --angles 0:180 --views 1000000000",
        "project small.npy --angles 0:1e15",
        "project small.npy --angles 0:180 --detector 1000000",
        "project small.npy --angles 0:180 --detector 30000,30000 --views 9000",
        "reconstruct small.npy --angles 0:180 --size 1000000",
        "reconstruct small.npy --angles 0:180 --size 1000000 --method sirt",
    ],
)
def test_an_absurd_output(refused_at_once, line):
    refused_at_once(line, "error")
