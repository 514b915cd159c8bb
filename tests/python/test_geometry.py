"""The axis, the extent of the volume, and scans that lack rays or repeat them."""

import os
import re
import resource
import subprocess

import h5py
import nibabel
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.transform import Rotation
from simulated import cone_scan, cone_vectors, distance, grains, radii, sinogram


def fan(source):
    return f"--beam fan --source-distance {source} --detector-distance 0" if source else ""


def found_center(cutex, flags):
    return float(
        re.search(r"column ([\d.]+)", cutex(f"reconstruct scan.npy --center auto --size 8 {flags} -o o.npy"))[
            1
        ]
    )


@pytest.mark.parametrize(
    ("stop", "source", "center"),
    [
        (180, 0, 268.3),
        (179, 0, 231.6),
        (360, 0, 60.7),
        (360, 700, 270.3),
        (-360, 500, 441.2),
        (230, 700, 249.6),
    ],
)
@pytest.mark.parametrize("fault", ["none", "slope", "waves", "stripes"])
def test_the_axis_is_found(cutex, rng, stop, source, center, fault):
    degrees, u = np.linspace(0, stop, 301), np.linspace(-1, 1, 512)
    scan = 0.3 * sinogram(grains(170), degrees, 512, center, source) + rng.normal(0, 0.002, (301, 512))
    stripes = rng.normal(0, 0.004, 512) + 0.1 * (rng.random(512) < 0.03) + 0.05 * (abs(u - 0.2) < 0.02)
    np.save(
        "scan.npy",
        scan + {"none": 0, "slope": 0.03 * u, "waves": 0.02 * np.sin(5 * u + 1), "stripes": stripes}[fault],
    )
    assert abs(found_center(cutex, f"--angles 0:{stop} --endpoint {fan(source)}") - center) < 0.3


@pytest.mark.parametrize("beam", [0, 3], ids=["parallel", "fan"])
@pytest.mark.parametrize(("waves", "bound"), [(0, 0.1), (0.15, 1)], ids=["clean", "uneven"])
def test_the_axis_of_small_scans(cutex, rng, beam, waves, bound):
    """A centred disc's edges look like stripes, and a background's crests are their own mirror images."""
    for seed in range(25):
        columns, views = rng.choice([48, 64, 128]), rng.choice([60, 180])
        center, stop = columns * rng.uniform(0.42, 0.58), 360 if beam or seed % 2 else 180
        scan = sinogram(
            grains(0.35 * columns, seed), np.arange(views) * stop / views, columns, center, beam * columns
        )
        np.save("scan.npy", scan + waves * np.sin(np.linspace(-4, 6, columns)))
        assert abs(found_center(cutex, f"--angles 0:{stop} {fan(beam * columns)}") - center) < bound


def test_a_shifted_and_rolled_cone_beam(cutex):
    balls = [(0, 0, 0, 22, 0.02), (8, -5, 1, 5, 0.03), (-9, 6, -2, 4, 0.05), (3, 9, 12, 5, 0.02)]
    vectors, roll = cone_vectors(np.arange(120) * 3, 200, 100, 1.5), np.radians(2)
    across, down = vectors[:, 6:9].copy(), vectors[:, 9:].copy()
    vectors[:, 6:9], vectors[:, 9:] = (
        np.cos(roll) * across + np.sin(roll) * down,
        np.cos(roll) * down - np.sin(roll) * across,
    )
    vectors[:, 3:6] += (31.5 - 34.2) * vectors[:, 6:9] + (31.5 - 27) * vectors[:, 9:]
    np.save("scan.npy", cone_scan(balls, vectors, 64, 64))
    np.save("vectors.npy", vectors)
    flags = "--beam cone --source-distance 200 --detector-distance 100 --pixel 1.5 --angles 0:360 --center-row 27 --roll 2"
    assert abs(found_center(cutex, flags) - 34.2) < 0.2
    by_vectors = cutex.array("reconstruct scan.npy --beam cone --vectors vectors.npy --exact")
    assert distance(cutex.array(f"reconstruct scan.npy {flags} --center 34.2 --exact"), by_vectors) < 1e-4
    cutex.refuses(f"reconstruct scan.npy --angles 0:360 {fan(99)} --roll 1", "--roll", status=2)


def test_a_sweep_has_a_slice_for_each_center(cutex, rng):
    np.save("scan.npy", rng.random((20, 7, 24)))
    for flags, index in [("--rings", 3), ("--slices 1:2 --method cgls", 1)]:
        line = f"reconstruct scan.npy --angles 0:180 {flags}"
        sweep = cutex.array(f"{line} --center 10:11.2:0.4")
        each = [
            cutex.array(f"{line} --center {center}")[index if index == 3 else 0]
            for center in (10, 10.4, 10.8)
        ]
        assert_array_equal(sweep, each)
    cutex.refuses("reconstruct scan.npy --angles 0:180 --center 20:30:1", "off the detector")
    cutex.refuses("reconstruct scan.npy --angles 0:180 --center 9:8:1", "A:B:STEP", status=2)


@pytest.mark.parametrize("center", [20.3, 6.8, 1002.85, 50.1])
@pytest.mark.parametrize("flags", ["", "--method fourier", fan(5000)])
def test_an_axis_near_the_edge_leaves_a_flat_disc(cutex, center, flags):
    np.save("scan.npy", sinogram([(0, 0, 870, 1e-3)], np.arange(360), 1024, center, 5000 * ("fan" in flags)))
    assert "note" not in cutex(
        f"reconstruct scan.npy --angles 0:360 --center {center} --size 64 {flags} -o o.npy"
    )
    # A fan's opposite views sample different rays, which shows where only a few columns overlap.
    assert_allclose(np.load("o.npy"), 1e-3, rtol=0.04 if "fan" in flags and center < 10 else 0.01)


@pytest.mark.parametrize("source", [0, 150])
@pytest.mark.parametrize("lost", [8, 11, 25])
def test_an_offset_turn_bridges_a_gap(cutex, source, lost):
    np.save("angles.npy", degrees := np.delete(np.arange(360.0), np.arange(100, 100 + lost)))
    np.save("scan.npy", sinogram([(0, 0, 40, 1)], degrees, 64, 10, source))
    said = cutex(f"reconstruct scan.npy --angles angles.npy --center 10 --size 108 {fan(source)} -o o.npy")
    assert ("of the 360.0 degrees" in said) == (lost > 8)
    assert abs(np.load("o.npy")[radii(108) < 30] - 1).mean() < (0.08 if source and lost > 20 else 0.03)


@pytest.mark.parametrize(
    ("stop", "source", "is_short"),
    [(6 * np.pi, 0, True), (150, 0, True), (180, 0, False), (180, 100, True), (235, 100, False)],
)
def test_a_short_arc_gets_a_note(cutex, stop, source, is_short):
    np.save("angles.npy", degrees := np.arange(200) * stop / 200)
    np.save("scan.npy", sinogram(grains(30), degrees, 96, source=source))
    assert (
        "degrees that this method needs"
        in cutex(f"reconstruct scan.npy --angles angles.npy {fan(source)} -o o.npy")
    ) == is_short


@pytest.mark.parametrize(("stop", "source"), [(360, 0), (180, 0), (360, 400)])
@pytest.mark.parametrize("noise", [0, 0.002])
def test_a_repeated_last_view_gets_a_note(cutex, rng, stop, source, noise):
    for endpoint in (False, True):
        np.save("angles.npy", degrees := np.linspace(0, stop, 91, endpoint=endpoint))
        np.save(
            "scan.npy", sinogram(grains(90), degrees, 200, source=source) + rng.normal(0, noise, (91, 200))
        )
        line = f"reconstruct scan.npy {fan(source)} --angles"
        assert ("--endpoint" in cutex(f"{line} 0:{stop} -o o.npy")) == endpoint
    assert "note" not in cutex(f"{line} 0:{stop} --endpoint -o o.npy")
    assert_allclose(np.load("o.npy"), cutex.array(f"{line} angles.npy"), atol=1e-7)


def world_positions(image):
    return np.moveaxis(
        nibabel.affines.apply_affine(image.affine, np.moveaxis(np.indices(image.shape), 0, -1)), -1, 0
    )


@pytest.mark.parametrize(
    ("rise", "heights", "method"),
    [
        (np.linspace(-26, 26, 144), (-16, 0, 16), "cgls --iterations 10"),
        (np.linspace(40, 80, 144), (50, 70), "sirt --exact"),
        (37, (37,), "fbp"),
    ],
)
def test_the_volume_covers_what_the_scan_sees(cutex, rise, heights, method):
    vectors = cone_vectors(np.arange(144) * 10, 100, 100, 2)
    vectors[:, [2, 5]] += np.reshape(rise, (-1, 1))
    np.save("vectors.npy", vectors)
    np.save("scan.npy", cone_scan([(0, 0, z, 5, 0.02) for z in heights], vectors, 12, 20))
    assert "--height" in cutex(
        f"reconstruct scan.npy --beam cone --vectors vectors.npy --method {method} -o o.nii"
    )
    values, (x, y, z) = nibabel.load("o.nii").get_fdata(), world_positions(nibabel.load("o.nii"))
    for height in heights:
        assert (
            abs(values[x**2 + y**2 + (z - height) ** 2 < 49].sum() / (0.02 * 4 / 3 * np.pi * 125) - 1) < 0.1
        )


@pytest.mark.parametrize(
    "beam", ["--method fourier", "", "--beam cone --source-distance 90 --detector-distance 30"]
)
def test_an_offset_volume_is_a_part_of_the_whole(cutex, beam):
    np.save("head.npy", cutex.array("phantom --size 32"))
    flags = "--angles 0:360 --voxel 1 --exact"
    cutex(f"project head.npy {flags} {beam if 'cone' in beam else ''} --detector 32,50 -o scan.npy")
    whole = cutex.array(f"reconstruct scan.npy {flags} {beam} --size 32 --height 32")
    part = cutex.array(f"reconstruct scan.npy {flags} {beam} --size 12 --height 6 --offset 7,-4,3")
    assert distance(part, whole[16:22, 6:18, 17:29]) < (0.05 if "fourier" in beam else 1e-4)
    assert "no ray" in cutex(f"reconstruct scan.npy {flags} {beam} --size 12 --offset 0,0,500 -o o.npy")


@pytest.mark.parametrize(
    "method", ["sirt --iterations 50", "cgls --iterations 10", "sirt --iterations 50 --height 12"]
)
def test_a_long_object_does_not_spoil_the_end_slices(cutex, method):
    v, u = 2 * np.indices((32, 32)) - 31
    level = np.hypot(u, 200)
    view = 0.04 * np.clip(144 - (100 * u / level) ** 2, 0, None) ** 0.5 * np.hypot(level, v) / level
    np.save("scan.npy", np.tile(view, (60, 1, 1)))
    cone = "--beam cone --source-distance 100 --detector-distance 100 --pixel 2 --angles 0:360 --exact"
    means = cutex.array(f"reconstruct scan.npy {cone} --method {method}")[:, radii(32) < 9].mean(1)
    assert_allclose(means if "height" in method else means[2:-2], 0.02, rtol=0.05)


@pytest.mark.parametrize("limit", [resource.RLIMIT_AS, resource.RLIMIT_DATA])
def test_a_job_fits_itself_to_an_rlimit(cutex, limit):
    if cutex.device != "cpu":
        pytest.skip("a GPU's driver needs more address space")
    np.save("scan.npy", np.ones((4, 512, 512), "f4"))
    done = subprocess.run(
        cutex.command("reconstruct scan.npy --angles 0:180 --slices 0:500 -o o.npy"),
        preexec_fn=lambda: resource.setrlimit(limit, (480 << 20, 480 << 20)),
        env={**os.environ, "RAYON_NUM_THREADS": "2"},
        capture_output=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    assert np.load("o.npy", mmap_mode="r").shape == (500, 512, 512)


def test_half_weights_on_measured_scans(cutex, data):
    scan = np.load(data / "ct-rings/dendrite_sino.npy")[:, 400:656].reshape(360, 1, 256)
    np.save("scan.npy", np.concatenate([np.roll(scan, 3 * row, 0) for row in range(16)], 1)[::4])
    for flags in ["", "--beam cone --source-distance 900 --detector-distance 0"]:
        line = f"reconstruct scan.npy --angles 0:360 --size 96 --pad edge {flags}"
        assert "half weights" in cutex(f"{line} --half -o half.npy")
        assert 0 < distance(np.load("half.npy"), cutex.array(f"{line} --exact")) < 2e-3
    cutex.refuses("reconstruct scan.npy --angles 0:360 --half --exact", "--exact", status=2)


def long_cylinder(rows):
    """Its attenuation is 1 in every slice."""
    np.save("scan.npy", sinogram([(0, 0, 10, 1)], np.arange(45) * 4, 32)[:, None].repeat(rows, 1))


@pytest.mark.parametrize("method", ["fbp", "sirt", "cgls"])
@pytest.mark.parametrize(
    "flags",
    [
        "--height 7",
        "--height 1",
        "--height 8 --offset 0,0,0.25",
        "--height 4 --bin 2 --offset 0,0,3",
        "--height 4 --voxel 2 --size 16",
        "--center-row 24",
        "--center-row 23.3 --height 5",
        "--center-row 10.25",
    ],
)
def test_slices_between_the_rows_have_the_objects_value(cutex, method, flags):
    long_cylinder(48)
    volume = cutex.array(f"reconstruct scan.npy --angles 0:180 --method {method} {flags}")
    width = volume.shape[-1]
    assert_allclose(volume[:, radii(width) < width / 5].mean(1), 1, atol=0.04)


def test_a_volume_that_the_scan_does_not_see_gets_a_note(cutex):
    long_cylinder(1)
    line = "reconstruct scan.npy --angles 0:180 -o o.npy"
    assert "no ray crosses" in cutex(f"{line} --offset 0,0,1")
    assert "outside the field of view" in cutex(f"{line} --pixel 1e-6 --offset 3,0,0")
    assert "note" not in cutex(f"{line} --pixel 1e-6 --offset 3e-6,0,0")


@pytest.mark.parametrize("pixel", ["0.65", "0.65e-6", "0.00065", "650"])
def test_the_files_pixel_size_may_be_given_in_any_metric_unit(cutex, pixel):
    with h5py.File("scan.h5", "w") as file:
        file.create_dataset("data", data=np.zeros((8, 2, 8), "f4")).attrs["element_size_um"] = [0.65] * 3
    cutex(f"reconstruct scan.h5 --dataset data --angles 0:180 --pixel {pixel} -o o.nii")
    header = nibabel.load("o.nii").header
    assert_allclose(header.get_zooms(), 0.65, rtol=1e-6)
    assert header.get_xyzt_units()[0] == "micron"


@pytest.mark.parametrize("tilt", [0, 5, 30])
def test_fdk_of_laminography_gets_a_note(cutex, tilt):
    first = cone_vectors(np.zeros(1), 100, 50, 1.5).reshape(4, 3)
    turns = [Rotation.from_euler("xz", [tilt, angle], degrees=True) for angle in range(0, 360, 10)]
    np.save("vectors.npy", vectors := np.array([turn.apply(first).ravel() for turn in turns]))
    np.save("scan.npy", cone_scan([(0, 0, 0, 5, 1)], vectors, 16, 20))
    line = "reconstruct scan.npy --beam cone --vectors vectors.npy -o o.npy"
    assert ("30 degrees from the plane" in cutex(line)) == (tilt == 30)
    assert "from the plane" not in cutex(f"{line} --method cgls --iterations 1")


def test_phase_retrieval_refuses_oblong_pixels(cutex):
    np.save("vectors.npy", cone_vectors(np.arange(0, 360, 10), 1, 0, 1e-6) * ([1] * 9 + [2] * 3))
    np.save("scan.npy", np.zeros((36, 8, 20)))
    flags = "--paganin 100 --energy 20 --propagation 0.05"
    cutex.refuses(f"reconstruct scan.npy --beam cone --vectors vectors.npy {flags}", "square pixels")
