"""`cutex.io`, against the usual readers and writers."""

from pathlib import Path

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal

from cutex import Note, io


@pytest.mark.parametrize("name", ["a.npy", "a.tif", "a.h5", "a.nii.gz", "slices/"])
def test_an_array_comes_back(library, rng, name):
    volume = rng.integers(-999, 999, (5, 7, 6), dtype="i2")
    io.write(name, library.put(volume).swapaxes(1, 2), io.Metadata((3, 2, 0.5), "mm"))
    array, metadata = io.read(name)
    assert_array_equal(array, volume.swapaxes(1, 2), strict=True)
    assert array.flags.writeable
    assert (metadata.spacing, metadata.unit) == ((None, None) if name == "a.npy" else ((3, 2, 0.5), "mm"))


def test_metadata_is_passed_on(rng):
    stack = rng.integers(0, 999, (5, 2, 9, 8), dtype="u2")
    tifffile.imwrite("a.tif", stack, imagej=True, resolution=(4, 4), metadata={"axes": "TCYX", "unit": "um"})
    array, metadata = io.read(Path("a.tif"))
    assert array.shape == (5, 9, 8, 2) and metadata.channels
    io.write("b.tif", array + 1, metadata)
    with tifffile.TiffFile("b.tif") as file:
        assert file.series[0].axes == "TCYX"
        assert_allclose(file.pages[0].resolution, 4)
        assert_array_equal(file.asarray(), stack + 1)


def test_a_short_last_axis_is_channels_unless_the_metadata_denies_it():
    for metadata, pages in [(None, 1), (io.Metadata(channels=False), 5)]:
        io.write("a.tif", np.ones((5, 6, 3), "u1"), metadata)
        with tifffile.TiffFile("a.tif") as file:
            assert len(file.pages) == pages


def test_errors_are_ordinary_exceptions():
    Path("cut.tif").write_bytes(b"II*\0\xff\xff\0\0")
    for call, kind in [
        (lambda: io.read("gone.tif"), FileNotFoundError),
        (lambda: io.read("cut.tif"), OSError),
        (lambda: io.write("a.bmp", np.ones((4, 4))), ValueError),
        (lambda: io.write("a.tif", np.ones((4, 4), complex)), TypeError),
        (lambda: io.write("a.tif", np.ones((2, 5, 6)), io.Metadata([1, 2])), ValueError),
        (lambda: io.write("a.tif", np.ones((2, 5, 6)), io.Metadata(channels=True)), ValueError),
        (lambda: io.Metadata([1, 1], "furlong"), ValueError),
    ]:
        with pytest.raises(kind):
            call()
    assert [path.name for path in Path().iterdir()] == ["cut.tif"]


def test_a_tiff_records_a_tiny_pixel_or_says_that_it_cannot(tmp_path):
    path, volume = tmp_path / "a.tif", np.zeros((5, 6, 7), "u2")
    io.write(path, volume, io.Metadata((3e-10, 2e-10, 1e-10), "m"))
    with tifffile.TiffFile(path) as file:
        assert file.imagej_metadata["unit"] == "nm"
        assert [*file.pages[0].resolution, file.imagej_metadata["spacing"]] == pytest.approx([10, 5, 0.3])
    with pytest.warns(Note, match="left out"):
        io.write(path, volume, io.Metadata((3e-10, 2e-10, 1e-10)))
    assert io.read(path)[1].spacing is None
