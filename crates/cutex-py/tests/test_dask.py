"""Lazy reconstructions, on a cluster of local processes."""

import os
import signal

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from cutex.tomo import Geometry, Projector, reconstruct

distributed = pytest.importorskip("distributed")
CONE = {
    "beam": "cone",
    "source_distance": 200,
    "detector_distance": 50,
    "angles": "0:360",
    "weights": "exact",
}


@pytest.fixture
def scan(rng):
    A = Projector(Geometry.parallel(np.arange(0, 360, 4), (24, 48), center=25), (24, 24, 24))
    np.save("scan.npy", projections := A(rng.random(A.shape)))
    return projections


@pytest.mark.parametrize(
    ("options", "chunks"),
    [
        ({"angles": "0:360", "center": "auto", "slices": slice(3, None)}, (10, 10, 1)),
        ({"angles": "0:360", "method": "sirt", "iterations": 2}, (10, 10, 4)),
        ({"angles": "0:360", "method": "sirt", "iterations": 1, "roll": 2}, (24,)),
        (CONE, (10, 10, 4)),
        ({**CONE, "method": "cgls", "iterations": 1}, (24,)),
    ],
)
def test_the_slabs_make_up_the_whole(scan, options, chunks):
    lazy = reconstruct(scan, chunks=10, **options)
    assert lazy.chunks[0] == chunks
    assert_array_equal(lazy.compute(), reconstruct(scan, **options), strict=True)


def test_one_slice(scan):
    assert_array_equal(
        reconstruct(scan[:, 5], angles="0:360", lazy=True), reconstruct(scan[:, 5], angles="0:360")
    )


def test_a_worker_is_killed_part_way(scan):
    def die_once(slab, marker, block_id=None):
        if block_id[0] == 7 and not os.path.exists(marker):
            os.mkdir(marker)
            os.kill(os.getpid(), signal.SIGKILL)
        return slab

    with distributed.Client(
        n_workers=3, threads_per_worker=1, dashboard_address=None, host="127.0.0.1"
    ) as client:
        lazy, marker = reconstruct("scan.npy", chunks=2, **CONE), os.path.abspath("killed")
        result = lazy.map_blocks(die_once, marker, meta=np.empty((0, 0, 0), "f4")).compute()
        assert os.path.exists(marker)
        assert_array_equal(result, reconstruct("scan.npy", **CONE))
        A = Projector(Geometry.parallel(np.arange(0, 360, 4), (24, 48)))
        assert_array_equal(client.submit(A.T, scan).result(), A.T(scan))
