"""`cutex phantom`, `project` and `reconstruct`, on measured scans and against scikit-image."""

import os
import re
import subprocess
from pathlib import Path

import h5py
import nibabel
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy.ndimage import gaussian_filter
from simulated import distance
from skimage.transform import iradon

CONE = "--beam cone --source-distance 300 --detector-distance 100"


def test_the_tooth(cutex, data):
    path = data / "ct-parallel/tooth.h5"
    summary = cutex("reconstruct {} --center auto -o tooth.tif", path)
    center = float(re.search(r"axis at column ([\d.]+)", summary)[1])
    assert abs(center - 296) < 0.5
    assert_array_equal(tifffile.imread("tooth.tif"), cutex.array(f"reconstruct {{}} --center {center}", path))

    with h5py.File(path) as file:
        counts, flat, dark, theta = (
            file[f"exchange/{name}"][:] for name in ("data", "data_white", "data_dark", "theta")
        )
    integrals = -np.log((counts - dark.mean(0)) / (flat.mean(0) - dark.mean(0)))
    ours = cutex.array("reconstruct {} --center 296 --size 401", path)
    for row in (0, 1):
        # scikit-image has the axis in the middle, and y upwards.
        theirs = iradon(integrals[:, row, :593].T, theta, output_size=401, circle=False)
        assert distance(ours[row], theirs[::-1]) < 0.005


def test_the_measured_fan_beam_scan(cutex, data):
    folder = data / "ct-fan"
    np.save("mask.npy", (np.array(Image.open(folder / "ta_category7.png").convert("L"))[::-1] > 127) * 0.0345)
    geometry = "--beam fan --angles {} --source-distance 410.66 --detector-distance 143.08 --pixel 0.2"
    ours = cutex.array(f"project mask.npy {geometry} --detector 560", folder / "htc_ta_angles_deg.npy")
    assert distance(ours, np.load(folder / "htc_ta_sino.npy")) < 0.05


@pytest.mark.parametrize("name", ["ramp", "shepp-logan", "cosine", "hann"])
def test_filters_are_scikit_images(cutex, name):
    np.save("slice.npy", cutex.array("phantom --size 101")[50])
    np.save("scan.npy", scan := cutex.array("project slice.npy --angles 0:180 --views 150 --detector 145"))
    theirs = iradon(scan.T, np.arange(150) * 1.2, output_size=101, filter_name=name, circle=False)
    assert (
        distance(cutex.array(f"reconstruct scan.npy --angles 0:180 --size 101 --filter {name}"), theirs[::-1])
        < 0.005
    )


def test_gridding_gives_what_fbp_does_on_the_tooth(cutex, data):
    flags, path = "reconstruct {} --center 296 --filter hann", data / "ct-parallel/tooth.h5"
    results = [cutex.array(f"{flags} --method {method}", path) for method in ("fourier", "fbp")]
    # They differ in the finest detail, where FBP's interpolation aliases the noise and the streaks of 181 views.
    assert distance(*results) < 0.02
    assert distance(*(gaussian_filter(result, (0, 2, 2)) for result in results)) < 0.002


@pytest.mark.parametrize("geometry", ["", CONE.replace("cone", "fan"), CONE])
def test_every_method_gives_the_phantom_back(cutex, geometry):
    np.save("head.npy", head := cutex.array("phantom --size 32"))
    geometry += " --angles 0:360 --pixel 0.5 --exact"
    cutex(
        f"project head.npy {geometry} --views 60 --detector {32 if 'fan' in geometry or not geometry else 36},40 -o scan.tif"
    )
    # The skull is one voxel thick, so most of the error is its blur.
    for method, bound in [("fbp", 0.45), ("cgls", 0.35), ("sirt --non-negative --iterations 60", 0.4)]:
        flags = f"reconstruct scan.tif {geometry} --size 32 --method {method}"
        volume = cutex.array(flags)
        extra = (len(volume) - 32) // 2
        assert distance(volume[extra : extra + 32], head) < bound
        if method != "cgls":
            assert_allclose(cutex.array(f"{flags} --slices 10:13"), volume[10:13], atol=1e-5)
    assert volume.min() == 0


def test_counts_read_the_same_from_every_format(cutex, rng):
    cutex("phantom --size 24 -o head.npy")
    angles = np.sort(rng.uniform(0, 180, 40))
    np.savetxt("angles.csv", angles, header="angle [deg]", comments="", newline="\r\n")
    scan = cutex.array("project head.npy --angles angles.csv --pixel 0.1")
    flats, darks = (
        rng.integers(50000, 60000, (4, 24, 24), dtype="u2"),
        rng.integers(90, 110, (3, 24, 24), dtype="u2"),
    )
    counts = np.round(darks.mean(0) + (flats.mean(0) - darks.mean(0)) * np.exp(-scan)).astype("u2")
    for name, array in {"scan": scan, "counts": counts, "flats": flats, "darks": darks}.items():
        np.save(name, array)
    Path("folder").mkdir()
    for view, frame in enumerate(counts):
        tifffile.imwrite(f"folder/view{view}.tif", frame, compression="zlib")
    tifffile.imwrite("flats.tif", flats, photometric="minisblack")
    for name, version, layout in [
        ("old", "earliest", {}),
        ("new", "latest", {"chunks": (3, 5, 24), "compression": "gzip", "shuffle": True}),
    ]:
        with h5py.File(f"{name}.h5", "w", libver=version) as file:
            for key, array in {"data": counts, "data_white": flats, "data_dark": darks}.items():
                file.create_dataset(
                    f"exchange/{key}", data=array.astype(">u2" if name == "old" else "u2"), **layout
                )
            file.create_dataset("exchange/theta", data=np.radians(angles)).attrs["units"] = "rad"

    expected = cutex.array(
        "reconstruct counts.npy --flat flats.npy --dark darks.npy --angles angles.csv --pixel 0.1"
    )
    assert distance(expected, cutex.array("reconstruct scan.npy --angles angles.csv --pixel 0.1")) < 1e-3
    for source in ["folder --flat flats.tif --dark darks.npy --angles angles.csv", "old.h5", "new.h5"]:
        assert_allclose(cutex.array(f"reconstruct {source} --pixel 0.1 --memory 60k"), expected, atol=1e-5)
    cutex("reconstruct new.h5 --pixel 0.1 --slices 20:99 -o part.nii")
    assert_allclose(
        nibabel.load("part.nii").affine[:3].T, [*np.eye(3) * 0.1, [-1.15, -1.15, 0.85]], atol=1e-6
    )


def test_hdf5_files_as_beamlines_leave_them(cutex, rng):
    counts, theta = rng.integers(1, 4, (20, 2, 64)).astype("f4"), np.arange(20) * 9.0
    flats = np.full((2, 2, 64), 5, "f4")
    np.save("counts.npy", counts)
    np.save("scan.npy", -np.log(counts / 5))
    expected = cutex.array("reconstruct scan.npy --angles 0:180")

    def save(name="a.h5", compression=None, **datasets):
        with h5py.File(name, "w") as file:
            for key, array in datasets.items():
                file.create_dataset(f"exchange/{key}", data=array, compression=compression)

    def check(line):
        message = cutex(f"reconstruct {line} -o a.npy")
        assert_allclose(np.load("a.npy"), expected, atol=1e-6)
        return message

    save(data=np.load("scan.npy"), theta=theta)
    check("a.h5")
    save(data=counts, data_white=flats * [[[1]], [[0]]], theta=theta, compression="lzf")
    assert "1 of the 2 flats" in check("a.h5")
    check("counts.npy --flat a.h5 --angles 0:180")
    save(data=counts, compression="gzip")
    save("b.h5", data_white=flats)
    with h5py.File("b.h5", "a") as file:
        file["exchange/data"] = h5py.ExternalLink("a.h5", "exchange/data")
    check("b.h5 --angles 0:180")
    cutex.refuses("reconstruct b.h5", "--angles", status=2)
    save(data=counts, theta=theta * 0)
    cutex.refuses("reconstruct a.h5", "all 20 angles are 0")
    counts[15:] = 0
    save(data=counts, data_white=flats, theta=theta)
    assert "view 15 has only zeros" in cutex("reconstruct a.h5 -o a.npy")


def test_solvers_and_scans_about_another_axis_keep_their_budget(cutex, rng):
    np.save("small.npy", rng.random((8, 8, 8), dtype="f4"))
    idle = cutex.peak_memory("project small.npy --angles 0:180 -o a.npy")
    np.save("scan.npy", rng.random((1000, 9, 1024), dtype="f4"))
    flags = "--angles 0:180 --size 8 --method sirt --iterations 1 --memory 20M"
    assert cutex.peak_memory(f"reconstruct scan.npy {flags} -o a.npy") - idle < 1.2 * 20e6
    np.save("flat.npy", rng.random((16, 256, 256), dtype="f4"))
    sin, cos, zero = np.sin(t := np.linspace(0, np.pi, 300)), np.cos(t), np.zeros(300)
    np.save(
        "v.npy", np.column_stack([zero, cos, sin, zero, zero, zero, zero + 1, zero, zero, zero, -sin, cos])
    )
    flags = "--beam parallel --vectors v.npy --detector 4,2048 --memory 10M --exact"
    assert cutex.peak_memory(f"project flat.npy {flags} -o a.npy") - idle < 1.2 * 10e6


def test_vectors_are_the_circle_written_out(cutex):
    cutex("phantom --size 20 -o head.npy")
    sin, cos, zero = np.sin(t := np.radians(np.arange(0, 360, 12))), np.cos(t), np.zeros(30)
    vectors = [300 * sin, -300 * cos, zero, -100 * sin, 100 * cos, zero, cos, sin, zero, zero, zero, zero + 1]
    np.savetxt("v.txt", np.column_stack(vectors))
    np.save("scan.npy", scan := cutex.array(f"project head.npy {CONE} --angles 0:360 --views 30 --exact"))
    assert distance(cutex.array("project head.npy --beam cone --vectors v.txt --exact"), scan) < 1e-5
    volumes = [
        cutex.array(f"reconstruct scan.npy {flags} --exact")
        for flags in ("--beam cone --vectors v.txt", f"{CONE} --angles 0:360")
    ]
    assert distance(*volumes) < 1e-5


@pytest.mark.parametrize("job", ["project head.npy --views 6", "reconstruct scan.npy"])
@pytest.mark.parametrize("geometry", ["", CONE.replace("300", "1500") + " --exact"])
def test_a_tenth_of_the_memory(cutex, rng, job, geometry):
    peaks = []
    for side in (8, 320):
        np.save("head.npy", rng.random((side, side, side), dtype="f4"))
        np.save("scan.npy", rng.random((6, side, side), dtype="f4"))
        peaks.append(cutex.peak_memory(f"{job} {geometry} --angles 0:360 --memory 14M -o slabs.npy"))
    assert peaks[1] - peaks[0] < 1.2 * 14e6
    assert distance(np.load("slabs.npy"), cutex.array(f"{job} {geometry} --angles 0:360")) < 1e-6


def test_a_terminal_gets_a_progress_bar(cutex, rng):
    np.save("scan.npy", rng.random((20, 2, 20), dtype="f4"))
    ours, theirs = os.openpty()
    command = cutex.command("reconstruct scan.npy --angles 0:180 -o a.npy")
    subprocess.run(command, stderr=theirs, env={**os.environ, "TERM": "xterm"}, check=True)
    os.close(theirs)
    assert b"to go" in os.read(ours, 4096)


def test_mistakes_name_their_cause(cutex):
    np.save("scan.npy", scan := np.ones((30, 4, 16), "f4"))
    np.save("flat.npy", scan[0, :, 1:])
    np.savetxt("radians.txt", np.linspace(0, np.pi, 30))
    np.savetxt("few.txt", np.arange(29) * 6)
    scan[7, 2, 5] = np.inf
    np.save("inf.npy", scan)
    with h5py.File("other.h5", "w") as file:
        file["entry/data"] = scan
    for line, status, *parts in [
        ("scan.npy", 2, "--angles"),
        ("scan.npy --angles few.txt", 1, "29 angles", "has 30"),
        ("scan.npy --angles 0:180 --views 31", 1, "31 angles", "has 30"),
        ("scan.npy --angles radians.txt", 1, "radians"),
        ("scan.npy --angles 0:6.283", 1, "radians"),
        ("scan.npy --angles 0:", 2, "START:STOP"),
        ("scan.npy --angles 0:180 --flat flat.npy", 1, "4 x 15", "4 x 16"),
        ("scan.npy --angles 0:180 --dark flat.npy", 2, "--flat"),
        ("scan.npy --angles 0:180 --center 40", 1, "column 40", "0 to 15"),
        ("scan.npy --angles 0:90 --center auto", 1, "half a turn"),
        ("scan.npy --angles 0:360 --beam cone", 2, "--source-distance"),
        ("scan.npy --angles 0:360 --source-distance 9", 2, "--beam"),
        (
            "scan.npy --angles 0:360 --beam cone --source-distance 5 --detector-distance 0",
            1,
            "source is not clear",
        ),
        (f"scan.npy --angles 0:360 {CONE} --center auto", 1, "cannot find the axis"),
        ("scan.npy --beam cone --vectors few.txt", 1, "29 x 1", "12 numbers"),
        ("scan.npy --vectors few.txt", 2, "--beam"),
        ("scan.npy --angles 180", 2, "START:STOP"),
        ("scan.npy --angles 0:180:3", 2, "--views"),
        ("scan.npy --angles 0:180 --slices 4:9", 1, "0 to 3"),
        ("scan.npy --angles 0:180 --memory 100", 1, "100 bytes", "needs about"),
        ("scan.npy --angles 0:180 --memory 100 --method cgls", 1, "needs about"),
        ("scan.npy --angles 0:180 --size 40000", 1, "32768"),
        ("scan.npy --angles 0:180 --iterations 5", 2, "sirt"),
        ("inf.npy --angles 0:180", 1, "inf at [7, 2, 5]"),
        ("other.h5", 1, "/exchange/data"),
    ]:
        cutex.refuses(f"reconstruct {line}", *parts, status=status)
