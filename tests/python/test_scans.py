"""The ways in which a scan's projections, flats, darks and angles are stored."""

import os
from pathlib import Path

import h5py
import nibabel
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal

ATTENUATION, FLAT, DARK = 0.05, 4000, 100
DEGREES = np.arange(90) * 2.0
FLATS, DARKS = np.full((2, 6, 64), FLAT, "u2"), np.full((2, 6, 64), DARK, "u2")
# A disc with a radius of 12 lies 10 voxels along x from the axis.
OFFSETS = np.arange(64) - 31.5 - 10 * np.cos(np.radians(DEGREES))[:, None, None] + np.zeros((6, 1))
CHORDS = 2 * np.sqrt(np.clip(12**2 - OFFSETS**2, 0, None))
COUNTS = np.rint(DARK + (FLAT - DARK) * np.exp(-ATTENUATION * CHORDS)).astype("u2")


def check(cutex, arguments):
    """Checks the disc against its closed form, and returns the messages."""
    messages = cutex(f"reconstruct {arguments} -o result.npy")
    volume = np.load("result.npy")
    assert volume.shape == (6, 64, 64)
    assert_allclose(volume[:, 27:37, 37:47].mean((1, 2)), ATTENUATION, rtol=0.005)
    assert_allclose(volume[:, 27:37, 12:22].mean((1, 2)), 0, atol=0.005 * ATTENUATION)
    return messages


def save_exchange(**datasets):
    with h5py.File("scan.h5", "w") as file:
        defaults = {"data": COUNTS, "data_white": FLATS, "data_dark": DARKS, "theta": DEGREES}
        for name, array in (defaults | datasets).items():
            if array is not None:
                file[f"exchange/{name}"] = array


@pytest.mark.parametrize(
    ("name", "role", "level"), [("data_dark", "dark", DARK), ("data_white", "flat", FLAT)]
)
@pytest.mark.parametrize(("shape", "dtype"), [((1,), "f8"), ((), "f8"), ((), ">f4"), ((), ">u2")])
def test_a_constant_level_in_place_of_frames(cutex, name, role, level, shape, dtype):
    save_exchange(**{name: None})
    with h5py.File("scan.h5", "a") as file:
        file[f"process/acquisition/{role}_fields/{role}_field_value"] = np.full(shape, level, dtype)
    assert f"the level {level}" in check(cutex, "scan.h5")


@pytest.mark.parametrize("name", ["data", "data_white", "data_dark", "theta"])
@pytest.mark.parametrize("link", [h5py.ExternalLink("gone.h5", "/frames"), h5py.SoftLink("/gone")])
def test_a_dangling_link_is_not_taken_for_absence(cutex, name, link):
    save_exchange(**{name: link})
    cutex.refuses("reconstruct scan.h5", name, "gone")


@pytest.mark.parametrize("axes", ["y:theta:x", "theta:x:y", "x:y:theta"])
def test_the_axes_attribute(cutex, axes):
    order = [["theta", "y", "x"].index(name) for name in axes.split(":")]
    save_exchange(data=COUNTS.transpose(order), data_white=FLATS.transpose(order))
    with h5py.File("scan.h5", "a") as file:
        file["exchange/data"].attrs["axes"] = axes
        file["exchange/data_white"].attrs["axes"] = np.bytes_(axes.replace("theta", "theta_white"))
    check(cutex, "scan.h5")
    check(cutex, "scan.h5 --memory 200K")


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("count", [1, 2, 3, 4, 5])
@pytest.mark.parametrize("imagej", [False, True])
def test_a_few_frames_that_were_saved_as_channels(cutex, count, imagej):
    np.save("scan.npy", COUNTS)
    # Only the mean of all frames is the right level.
    steps = (20 * np.arange(count) - 10 * (count - 1))[:, None, None]
    tifffile.imwrite("flat.tif", (FLATS[0] + 10 * steps).astype("u2"), imagej=imagej)
    tifffile.imwrite("dark.tif", (DARKS[0] + steps).astype("u2"), imagej=imagej)
    check(cutex, "scan.npy --flat flat.tif --dark dark.tif --angles 0:180")


def save_folder(others):
    Path("scan").mkdir()
    for name, frame in (
        {f"view_{number:04}": view for number, view in enumerate(COUNTS, 1)} | others
    ).items():
        tifffile.imwrite(f"scan/{name}.tif", frame)


def test_frames_beside_the_views_that_the_flags_name(cutex):
    save_folder({"beam1": FLATS[0], "beam2": FLATS[1], "view_0000": DARKS[0]})
    check(cutex, "scan --flat scan/beam*.tif --dark scan/view_0000.tif --angles 0:180")


@pytest.mark.parametrize(
    ("flat", "dark"),
    [
        ("flat", "dark"),
        ("Flat_01", "DARK_01"),
        ("view_ref1", "view_dark"),
        ("FlatBefore0", "DarkBefore0"),
        ("flat_dc_1", "dark_1"),
    ],
)
def test_frames_beside_the_views_that_their_names_declare(cutex, flat, dark):
    save_folder({flat: FLATS[0], dark: DARKS[0]})
    assert "darks are taken to be" in check(cutex, "scan --angles 0:180")
    check(cutex, f"scan --flat scan/{flat}.tif --dark scan/{dark}.tif --angles 0:180")
    check(cutex, "scan/view_0*.tif --flat scan --dark scan --angles 0:180")


@pytest.mark.parametrize("line", ["{}:\t{:.3f}", "{}: {:.3f}", " {} :\t{:.3f} "])
def test_angles_with_the_numbers_of_their_views(cutex, line):
    save_exchange(theta=None)
    lines = [line.format(number, angle) for number, angle in enumerate(DEGREES, 1)]
    Path("scan.ang").write_text("\r\n".join(["Proj\tAngle(deg)", *lines]))
    check(cutex, "scan.h5 --angles scan.ang")


@pytest.mark.parametrize("units", ["degree", "rad"])
def test_nxtomo_is_sorted_by_its_image_key(cutex, units):
    blank = np.zeros_like(DARKS)
    parts = [DARKS, FLATS - 50, COUNTS[:40], blank, FLATS + 50, COUNTS[40:], COUNTS[:2]]
    controls = np.repeat([2, 1, 0, 3, 1, 0, -1], [len(part) for part in parts])
    angles = np.zeros(len(controls))
    angles[controls == 0] = DEGREES if units == "degree" else np.radians(DEGREES)
    Path("frames").mkdir()
    with h5py.File("frames/camera.h5", "w") as file:
        file.create_dataset("data", data=np.concatenate(parts), chunks=(3, 6, 64), compression="gzip")
    with h5py.File("scan.nx", "w") as file:
        detector = file.create_group("entry0000/instrument/detector")
        detector["data"] = h5py.ExternalLink("frames/camera.h5", "data")
        detector["image_key"], detector["image_key_control"] = np.maximum(controls, 0), controls
        file.create_dataset("entry0000/sample/rotation_angle", data=angles).attrs["units"] = units
    check(cutex, "scan.nx")
    with h5py.File("scan.nx", "a") as file:
        file.copy("entry0000", "entry0001")
        del file["entry0001/instrument/detector/data"]
        file["entry0001/instrument/detector/data"] = np.concatenate(parts)[..., ::-1]
    cutex.refuses("reconstruct scan.nx", "2 scans", "--dataset")
    check(cutex, "scan.nx --dataset entry0000")
    check(cutex, "scan.nx --dataset entry0000/instrument/detector/data")
    os.remove("frames/camera.h5")
    cutex.refuses("reconstruct scan.nx --dataset entry0000", "frames/camera.h5")


def test_the_tooth_is_the_same_in_nexus(cutex, data):
    nexus, exchange = data / "formats/nexus/tooth.nx", data / "ct-parallel/tooth.h5"
    assert_array_equal(*(cutex.array("reconstruct {} --center 296", path) for path in (nexus, exchange)))


def test_a_scan_from_diamond_needs_no_flags(cutex, data):
    path = data / "formats/nexus/k11-18014.nxs"
    with h5py.File(path) as file:
        frames, keys = (file[f"entry/instrument/imaging/{name}"][:] for name in ("data", "image_key"))
        np.save("angles.npy", file["entry/imaging_sum/gts_theta_value"][:][keys == 0])
    for key, name in enumerate(["counts", "flats", "darks"]):
        np.save(name, frames[keys == key])
    expected = cutex.array("reconstruct counts.npy --flat flats.npy --dark darks.npy --angles angles.npy")
    assert_array_equal(cutex.array("reconstruct {}", path), expected)


@pytest.mark.parametrize("resolution", [[0.65], 0.65])
def test_the_voxel_size_reaches_every_output(cutex, resolution):
    save_exchange()
    with h5py.File("scan.h5", "a") as file:
        file["measurement/instrument/objective/resolution"] = resolution
    for name in ["a.tif", "a.h5", "a.nii", "slices/"]:
        cutex(f"reconstruct scan.h5 --voxel 2 -o {name}")
    for name in ["a.tif", "slices/slice_00001.tif"]:
        with tifffile.TiffFile(name) as file:
            assert_allclose([*file.pages[0].resolution, 1 / file.imagej_metadata["spacing"]], 1 / 1.3)
            assert file.imagej_metadata["unit"] == "um"
    with h5py.File("a.h5") as file:
        assert_allclose(file["exchange/data"].attrs["element_size_um"], [1.3] * 3)
    header = nibabel.load("a.nii").header
    assert_allclose(header.get_zooms(), 1.3)
    assert header.get_xyzt_units()[0] == "micron"


@pytest.mark.parametrize("kind", ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "f2", "f8"])
def test_counts_of_every_type_give_the_bits_of_their_floats(cutex, rng, kind):
    counts = rng.integers(-20 if kind[0] != "u" else 0, 120, (30, 5, 37)).astype(kind)
    np.save("flat.npy", np.full((5, 37), 125, kind))
    results = []
    for stored in [counts, counts.astype("f4")]:
        np.save("scan.npy", stored)
        results.append(cutex.array("reconstruct scan.npy --flat flat.npy --angles 0:180"))
    assert_array_equal(*results)


def test_a_pattern_of_hdf5_files_gives_their_frames(cutex):
    save_exchange()
    check(cutex, "sca*.h5")
    np.save("counts.npy", COUNTS)
    Path("scan2.h5").write_bytes(Path("scan.h5").read_bytes())
    for pattern in ["scan2*.h5", "scan*.h5"]:
        check(cutex, f"counts.npy --flat {pattern} --dark {pattern} --angles 0:180")
    assert "are not used" in cutex("reconstruct scan*.h5 --angles 0:360 -o a.npy")


def test_frames_that_would_be_taken_wrongly_are_refused(cutex):
    save_folder({"flat_1": FLATS[0], "flat_2": FLATS[0]})
    # This is what a shell makes of `--flat scan/flat_*.tif`.
    cutex.refuses(
        "reconstruct scan/view_0001.tif scan/view_0002.tif --flat scan/flat_1.tif scan/flat_2.tif", "quotes"
    )
    tifffile.imwrite("scan/flat_std.tif", DARKS[0])
    cutex.refuses("reconstruct scan --angles 0:180", "flat_std")
    save_exchange(data_dark=None)
    cutex.refuses("reconstruct scan.h5 --dark scan.h5", "no darks apart from the projections")


def test_other_datasets_beside_the_counts(cutex):
    save_exchange(normalized=ATTENUATION * CHORDS, data_dark=h5py.Empty("u2"))
    check(cutex, "scan.h5 --dataset exchange/normalized")
    with h5py.File("scan.h5", "a") as file:
        file["exchange/data"][:], file["exchange/data_white"][:] = COUNTS - DARK, FLAT - DARK
        file.move("exchange", "first/exchange")
    check(cutex, "scan.h5 --dataset first")


def test_darks_that_were_never_written_are_left_out(cutex):
    save_exchange(data_dark=np.concatenate([DARKS, 0 * DARKS]))
    assert "2 of the 4 darks" in check(cutex, "scan.h5")
