"""The stages between a raw scan and its line integrals, and what the filter takes to lie beyond them."""

import itertools
import re

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage
from simulated import cone_scan, cone_vectors, distance, grains, radii, sinogram

HALF_TURN = np.arange(360) / 2


def slice_of(cutex, scan, flags=""):
    np.save("scan.npy", scan.astype("f4"))
    return cutex.array(f"reconstruct scan.npy --angles 0:180 {flags}")


def slice_by_gridding(cutex, scan, flags=""):
    """The CPU grids a slice of 512 columns many times faster than it back-projects one."""
    return slice_of(cutex, scan, f"--method fourier {flags}")


def with_stripes(scan, kinds):
    rng, scan = np.random.default_rng(3), scan.copy()

    def some(count):
        signed = rng.choice([-1, 1], count) * rng.uniform(0.03, 0.08, count)
        return zip(rng.choice(np.arange(20, 470), count, replace=False), signed, strict=True)

    for column, size in some(25 * ("full" in kinds)):
        scan[:, column : column + rng.integers(1, 4)] += size
    for column, size in some(12 * ("partial" in kinds)):
        scan[(start := rng.integers(180)) : start + 180, column] += size
    for column, width in [(150, 9), (280, 19), (410, 14)] if "large" in kinds else []:
        scan[:, column : column + width] += 0.08
    if "dead" in kinds:
        scan[:, [100, 301, 302]] = [0, 1.4, 1.4]
        scan[:, 200] += rng.normal(0, 0.2, len(scan))
    if "dense" in kinds:
        scan += rng.normal(0, 0.01, scan.shape[1])
    return scan


@pytest.mark.parametrize(
    ("kinds", "removed"),
    [
        ("full partial large dead", 0.9),
        ("full", 0.8),
        ("large", 0.9),
        ("dead", 0.9),
        ("partial", 0.7),
        ("dense", 0.6),
    ],
)
def test_rings_are_removed(cutex, rng, kinds, removed):
    clean = sinogram(grains(200, middle=(15, 8)), HALF_TURN, 512) + rng.normal(0, 0.01, (360, 512))
    truth, striped = slice_by_gridding(cutex, clean), with_stripes(clean, kinds)
    before, after = (distance(slice_by_gridding(cutex, striped, flags), truth) for flags in ("", "--rings"))
    assert after < (1 - removed) * before


def test_a_clean_scan_keeps_its_detail(cutex, rng):
    np.save("head.npy", cutex.array("phantom --size 256")[128])
    head = cutex.array("project head.npy --angles 0:180 --views 360")
    tube = [(2, 0, 210, 0.01), (2, 0, 195, -0.009), *grains(180)[1:]]
    scans = [
        head / head.max(),
        sinogram(grains(200, middle=(15, 8)), HALF_TURN, 512),
        sinogram(tube, HALF_TURN, 512),
    ]
    for noise, scan in itertools.product([0, 0.002, 0.03], scans):
        scan = scan + rng.normal(0, noise, scan.shape)
        change = distance(slice_by_gridding(cutex, scan, "--rings"), slice_by_gridding(cutex, scan))
        assert change < 0.02, noise


@pytest.mark.parametrize("flags", ["", "--beam cone --source-distance 2000 --detector-distance 0 --exact"])
def test_ring_removal_does_not_depend_on_the_order_of_the_views(cutex, rng, flags):
    degrees = 2 * HALF_TURN
    scan = sinogram(grains(200, middle=(15, 8)), degrees, 512) + rng.normal(0, 0.01, (360, 512))
    scan, results = with_stripes(scan, "full partial dead dense").astype("f4"), []
    for order in [
        np.arange(360),
        np.arange(360)[::-1],
        np.arange(360).reshape(-1, 4).T.ravel(),
        rng.permutation(360),
    ]:
        np.save("scan.npy", scan[order])
        np.save("angles.npy", degrees[order])
        results.append(
            cutex.array(f"reconstruct scan.npy --angles angles.npy --rings --size 128 --voxel 4 {flags}")
        )
    assert max(distance(result, results[0]) for result in results) < 1e-4


def ring_residue(image):
    """The standard deviation of the fine structure of each half ring's mean."""
    turn, radius = np.linspace(0, 2 * np.pi, 1440, endpoint=False)[:, None], np.arange(10, 600)
    polar = ndimage.map_coordinates(image, 629.5 + radius * np.array([np.sin(turn), np.cos(turn)]), order=1)
    means = polar.reshape(2, 720, -1).mean(1)
    return np.std(means - ndimage.median_filter(means, (1, 21)))


def test_the_dendrite(cutex, data):
    line = "reconstruct {} --angles {} --pad edge --method fourier"
    paths = data / "ct-rings/dendrite_sino.npy", data / "ct-rings/dendrite_angles_deg.npy"
    center = float(
        re.search(r"column ([\d.]+)", cutex(f"{line} --center auto --rings -o clean.npy", *paths))[1]
    )
    assert abs(center - 627.5) < 1
    clean, raw = np.load("clean.npy"), cutex.array(f"{line} --center {center}", *paths)
    # Algotom 1.7's remove_all_stripe, with its defaults, leaves 0.159 of the residue.
    assert ring_residue(clean) < 0.159 * ring_residue(raw)
    rim, inside = (clean[(radii(1260) > low) & (radii(1260) < low + 10)].mean() for low in (615, 540))
    assert abs(rim - inside) < 0.2 * clean[radii(1260) < 300].mean()


@pytest.mark.parametrize("method", ["fbp", "fourier"])
def test_edge_padding_continues_the_rows(cutex, method):
    wide = sinogram(grains(160), HALF_TURN, 401)
    np.save("scan.npy", narrow := wide[:, 100:-100])
    line = f"reconstruct scan.npy --angles 0:180 --method {method}"
    assert "--pad edge" in cutex(f"{line} -o plain.npy") and "note" not in cutex(
        f"{line} --pad edge -o padded.npy"
    )
    fade = np.cos(np.pi / 2 * np.arange(1, 82) / 81) ** 2
    by_hand = np.c_[narrow[:, :1] * fade[::-1], narrow, narrow[:, -1:] * fade]
    expected, truth = (slice_of(cutex, scan, f"--size 201 --method {method}") for scan in (by_hand, wide))
    seen, padded = radii(201) < 99, np.load("padded.npy")
    assert distance(padded[seen], expected[seen]) < (1e-4 if method == "fbp" else 0.02)
    assert (
        distance(padded[seen], truth[seen]) < 0.06 and distance(np.load("plain.npy")[seen], truth[seen]) > 0.7
    )


@pytest.mark.parametrize("rows", [1, 9])
def test_zingers_are_removed_from_views_and_flats(cutex, rng, rows):
    light = 20000 * np.exp(-sinogram(grains(50), HALF_TURN, 128))[:, None].repeat(rows, 1)
    arrays = {"scan": rng.poisson(light), "flats": rng.poisson(20000, (9, rows, 128))}
    results = []
    for hits, flags in [(0, ""), (0, "--zingers"), (0.002, ""), (0.002, "--zingers")]:
        for name, counts in arrays.items():
            is_hit = rng.random(counts.shape) < hits
            np.save(name, np.where(is_hit | np.roll(is_hit, 1, 2), 65535, counts).astype("u2"))
        results.append(cutex.array(f"reconstruct scan.npy --flat flats.npy --angles 0:180 {flags}"))
    clean, harmless, spoilt, repaired = results
    assert distance(harmless, clean) < 0.02 and distance(repaired, clean) < 0.25 * distance(spoilt, clean)


def test_levels_stand_for_frames(cutex, rng):
    np.save("scan.npy", rng.integers(200, 900, (12, 3, 20)).astype("u2"))
    for name, level in [("flat", 1000), ("dark", 99.5)]:
        np.save(name, np.full((3, 20), level))
    line = "reconstruct scan.npy --angles 0:180"
    expected = cutex.array(f"{line} --flat flat.npy --dark dark.npy")
    for frames in ["--flat 1e3 --dark 99.5", "--flat flat.npy --dark 99.5", "--flat 1000 --dark dark.npy"]:
        assert_array_equal(cutex.array(f"{line} {frames}"), expected)
    cutex.refuses(f"{line} --dark 3", "--flat", status=2)
    cutex.refuses(f"{line} --flat 5 --dark 9", "swapped")


@pytest.mark.parametrize("beam", ["", "--beam cone --source-distance 200 --detector-distance 50"])
def test_bins_are_larger_pixels(cutex, rng, beam):
    counts = rng.integers(200, 900, (12, 10, 32))
    np.save("scan.npy", counts.astype("u2"))
    np.save("binned.npy", counts[:, :9, :30].reshape(12, 3, 3, 10, 3).mean((2, 4)))
    flags = f"--flat 1000 --angles 0:360 --exact {beam}"
    row = f"--center-row {(4.5 + 0.5) / 3 - 0.5}" if beam else ""
    expected = cutex.array(f"reconstruct binned.npy --pixel 1.5 --center 4.5 {row} --offset 0,0,0 {flags}")
    assert (
        distance(cutex.array(f"reconstruct scan.npy --pixel 0.5 --center 14.5 --bin 3 {flags}"), expected)
        < 1e-4
    )
    cutex.refuses(f"reconstruct scan.npy --bin 33 {flags}", "33", "32 columns")


def test_phase_retrieval_gives_a_fresnel_propagated_ball_back(cutex):
    pixel, energy, propagation, delta, beta, radius = 1e-6, 20, 0.05, 6e-7, 3e-9, 40e-6
    wavelength, x = 1.239841984e-9 / energy, (np.arange(1024) - 511.5) * pixel / 4
    thickness = 2 * np.clip(radius**2 - x**2 - x[:, None] ** 2, 0, None) ** 0.5
    wave = np.exp(-2 * np.pi / wavelength * (beta + 1j * delta) * ndimage.gaussian_filter(thickness, 6))
    frequency = np.fft.fftfreq(1024, pixel / 4)
    propagator = np.exp(-1j * np.pi * wavelength * propagation * (frequency**2 + frequency[:, None] ** 2))
    image = (abs(np.fft.ifft2(np.fft.fft2(wave) * propagator)) ** 2).reshape(256, 4, 256, 4).mean((1, 3))
    np.save("scan.npy", np.tile(image[64:-64, 64:-64], (90, 1, 1)))
    line = f"reconstruct scan.npy --flat 1 --angles 0:180 --pixel {pixel} --slices 63:64"
    flags = f"--paganin {delta / beta} --energy {energy} --propagation {propagation}"
    plain, retrieved = (
        cutex.array(f"{line} {more}")[0] * wavelength / (4 * np.pi * beta) for more in ("", flags)
    )
    assert_allclose(retrieved[radii(128) < 33], 1, atol=0.03)
    assert (
        abs(retrieved[64].sum() * pixel / (2 * radius) - 1) < 0.02
        and abs(retrieved).max() < 1.1
        and 3 < abs(plain).max()
    )
    cutex.refuses(f"reconstruct scan.npy --angles 0:180 {flags}", "--pixel", status=2)
    cutex.refuses(f"reconstruct scan.npy --angles 0:180 --pixel 1.3 {flags}", "metres")


@pytest.mark.parametrize("method", ["fbp", "fourier", "sirt --iterations 2", "cone"])
def test_all_stages_run_in_a_tenth_of_the_memory(cutex, rng, method):
    vectors = cone_vectors(np.arange(64) * 360 / 64, 9000, 0, 1)
    light = 9000 * np.exp(-cone_scan([(3, 2, z, 30, 0.01) for z in range(-270, 300, 45)], vectors, 640, 96))
    np.save("scan.npy", rng.poisson(light * rng.normal(1, 0.02, (640, 96))).astype("u2"))
    stages = "--flat 9000 --zingers --bin 2 --paganin 20 --energy 20 --propagation 0.1 --pixel 1e-6 --rings"
    flags = (
        "--beam cone --source-distance 9e-3 --detector-distance 0"
        if method == "cone"
        else f"--method {method}"
    )
    line = f"reconstruct scan.npy --angles 0:360 {stages} {flags} {'' if 'sirt' in method else '--pad edge'}"
    # The stages are the same for every method, so on the CPU only one method makes every slice.
    if method != "fbp" and cutex.device == "cpu":
        line += " --slices 220:320"
    # Gridding has a few megabytes of tables at any size. Paganin's filter is cut off at the halo.
    memory = 4 * (light.size + 320 * 48 * 48) // 10 + (3 << 20) * (method == "fourier")
    assert distance(cutex.array(f"{line} --memory {memory}"), cutex.array(line)) < 1e-3
