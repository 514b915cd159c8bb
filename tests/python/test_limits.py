"""Headers that claim too much and outputs of absurd sizes are refused before memory is taken for them."""

import gzip
import io
import os
import struct
import zipfile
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


def nifti_series():
    data = bytearray(nibabel.Nifti2Image(SMALL.reshape(2, 2, 2, 2, 4), np.eye(4)).to_bytes())
    struct.pack_into("=qq", data, 24, SIDE, SIDE)
    return data


def npz():
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("volume.npy", npy(False))
    return file.getvalue()


def hdf5():
    with h5py.File("honest.h5", "w") as file:
        file["exchange/data"] = np.ones((13, 17), "f4")
    return Path("honest.h5").read_bytes().replace(struct.pack("<QQ", 13, 17), struct.pack("<QQ", SIDE, SIDE))


LIARS = {
    "npy": lambda: npy(False),
    "npy in Fortran order": lambda: npy(True),
    "npz": npz,
    "png": lambda: picture("png"),
    "jpeg": lambda: picture("jpeg"),
    "tiff": lambda: tiff(None),
    "tiff with deflate": lambda: tiff("zlib"),
    "nifti": nifti,
    "nifti with gzip": lambda: gzip.compress(nifti()),
    "nifti 2 with five axes": nifti_series,
    "hdf5": hdf5,
}


@pytest.fixture
def refused_at_once(cutex):
    np.save("small.npy", SMALL)
    idle = cutex.idle_memory()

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
    "description",
    [
        f"ImageJ=1.54\nimages={SIDE**2}\nframes={SIDE}\nslices={SIDE}\nhyperstack=true\n",
        f'{{"shape": [{SIDE}, {SIDE}, 8, 8], "axes": "TZYX"}}',
        f'<?xml?><OME><Image><Pixels DimensionOrder="XYZCT" SizeX="8" SizeY="8" SizeC="1" SizeZ="{SIDE}" SizeT="{SIDE}"/></Image></OME>',
    ],
    ids=["ImageJ", "tifffile", "OME"],
)
def test_a_stack_that_claims_more_planes_than_it_has(cutex, refused_at_once, description):
    tifffile.imwrite("liar.tif", SMALL, description=description, metadata=None)
    line = "warp liar.tif --zoom 0.5"
    if description.startswith("ImageJ"):
        refused_at_once(line, f"{SIDE} x {SIDE}")
    else:
        # Programs that extract pages keep such descriptions, so the pages that exist are read.
        assert f"{SIDE**2} pages" in cutex(f"{line} -o out.npy") and np.load("out.npy").shape == (4, 4)
        assert cutex.peak_memory(f"{line} -o out.npy") < cutex.idle_memory() + (20 << 20)


def test_a_transform_that_claims_more_than_its_file_holds(refused_at_once):
    nibabel.Nifti1Image(SMALL[..., None], np.eye(4)).to_filename("small.nii")
    Path("liar.mat").write_bytes(struct.pack("<5I", 0, SIDE, SIDE, 0, 2) + b"a\0" + SMALL.tobytes())
    field = bytearray(nibabel.Nifti1Image(np.ones((2, 2, 2, 1, 3), "f4"), np.eye(4)).to_bytes())
    struct.pack_into("=hh", field, 42, SIDE, SIDE)
    Path("liar.nii").write_bytes(field)
    for name, cause in [("liar.mat", "cut short"), ("liar.nii", f"{SIDE} x {SIDE}")]:
        refused_at_once(f"warp small.nii --like small.nii --transform {name}", cause)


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
