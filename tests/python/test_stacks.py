"""Warps of time series, channels and labels, and the flags that choose the output's grid."""

import itertools

import h5py
import nibabel
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy import ndimage

LENGTHS = {"t": 3, "z": 4, "c": 5, "y": 9, "x": 8}


def zoomed(array, axes):
    return ndimage.zoom(array, [1.5 if axis in "zyx" else 1 for axis in axes], order=1, mode="nearest")


def ordered(array, axes, wanted):
    return array.transpose([axes.index(axis) for axis in wanted if axis in axes])


@pytest.mark.parametrize(
    "axes", ["tyx", "cyx", "yxc", "yxt", "tzyx", "zcyx", "zyxt", "tyxc", "ctzyx", "tzcyx", "ztyxc"]
)
def test_carried_axes_reach_every_format(cutex, rng, axes):
    np.save("in.npy", array := rng.random([LENGTHS[axis] for axis in axes], "f4"))
    expected = zoomed(array, axes)
    for name in ["o.npy", "o.tif", "o.nii", "o.h5"]:
        cutex(f"warp in.npy --axes {axes.upper()} --zoom 1.5 --exact -o {name}")
    assert_allclose(np.load("o.npy"), expected, atol=1e-5)
    with h5py.File("o.h5") as file:
        assert_allclose(file["exchange/data"][:], expected, atol=1e-5)
    with tifffile.TiffFile("o.tif") as file:
        assert file.series[0].axes.lower() == "".join(axis for axis in "tzcyx" if axis in axes)
        assert_allclose(file.asarray(), ordered(expected, axes, "tzcyx"), atol=1e-5)
    assert_allclose(nibabel.load("o.nii").get_fdata().squeeze(), ordered(expected, axes, "xyztc"), atol=1e-5)
    assert_allclose(cutex.array("warp o.h5 --zoom 1.5 --exact"), zoomed(expected, axes), atol=1e-5)
    again = cutex.array("warp o.nii --zoom 1.5 --exact").shape
    assert all(LENGTHS[axis] in again for axis in axes if axis in "tc")


@pytest.mark.parametrize("channels", [2, 5])
def test_hyperstacks_keep_their_axes(cutex, rng, channels):
    array = rng.integers(0, 60000, (3, 4, channels, 9, 8), "u2")
    calibration = {"unit": "um", "spacing": 2.0, "finterval": 0.25}
    files = [("tzcyx", {"imagej": True})] + [
        ("".join(order) + "yx", {"ome": True}) for order in itertools.permutations("tzc")
    ]
    for axes, options in files:
        metadata = {"axes": axes.upper(), **(calibration if "imagej" in options else {"TimeIncrement": 0.25})}
        tifffile.imwrite(
            "in.tif", ordered(array, "tzcyx", axes), photometric="minisblack", metadata=metadata, **options
        )
        for flags in ["", f"--axes {axes}"]:
            cutex(f"warp in.tif --zoom 1.5 --exact {flags} -o out.tif")
            with tifffile.TiffFile("out.tif") as file:
                assert (file.series[0].axes, file.imagej_metadata["finterval"]) == ("TZCYX", 0.25)
                assert_allclose(
                    file.asarray().astype(int), zoomed(array, "tzcyx"), atol=1, err_msg=axes + flags
                )


def test_frames_are_not_blended_unless_the_flags_say_so(cutex, rng):
    array = rng.random((4, 9, 8), "f4")
    for options in [{"imagej": True}, {"photometric": "minisblack"}]:
        tifffile.imwrite("in.tif", array, metadata={"axes": "TYX"}, **options)
        assert_allclose(cutex.array("warp in.tif --zoom 1.5 --exact"), zoomed(array, "tyx"), atol=1e-5)
        for flags in ["--zoom 1.5,1.5,1.5", "--zoom 1.5 --axes zyx"]:
            assert_allclose(cutex.array(f"warp in.tif {flags} --exact"), zoomed(array, "zyx"), atol=1e-5)
    tifffile.imwrite("in.tif", array, imagej=True)
    assert_allclose(cutex.array("warp in.tif --zoom 1.5 --axes zyx --exact"), zoomed(array, "zyx"), atol=1e-5)


def test_a_second_channel_is_not_alpha(cutex):
    np.save("in.npy", np.ones((5, 9, 8, 2), "u2"))
    cutex("warp in.npy --rotate 10 -o out.tif")
    with tifffile.TiffFile("out.tif") as file:
        assert file.pages[0].extrasamples == (tifffile.EXTRASAMPLE.UNSPECIFIED,)


def test_a_long_series_takes_little_memory(cutex):
    np.lib.format.open_memmap("in.npy", "w+", "f4", (200, 16, 128, 128)).flush()
    assert cutex.peak_memory("warp in.npy --axes tzyx --rotate 90 -o out.npy") < cutex.idle_memory() + 50e6


def test_wrong_axes_are_refused(cutex):
    np.save("in.npy", np.ones((5, 6, 7, 8), "u1"))
    for axes, part in [
        ("zyx", "a letter for each"),
        ("xyzt", "must be yx"),
        ("ttyx", "must be yx"),
        ("qzyx", "must be yx"),
        ("yxtc", "must be yx"),
    ]:
        cutex.refuses(f"warp in.npy --zoom 2 --axes {axes}", part)
    for line in ["reconstruct in.npy --angles 0:180", "project in.npy --angles 0:180"]:
        cutex.refuses(line, "5 x 6 x 7 x 8")
    assert "one TIFF" in cutex("warp in.npy --zoom 1 --axes tzyx -o a.png", status=1)


@pytest.mark.parametrize("kind", ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8"])
def test_labels_keep_their_values(cutex, rng, kind):
    limits = np.iinfo(kind)
    np.save("in.npy", labels := rng.integers(limits.min, limits.max, (20, 21, 3), kind))
    source = ndimage.rotate(np.arange(420).reshape(20, 21), 33, reshape=False, order=0, cval=-1)
    for fill in [limits.max, limits.max - 2, limits.min, "-0.0", "1e2"]:
        expected = labels.reshape(420, 3)[source]
        expected[source < 0] = int(float(fill)) if isinstance(fill, str) else fill
        assert_array_equal(
            cutex.array(f"warp in.npy --rotate 33 --order 0 --cval {fill}"), expected, strict=True
        )


@pytest.mark.parametrize("kind", ["u2", "i2", "i8", "f4", "f8"])
@pytest.mark.parametrize("order", [1, 3])
def test_whole_pixels_come_back_unchanged(cutex, rng, kind, order):
    np.save("in.npy", array := np.frombuffer(rng.bytes(8 * 600), kind)[:600].reshape(6, 10, 10))
    np.savetxt("shift.txt", np.c_[np.eye(3), [1, -2, 3]])
    np.save("map.npy", np.indices(array.shape)[:, ::-1].astype("f4"))
    for flags, expected in [
        ("--zoom 1 --antialias", array),
        ("--rotate 90", np.rot90(array, axes=(1, 2))),
        ("--matrix shift.txt --mode grid-wrap", np.roll(array, [-1, 2, -3], (0, 1, 2))),
        ("--map map.npy", array[::-1]),
    ]:
        assert_array_equal(cutex.array(f"warp in.npy {flags} --order {order}"), expected, flags)


@pytest.mark.parametrize("degrees", [17, 90, -130])
def test_a_fitted_rotation_is_scipys(cutex, rng, degrees):
    np.save("in.npy", array := rng.random((5, 21, 34), "f4"))
    expected = ndimage.rotate(array, degrees, (1, 2), order=1, mode="nearest")
    assert_allclose(
        cutex.array(f"warp in.npy --rotate {degrees} --fit --exact --mode nearest"), expected, atol=1e-5
    )


def test_a_fitted_perspective_holds_the_corners(cutex):
    np.save("in.npy", np.ones((41, 31), "f4"))
    forward = np.array([[1.2, 0.3, -70], [-0.2, 1, 9], [0.004, 0.002, 1]])
    np.savetxt("m.txt", np.linalg.inv(forward))
    corners = forward @ [[0, 0, 40, 40], [0, 30, 0, 30], [1, 1, 1, 1]]
    result, corners = cutex.array("warp in.npy --matrix m.txt --fit"), corners[:2] / corners[2]
    assert_array_equal(result.shape, np.ceil(corners.max(1)) - np.floor(corners.min(1)) + 1)
    assert result[:4].any() and result[-4:].any() and result[:, :4].any() and result[:, -4:].any()
    np.savetxt("m.txt", np.ones((2, 3)))
    cutex.refuses("warp in.npy --matrix m.txt --fit", "inverse")


def test_deskewing_keeps_the_calibration(cutex):
    """The docs' example. A bead at x = 30 of the sample moves back by 3.26 pixels in each plane."""
    z, y, x = np.indices((9, 12, 40))
    stack = 1000 * np.exp(-((x + 3.26 * z - 30) ** 2 + (y - 6) ** 2) / 8)
    metadata = {"axes": "ZYX", "unit": "um", "spacing": 0.21}
    tifffile.imwrite(
        "in.tif", stack.astype("f4"), imagej=True, resolution=(1 / 0.104,) * 2, metadata=metadata
    )
    np.savetxt("deskew.txt", [[1, 0, 0], [0, 1, 0], [-3.26, 0, 1]])
    cutex("warp in.tif --matrix deskew.txt --fit --order 3 --antialias -o out.tif")
    with tifffile.TiffFile("out.tif") as file:
        result = file.asarray()
        assert (result.shape, file.imagej_metadata["unit"]) == ((9, 12, 67), "um")
        assert_allclose(
            [file.imagej_metadata["spacing"], *file.pages[0].resolution], [0.21, 1 / 0.104, 1 / 0.104]
        )
    assert_allclose(result[:, 6, 30], 1000, rtol=0.01)


@pytest.mark.parametrize(
    "flags",
    [
        "--zoom 0.25",
        "--zoom 0.25 --order 3",
        "--matrix turn.txt --shape 40,40 --mode reflect",
        "--matrix turn.txt --shape 40,40 --mode mirror",
    ],
)
def test_antialiasing_averages_noise_and_keeps_a_ramp(cutex, rng, flags):
    np.savetxt("turn.txt", [[3.2, -2.4, 110], [2.4, 3.2, 15]])
    np.save("noise.npy", rng.normal(size=(256, 256)).astype("f4"))
    np.save("ramp.npy", np.tensordot([1, 2], np.indices((256, 256)), 1).astype("f4"))
    assert 0.12 < cutex.array(f"warp noise.npy {flags} --antialias").std() < 0.25
    plain, filtered = (
        cutex.array(f"warp ramp.npy {flags} --exact {more}")[4:-4, 4:-4] for more in ["", "--antialias"]
    )
    assert_allclose(filtered, plain, atol=0.25)


def test_antialiasing_is_pillows(cutex, rng):
    np.save("in.npy", image := rng.integers(0, 256, (90, 130, 3), "u1"))
    np.savetxt("m.txt", [[90 / 25, 0, (90 / 25 - 1) / 2], [0, 130 / 20, (130 / 20 - 1) / 2]])
    planes = [Image.fromarray(image[..., c].astype("f4")).resize((20, 25), Image.BILINEAR) for c in range(3)]
    assert_allclose(
        cutex.array("warp in.npy --matrix m.txt --shape 25,20 --antialias"), np.stack(planes, -1), atol=0.501
    )
    cutex.refuses("warp in.npy --zoom 0.5 --antialias --order 0", "order 0")


@pytest.mark.parametrize(
    ("axes", "shape"),
    [
        ("YXC", (16, 20, 2)),
        ("YXS", (16, 20, 6)),
        ("YXT", (16, 20, 5)),
        ("ZYXC", (6, 16, 20, 2)),
        ("TYXC", (6, 16, 20, 7)),
    ],
)
def test_the_last_axis_that_tifffile_names_is_carried_through(cutex, axes, shape):
    levels = 100 * np.arange(1, shape[-1] + 1, dtype="u2")
    data = np.zeros(shape, "u2") + levels
    tifffile.imwrite("a.tif", data, photometric="minisblack", metadata={"axes": axes})
    assert_array_equal(cutex.read("a.tif"), data, strict=True)
    halved = [length // 2 if letter in "ZYX" else length for letter, length in zip(axes, shape, strict=True)]
    assert_array_equal(cutex.array("warp a.tif --zoom 0.5"), np.zeros(halved, "u2") + levels, strict=True)


def test_stacks_that_cutex_wrote_can_be_shrunk(cutex, rng):
    np.save("series.npy", rng.random((5, 16, 20)).astype("f4"))
    cutex("warp series.npy --axes tyx --rotate 0 -o series.nii")
    expected = ndimage.zoom(np.load("series.npy"), (1, 0.5, 0.5), order=1)
    assert_allclose(cutex.array("warp series.nii --zoom 0.5 --exact")[:, 0], expected, atol=1e-5)

    pictures = rng.integers(0, 256, (5, 2, 16, 20, 3), "u1")
    tifffile.imwrite("pictures.tif", pictures, imagej=True, metadata={"axes": "TCYXS"})
    cutex("warp pictures.tif --rotate 0 -o pictures.h5")
    expected = ndimage.zoom(pictures, (1, 1, 0.5, 0.5, 1), order=0)
    assert_array_equal(cutex.array("warp pictures.h5 --zoom 0.5 --order 0"), expected, strict=True)


@pytest.mark.parametrize(
    ("axes", "shape"), [("ZCYX", (5, 4, 8, 9)), ("ZCYX", (5, 3, 8, 9)), ("ZYXS", (5, 8, 9, 3))]
)
def test_hdf5_keeps_channels_and_colours_apart(cutex, rng, axes, shape):
    tifffile.imwrite("a.tif", data := rng.integers(0, 256, shape, "u1"), imagej=True, metadata={"axes": axes})
    cutex("warp a.tif --zoom 1 -o a.h5")
    cutex("warp a.h5 --zoom 1 -o b.tif")
    with tifffile.TiffFile("b.tif") as file:
        assert file.series[0].axes[1:] == axes[1:]
        assert_array_equal(file.asarray(), data)


@pytest.mark.parametrize("fill", [-9999.9, 0.1, 1e300])
def test_order_0_fills_doubles_exactly(cutex, fill):
    np.save("a.npy", np.ones((8, 9)))
    assert set(cutex.array(f"warp a.npy --rotate 30 --order 0 --cval {fill}").flat) == {1, fill}
