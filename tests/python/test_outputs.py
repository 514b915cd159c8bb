"""An output appears whole or not at all, and replaces nothing that would be missed."""

import os
import resource
import signal
import subprocess
import time
from pathlib import Path

import h5py
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal

ENDLESS = "reconstruct scan.npy --angles 0:180 --method sirt --iterations 10000000"


@pytest.fixture
def scan(cutex, rng):
    np.save("scan.npy", values := rng.random((200, 8, 200), dtype="f4"))
    return values


def wait_for_output(process):
    """Waits until the process has a file with no name, or a folder for its unfinished output."""
    descriptors = Path(f"/proc/{process.pid}/fd")
    while not list(Path().glob("*.incomplete-*")):
        assert process.poll() is None
        if any(
            os.path.realpath(link).endswith("(deleted)")
            for link in descriptors.iterdir()
            if int(link.name) > 2
        ):
            return
        time.sleep(0.01)


@pytest.mark.parametrize(
    ("kind", "output"),
    [
        (signal.SIGINT, "out.tif"),
        (signal.SIGTERM, "out.h5"),
        (signal.SIGTERM, "new/"),
        (signal.SIGKILL, "out.tif"),
    ],
)
def test_a_signal_leaves_no_partial_output(cutex, scan, kind, output):
    Path("out.tif").write_text("earlier")
    # A shell's background jobs ignore interrupts, and their children would too.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    process = subprocess.Popen(["nohup", *cutex.command(f"{ENDLESS} -o {output}")], stdout=subprocess.DEVNULL)
    wait_for_output(process)
    is_named = bool(list(Path().glob("*.incomplete-*")))
    process.send_signal(signal.SIGHUP)
    process.send_signal(kind)
    assert process.wait(30) == -kind
    if is_named and kind == signal.SIGKILL:
        pytest.skip("this file system has no files without a name")
    assert sorted(os.listdir()) == ["out.tif", "scan.npy"] and Path("out.tif").read_text() == "earlier"


@pytest.mark.parametrize("output", ["a.npy", "a.nii.gz", "a.h5", "slices/"])
def test_a_limit_on_the_size_of_files_is_an_error(cutex, scan, output):
    done = subprocess.run(
        cutex.command(f"warp scan.npy --zoom 1 --order 0 -o {output}"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000)),
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 1 and "too large" in done.stderr
    assert os.listdir() == ["scan.npy"]


@pytest.mark.parametrize(
    ("line", "status"), [("warp scan.npy --rotate 3", 0), ("warp gone.npy --rotate 3", 1)]
)
def test_messages_that_nobody_reads_do_no_harm(cutex, scan, line, status):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(cutex.command(f"{line} -o a.png"), stdout=writer, stderr=writer, check=False)
    os.close(writer)
    assert (done.returncode, Path("a.png").exists()) == (status, status == 0)


def test_a_member_of_an_input_folder_is_not_replaced(cutex):
    for folder, level in [("views", 50), ("flats", 100)]:
        Path(folder).mkdir()
        for index in range(8):
            tifffile.imwrite(f"{folder}/p{index}.tif", np.full((6, 16), level, "u2"))
    before = {path: path.read_bytes() for path in Path().glob("*/*")}
    reconstruct = "reconstruct views --flat flats --angles 0:180"
    for line in [
        reconstruct,
        "warp views --zoom 1",
        "warp views/p*.tif --zoom 1",
        "project views --angles 0:180",
    ]:
        for output in ["views/p3.tif", "views/", "flats/../views"] + ["flats/p3.tif"] * (line == reconstruct):
            assert "input" in cutex(f"{line} -o {output}", status=1)
    assert {path: path.read_bytes() for path in Path().glob("*/*")} == before


def test_only_a_writable_regular_file_is_replaced(cutex, scan):
    Path("kept.npy").write_text("earlier")
    Path("kept.npy").chmod(0o444)
    os.mkfifo("pipe.npy")
    assert "read-only" in cutex("warp scan.npy --zoom 1 -o kept.npy", status=1)
    assert "FIFO" in cutex("warp scan.npy --zoom 1 -o pipe.npy", status=1)
    assert Path("kept.npy").read_text() == "earlier" and Path("pipe.npy").is_fifo()


def test_a_folder_of_slices_is_filled_by_several_jobs(cutex, scan):
    line = "reconstruct scan.npy --angles 0:180 --size 32"
    for slices in ["5:", ":5"]:
        cutex(f"{line} --slices {slices} -o slices/")
    assert sorted(os.listdir("slices")) == [f"slice_{index:05}.tif" for index in range(8)]
    assert_array_equal(tifffile.imread(sorted(Path("slices").iterdir())), cutex.array(line))
    assert "would be mixed" in cutex("reconstruct scan.npy --angles 0:180 --slices :5 -o slices", status=1)
    # A shorter stack would leave the last planes of the earlier one behind.
    assert "would be mixed" in cutex("phantom --size 4 -o slices", status=1)


@pytest.mark.parametrize("output", ["a.h5", "slices/"])
def test_outputs_that_are_written_in_small_parts(cutex, rng, output):
    np.save("volume.npy", rng.random((40, 40, 40), dtype="f4"))
    line = "project volume.npy --angles 0:180 --views 30 --memory 300K"
    cutex(f"{line} -o {output}")
    assert_array_equal(cutex.read(output), cutex.array(line))


def test_projections_in_hdf5_bring_their_angles(cutex):
    cutex("phantom --size 16 -o head.h5")
    for name in ["scan.h5", "scan.npy"]:
        cutex(f"project head.h5 --angles 10:190 --views 20 -o {name}")
    with h5py.File("scan.h5") as file:
        assert_array_equal(file["exchange/data"], np.load("scan.npy"))
        assert_array_equal(file["exchange/theta"], np.arange(10, 190, 9))
    assert_array_equal(
        cutex.array("reconstruct scan.h5"), cutex.array("reconstruct scan.npy --angles 10:190")
    )
