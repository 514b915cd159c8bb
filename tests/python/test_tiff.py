"""TIFF's layouts, dialects and metadata, against tifffile and Pillow."""

import os
from pathlib import Path

import numpy as np
import pytest
import random_tiff
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

STACK = np.arange(5 * 2 * 20 * 30, dtype="u2").reshape(5, 2, 20, 30)
SEEDS = int(os.environ.get("CUTEX_SEEDS", "150"))


def test_random_files_read_as_in_tifffile(cutex):
    for seed in range(SEEDS):
        values, description = random_tiff.write("a.tif", seed)
        assert_array_equal(cutex.read("a.tif"), values, f"seed {seed}: {description}", strict=True)


@pytest.mark.parametrize("unit", [b"\xb5m", "µ".encode(), b"\xff\xfe"])
def test_a_description_that_is_not_ascii_keeps_its_axes(cutex, unit):
    for data, axes, truncate in [(STACK, "ZCYX", False), (STACK[:, :1], "ZCYX", True)]:
        tifffile.imwrite("a.tif", data, imagej=True, metadata={"axes": axes, "unit": "um"}, truncate=truncate)
        Path("a.tif").write_bytes(Path("a.tif").read_bytes().replace(b"unit=um", b"unit=" + unit))
        assert_array_equal(cutex.read("a.tif"), np.moveaxis(data, 1, -1).squeeze())


def test_a_stack_in_one_directory_is_read_whole_or_refused(cutex):
    volume = STACK[:, 0]
    for options in [{"truncate": True, "rowsperstrip": 8}, {"volumetric": True}]:
        tifffile.imwrite("a.tif", volume, **options)
        assert_array_equal(cutex.read("a.tif"), volume)
    for options in [{"tile": (16, 16, 16)}, {"compression": "zlib"}]:
        tifffile.imwrite("a.tif", volume, volumetric=True, **options)
        cutex.refuses("warp a.tif --zoom 1", "5 planes", "within a page")


def test_imagejs_calibration_of_the_values(cutex):
    signed = STACK[:, 0].astype("i2") - 3000

    def save(stored, c0, c1):
        tifffile.imwrite("a.tif", stored, imagej=True, metadata={"axes": "ZYX", "cf": 0, "c0": c0, "c1": c1})

    save((signed.astype("i4") + 32768).astype("u2"), -32768.0, 1.0)
    assert_array_equal(cutex.read("a.tif"), signed, strict=True)
    save(STACK[:, 0], -1000.0, 0.5)
    assert_array_equal(cutex.read("a.tif"), STACK[:, 0] / 2 - 1000)


@pytest.mark.parametrize("compression", [None, "lzw", "packbits", "zlib"])
@pytest.mark.parametrize("kind", ["?", "u1", "u2"])
def test_bytes_whose_bits_are_in_reverse_order(cutex, rng, kind, compression):
    image = rng.integers(0, 2 if kind == "?" else 200, (9, 21)).astype(kind)
    # tifffile does not write FillOrder, so the tag before it is renumbered.
    tifffile.imwrite("a.tif", image, compression=compression, extratags=[(265, "H", 1, 2)], byteorder="<")
    stored = np.fromfile("a.tif", "u1")
    with tifffile.TiffFile("a.tif") as file:
        page = file.pages[0]
        stored[page.tags[265].offset] += 1
        strip = stored[page.dataoffsets[0] :][: page.databytecounts[0]]
    strip[:] = np.packbits(np.unpackbits(strip), bitorder="little")
    stored.tofile("a.tif")
    assert_array_equal(tifffile.imread("a.tif"), image)
    assert_array_equal(cutex.read("a.tif"), image)


@pytest.mark.parametrize("meaning", ["unspecified", "assocalpha", "unassalpha"])
def test_a_fourth_sample_keeps_its_meaning(cutex, rng, meaning):
    image = rng.integers(0, 256, (9, 13, 4), dtype="u1")
    tifffile.imwrite("a.tif", image, photometric="rgb", extrasamples=[meaning], compression="lzw")
    cutex("warp a.tif --zoom 1 -o b.tif")
    with tifffile.TiffFile("b.tif") as file:
        assert [sample.name.lower() for sample in file.pages[0].extrasamples] == [meaning]
        assert_array_equal(file.asarray(), image)


def test_associated_alpha_is_divided_out_for_png(cutex):
    image = np.full((5, 6, 4), [10, 20, 40, 51], "u1")
    tifffile.imwrite("a.tif", image, photometric="rgb", extrasamples=["assocalpha"])
    cutex("warp a.tif --zoom 1 -o a.png")
    assert_array_equal(np.array(Image.open("a.png"))[2, 2], [50, 100, 200, 51])


@pytest.mark.parametrize("axes", ["ZCYX", "TCYX"])
def test_a_hyperstack_keeps_its_axes_and_its_calibration(cutex, axes):
    metadata = {"axes": axes, "unit": "um", "spacing": 2.5, "finterval": 0.25}
    tifffile.imwrite("a.tif", STACK, imagej=True, resolution=(4, 8), metadata=metadata)
    cutex("warp a.tif --rotate 180 --order 0 -o b.tif")
    with tifffile.TiffFile("b.tif") as file:
        assert file.series[0].axes == axes
        assert_array_equal(file.asarray(), STACK[..., ::-1, ::-1])
        assert_allclose(file.pages[0].resolution, (4, 8))
        assert {key: file.imagej_metadata[key] for key in ["unit", "spacing", "finterval"]} == {
            "unit": "um",
            "spacing": 2.5,
            "finterval": 0.25,
        }


def test_the_pixel_size_follows_the_transform(cutex):
    ome = {"axes": "ZYX", "PhysicalSizeX": 0.25, "PhysicalSizeY": 0.5, "PhysicalSizeZ": 3.0}
    tifffile.imwrite("a.tif", STACK[:, 0], ome=True, metadata=ome)
    np.savetxt("m.txt", np.diag([2, 0.5, 0.25, 1]))
    for flags, (x, y, z) in [("--rotate 90", (0.5, 0.25, 3)), ("--matrix m.txt", (0.0625, 0.25, 6))]:
        cutex(f"warp a.tif {flags} -o b.tif")
        with tifffile.TiffFile("b.tif") as file:
            assert_allclose([*file.pages[0].resolution, file.imagej_metadata["spacing"]], [1 / x, 1 / y, z])
            assert file.imagej_metadata["unit"] == "um"


def test_ome_lists_the_page_of_each_plane(cutex, rng):
    order = rng.permutation(10)
    runs = "".join(
        f'<TiffData IFD="{page}" FirstZ="{own // 2}" FirstC="{own % 2}"/>' for page, own in enumerate(order)
    )
    sizes = 'SizeX="30" SizeY="20" SizeZ="5" SizeC="2" SizeT="1"'
    pixels = f'<Pixels ID="Pixels:0" DimensionOrder="XYZCT" Type="uint16" {sizes}>{runs}</Pixels>'
    text = f'<?xml version="1.0"?><OME><Image ID="Image:0">{pixels}</Image></OME>'
    tifffile.imwrite("a.tif", STACK.reshape(10, 20, 30)[order], description=text, metadata=None)
    assert_array_equal(tifffile.imread("a.tif"), STACK.swapaxes(0, 1))
    assert_array_equal(cutex.read("a.tif"), np.moveaxis(STACK, 1, -1))


def test_a_stack_in_inches_keeps_its_spacing(cutex):
    metadata = {"axes": "ZYX", "unit": "inch", "spacing": 3}
    tifffile.imwrite("a.tif", STACK[:, 0], imagej=True, resolution=(2, 2), metadata=metadata)
    cutex("warp a.tif --zoom 1 -o b.tif")
    with tifffile.TiffFile("b.tif") as file:
        assert (file.imagej_metadata["unit"], file.imagej_metadata["spacing"]) == ("inch", 3)
        assert file.pages[0].resolution == (2, 2)
