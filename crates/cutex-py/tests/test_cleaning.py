"""The stages that clean a scan, as functions and as keywords."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from cutex import tomo

PHASE = {"energy": 25, "propagation": 0.2, "pixel": 2e-6}


@pytest.mark.parametrize("shape", [(3, 40, 57), (2, 1, 300), (1, 5, 4100)])
@pytest.mark.parametrize("delta_beta", [0.05, 0.5, 5, 100, 1000])
def test_paganin_is_its_formula(shape, delta_beta):
    scan = (
        np.random.default_rng(1).uniform(0, 1, shape)
        + np.linspace(0, 1, shape[2]) * np.linspace(1, 2, shape[1])[:, None]
    )
    padded = np.pad(np.exp(-scan), [(0, 0), (250, 250), (250, 250)], "edge")
    ky, kx = (2 * np.pi * np.fft.fftfreq(length, PHASE["pixel"]) for length in padded.shape[1:])
    area = delta_beta * 1.239841984e-9 / PHASE["energy"] * PHASE["propagation"] / (4 * np.pi)
    filtered = np.fft.ifft2(np.fft.fft2(padded) / (1 + area * (kx**2 + ky[:, None] ** 2))).real
    assert_allclose(
        tomo.paganin(scan, delta_beta, **PHASE), -np.log(filtered[:, 250:-250, 250:-250]), atol=1e-3
    )


def test_the_functions_are_the_jobs_stages():
    rng = np.random.default_rng(2)
    scan = (
        rng.normal(0, 0.01, (40, 9, 67)) + rng.normal(0, 0.03, (9, 67)) - (rng.random((40, 9, 67)) < 0.01)
    ).astype("f4")
    cleaned = tomo.remove_zingers(scan)
    assert 20 * (cleaned < -0.5).sum() < (scan < -0.5).sum()
    binned = tomo.bin_pixels(cleaned, 2)
    assert_allclose(binned, cleaned[:, :8, :66].reshape(40, 4, 2, 33, 2).mean((2, 4)), atol=1e-6)
    stages = tomo.remove_rings(tomo.paganin(binned, 3, **{**PHASE, "pixel": 4e-6}))
    A = tomo.Projector(tomo.Geometry.parallel(np.arange(40) * 180 / 39, (4, 33), pixel=4e-6))
    flags = {
        "zingers": True,
        "bin": 2,
        "paganin": 3,
        "rings": True,
        "pad": "edge",
        "center": 32.5,
        "endpoint": True,
    }
    volume = tomo.reconstruct(scan, angles="0:180", **flags, **PHASE)
    assert_allclose(volume, A.fbp(stages, pad="edge"), atol=1e-4 * abs(volume).max())


@pytest.mark.filterwarnings("ignore:the rows end")
def test_levels_sweeps_and_extents():
    counts = np.random.default_rng(3).uniform(20, 100, (12, 5, 16))
    whole = tomo.reconstruct(-np.log((counts - 10) / 90), angles="0:180", center=7)
    flags = {"angles": "0:180", "flat": 100, "dark": 10}
    assert_allclose(tomo.reconstruct(counts, center=[6, 7], **flags)[1], whole[2], atol=1e-5)
    assert_array_equal(
        tomo.reconstruct(counts, center="6:8:1", **flags), tomo.reconstruct(counts, center=[6, 7], **flags)
    )
    assert_allclose(
        tomo.reconstruct(counts, center=7, height=1, offset=(0, 0, -2), **flags)[0], whole[0], atol=1e-5
    )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda scan: tomo.remove_rings(scan[:3]), "8 to"),
        (lambda scan: tomo.remove_zingers(scan[0, 0]), "shape"),
        (lambda scan: tomo.bin_pixels(scan, 17), "16 columns"),
        (lambda scan: tomo.paganin(scan, -1, **PHASE), "above 0"),
        (lambda scan: tomo.paganin(scan, 100, energy=25, propagation=0.2, pixel=2), "metres"),
        (lambda scan: tomo.reconstruct(scan, angles="0:180", paganin=100), "together"),
        (lambda scan: tomo.reconstruct(scan, angles="0:180", pad="wrap"), "'edge'"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call(np.zeros((12, 5, 16)))
