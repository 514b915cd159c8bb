"""HDF5 datasets, against h5py."""

import os
from pathlib import Path

import h5py
import hdf5plugin
import numpy as np
import pytest
import random_hdf5
from numpy.testing import assert_array_equal

VOLUME = np.arange(1, 481, dtype="u2").reshape(6, 8, 10)
SEEDS = int(os.environ.get("CUTEX_SEEDS", "150"))


def save(name, data=VOLUME, libver=None, **options):
    with h5py.File(name, "w", libver=libver) as file:
        file.create_dataset("exchange/data", data=data, **options)


def test_random_files_read_as_in_h5py(cutex):
    for seed in range(SEEDS):
        description = random_hdf5.write(Path("a.h5"), seed)
        with h5py.File("a.h5") as file:
            theirs = file["exchange/data"][:]
        native = theirs.astype(theirs.dtype.newbyteorder("="))
        assert_array_equal(cutex.read("a.h5"), native, f"seed {seed}: {description}", strict=True)


@pytest.mark.parametrize(
    "maxshape", [(6, 16, 10), (6, 8, 25), (None, 16, 10), (6, None, 20), (None, None, 10)]
)
@pytest.mark.parametrize("compression", [None, "gzip"])
def test_a_dataset_that_may_grow_along_a_later_axis(cutex, maxshape, compression):
    save("a.h5", libver="latest", maxshape=maxshape, chunks=(1, 4, 5), compression=compression)
    assert_array_equal(cutex.read("a.h5"), VOLUME)


@pytest.mark.parametrize("base", ["STD_U16LE", "STD_I16BE"])
@pytest.mark.parametrize("compressed", [False, True])
def test_integers_with_an_offset_and_a_precision(cutex, base, compressed):
    datatype = getattr(h5py.h5t, base).copy()
    datatype.set_precision(12)
    datatype.set_offset(3)
    values = VOLUME.astype("i4") - (200 if "_I" in base else 0)
    with h5py.File("a.h5", "w") as file:
        creation = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
        if compressed:
            creation.set_chunk((2, 8, 10))
            creation.set_deflate(1)
        group, space = file.create_group("exchange"), h5py.h5s.create_simple(VOLUME.shape)
        h5py.Dataset(h5py.h5d.create(group.id, b"data", datatype, space, creation))[:] = values
    assert_array_equal(cutex.read("a.h5"), values)


@pytest.mark.parametrize(
    "options", [{"scaleoffset": 0}, {"compression": "szip"}, hdf5plugin.Blosc(cname="snappy")]
)
def test_rare_filters_are_read(cutex, options):
    save("a.h5", chunks=(2, 8, 10), **options)
    assert_array_equal(cutex.read("a.h5"), VOLUME)


def test_what_cannot_be_read_is_refused_by_name(cutex):
    save("a.h5", **hdf5plugin.BZip2())
    cutex.refuses("warp a.h5 --zoom 1", "filter 307", "bzip2")
    save("a.h5", VOLUME.astype("c8"))
    cutex.refuses("warp a.h5 --zoom 1", "neither integers nor")


def test_links_lead_anywhere(cutex):
    Path("raw/day 1").mkdir(parents=True)
    save("raw/day 1/frames.h5", compression="lzf")
    for target in ["raw/day 1/frames.h5", os.path.abspath("raw/day 1/frames.h5")]:
        with h5py.File("a.h5", "w") as file:
            file["detector"] = h5py.ExternalLink(target, "/exchange")
            file["exchange/data"] = h5py.SoftLink("/detector/data")
        assert_array_equal(cutex.read("a.h5"), VOLUME)
    assert "is an input" in cutex("warp a.h5 --zoom 1 -o {}", "raw/day 1/frames.h5", status=1)


def test_a_virtual_dataset_needs_its_sources(cutex):
    layout = h5py.VirtualLayout((6, 16, 10), "u2")
    for index, name in enumerate(["top.h5", "bottom.h5"]):
        save(name, VOLUME + index)
        layout[:, 8 * index : 8 * index + 8] = h5py.VirtualSource(name, "exchange/data", VOLUME.shape)
    with h5py.File("a.h5", "w") as file:
        file.create_virtual_dataset("exchange/data", layout)
    assert_array_equal(cutex.read("a.h5"), np.hstack([VOLUME, VOLUME + 1]))
    os.remove("bottom.h5")
    cutex.refuses("warp a.h5 --zoom 1", "bottom.h5")


def test_a_dataset_is_chosen_by_its_path(cutex):
    with h5py.File("a.h5", "w") as file:
        file["run/first"], file["run/second"] = VOLUME, VOLUME[::-1]
    cutex.refuses("warp a.h5 --zoom 1", "/run/first (6 x 8 x 10)", "/run/second", "--dataset")
    cutex.refuses("warp a.h5 --zoom 1 --dataset third", "no third", "/run/first")
    for path in ["/run/second", "run/second"]:
        assert_array_equal(cutex.array(f"warp a.h5 --zoom 1 --dataset {path}"), VOLUME[::-1])
    # Writing the result over its input would lose the other dataset.
    assert "is an input" in cutex("warp a.h5 --zoom 1 --dataset run/first -o a.h5", status=1)
    np.save("a.npy", VOLUME)
    cutex.refuses("warp a.npy --zoom 1 --dataset run", "only HDF5 and npz")


def test_small_chunks_are_found_without_reading_the_whole_index_again(cutex):
    """The bytes that are read stand in for the time, and grow with the views and not with their square."""
    counts = []
    for views in (1000, 10_000):
        save("a.h5", np.ones((views, 8, 16), "f4"), chunks=(1, 1, 16))
        counts.append(cutex.bytes_read("reconstruct a.h5 --angles 0:180 --memory 200K -o a.npy"))
    assert counts[1] < 25 * counts[0]
