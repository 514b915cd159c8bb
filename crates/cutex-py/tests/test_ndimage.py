"""`cutex.ndimage`, against SciPy."""

import inspect
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import scipy.ndimage
from numpy.testing import assert_allclose, assert_array_equal

from cutex import ndimage

MODES = ["constant", "grid-constant", "nearest", "mirror", "reflect", "grid-wrap", "wrap"]


def test_scipys_own_tests():
    pytest.importorskip("hypothesis")
    path = os.pathsep.join([str(Path(__file__).parent), *sys.path])
    arguments = ["-q", "-p", "scipy_plugin", "-p", "no:cacheprovider", "--pyargs"]
    command = [sys.executable, "-m", "pytest", *arguments, "scipy.ndimage.tests.test_interpolation"]
    done = subprocess.run(
        command, env={**os.environ, "PYTHONPATH": path}, capture_output=True, text=True, check=False
    )
    outcomes = json.loads(Path("outcomes.json").read_text())
    print(f"{sum(outcomes.values())} of {len(outcomes)} pass")
    assert len(outcomes) > 500 and all(outcomes.values()), done.stdout[-8000:]


@pytest.mark.parametrize("name", ndimage.__all__)
def test_the_signatures_are_scipys(name):
    ours, theirs = (
        inspect.signature(getattr(module, name)).parameters for module in (ndimage, scipy.ndimage)
    )
    own = [
        (key, value.default, value.kind)
        for key, value in ours.items()
        if key not in ("weights", "device", "antialias")
    ]
    assert own == [(key, value.default, value.kind) for key, value in theirs.items()]


def calls(rng, rank):
    """The name and the arguments of a random call of each function."""
    yield "affine_transform", (np.eye(rank) + rng.normal(0, 0.4, (rank, rank)), rng.normal(0, 6, rank))
    yield (
        "affine_transform",
        (rng.uniform(-2, 2, rank), rng.normal(0, 30, rank), tuple(rng.integers(1, 9, rank))),
    )
    yield "map_coordinates", (rng.uniform(-40, 60, (rank, *rng.integers(5, 9, rng.integers(1, 4)))),)
    yield "shift", (rng.normal(0, 3, rank) * rng.integers(0, 2, rank),)
    yield "zoom", (rng.uniform(0.5, 1.3, rank),)
    if rank > 1:
        yield "rotate", (rng.uniform(-360, 360), rng.permutation(rank)[:2], rng.random() < 0.5)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("order", range(6))
def test_random_calls(order, mode):
    rng = np.random.default_rng([order, MODES.index(mode)])
    for rank, dtype, tolerance in [
        (1, "f8", 1e-11),
        (2, "f8", 1e-11),
        (3, "c16", 1e-11),
        (2, "f4", 2e-5),
        (3, "f4", 2e-5),
        (4, "f8", 1e-11),
    ]:
        # SciPy's filter for `reflect` is inexact on short lines.
        shape = rng.integers(20, 24, rank) if mode == "reflect" else rng.integers(1, 20, rank)
        if rank == 4 and (mode == "reflect" or order > 3):
            continue
        shape = np.minimum(shape, 6) if rank == 4 else shape
        image = (rng.random(shape) + (1j * rng.random(shape) if dtype == "c16" else 0)).astype(dtype)
        for name, arguments in calls(rng, rank):
            options = {"order": order, "mode": mode, "cval": 0.7, "prefilter": rng.random() < 0.8}
            ours, theirs = (
                getattr(module, name)(image, *arguments, **options) for module in (ndimage, scipy.ndimage)
            )
            if name == "zoom" and mode in ("constant", "wrap"):
                # SciPy's last samples may round to a place past the edge.
                ours, theirs = (result[(slice(-1),) * rank] for result in (ours, theirs))
            assert_allclose(ours, theirs, 0, tolerance, strict=True, err_msg=f"{name} {shape} {options}")


@pytest.mark.parametrize(
    "dtype", ["?", "u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f4", "f8", "c8", "c16"]
)
def test_every_type(rng, dtype):
    image = (
        rng.uniform(0 if dtype[0] in "?u" else -120, 2 if dtype == "?" else 127, (17, 19))
        .round()
        .astype(dtype)
    )
    for order in [0, 1, 2, 3]:
        for output in [None, complex if dtype[0] == "c" else float]:
            ours, theirs = (
                module.rotate(image, 21, output=output, order=order) for module in (ndimage, scipy.ndimage)
            )
            assert ours.dtype == theirs.dtype
            # A value that is computed in float32 may round the other way. A boolean is true from exactly 1 on.
            assert (abs(ours.astype(complex) - theirs) > 1e-3).mean() < (0.3 if ours.dtype == bool else 0.005)


def test_half_precision(rng):
    image = rng.random((17, 19)).astype("f2")
    for order in [1, 3, 5]:
        expected = scipy.ndimage.shift(image.astype("f4"), 0.3, order=order).astype("f2")
        assert_allclose(ndimage.shift(image, 0.3, order=order), expected, atol=1e-3, strict=True)


@pytest.mark.parametrize(
    "shape", [(30, 40, 3), (30, 40, 1), (9, 10, 11, 2), (9, 10, 5), (3, 4, 2, 3, 2, 3, 2, 3)]
)
@pytest.mark.parametrize("dtype", ["u1", "f4", "f8"])
def test_channels_and_high_ranks(rng, shape, dtype):
    image = (200 * rng.random(shape)).astype(dtype)
    matrix = np.eye(len(shape))
    matrix[:-1, :-1] += rng.normal(0, 0.02, (len(shape) - 1,) * 2)
    for order in [1, 3 if len(shape) < 5 else 0]:
        for name, argument in [("rotate", 33), ("affine_transform", matrix)]:
            ours, theirs = (
                getattr(module, name)(image, argument, order=order) for module in (ndimage, scipy.ndimage)
            )
            assert_allclose(ours * 1.0, theirs * 1.0, atol=1 if dtype == "u1" else 2e-3, strict=True)


def test_hardware_weights_are_near_but_not_the_same(rng):
    image = rng.random((64, 128), dtype="f4")
    error = abs(ndimage.rotate(image, 30, weights="hardware") - scipy.ndimage.rotate(image, 30)).max()
    assert 1e-4 < error < 0.03


@pytest.mark.parametrize("dtype", ["u1", "f4", "f8", "c8"])
@pytest.mark.parametrize("order", [1, 3, 4])
def test_the_gpu_and_the_cpu_give_the_same_bits(gpu, rng, dtype, order):
    image = (200 * rng.random((15, 26, 37))).astype(dtype)
    for mode in MODES:
        assert_array_equal(
            *(ndimage.rotate(image, 17, (0, 2), order=order, mode=mode, device=d) for d in ("cpu", "cuda"))
        )


def test_mistakes_name_their_cause():
    image = np.ones((4, 5))
    for call, kind, words in [
        (lambda: ndimage.shift(image, 1, order=6), ValueError, "order is 6"),
        (lambda: ndimage.shift(image, 1, mode="edge"), RuntimeError, "'edge'"),
        (lambda: ndimage.shift(image, 1, weights="fast"), ValueError, "'hardware'"),
        (lambda: ndimage.shift(image, 1, device="gpu0"), ValueError, "cuda:N"),
        (lambda: ndimage.shift(image, 1, device="cuda:99"), RuntimeError, "CUDA is not available"),
        (lambda: ndimage.shift(image, [1, 2, 3]), RuntimeError, r"\(3,\)"),
        (lambda: ndimage.shift(image, 1, np.ones((5, 4))), RuntimeError, r"\(5, 4\)"),
        (lambda: ndimage.shift(image, 1, np.broadcast_to(0.0, (4, 5))), ValueError, "read-only"),
        (lambda: ndimage.shift(image.astype(object), 1), TypeError, "object"),
        (lambda: ndimage.zoom(image, 1e7), (MemoryError, ValueError), "allocate|too big"),
        (
            lambda: ndimage.affine_transform(image[:0], np.eye(2), output_shape=(2, 2)),
            ValueError,
            "no elements",
        ),
    ]:
        with pytest.raises(kind, match=words):
            call()


def test_empty_results_and_full_masks():
    assert ndimage.shift(np.zeros((3, 0)), 1).shape == (3, 0)
    assert ndimage.zoom(np.ones((4, 5)), (1, 0.01)).shape == (4, 0)
    assert ndimage.map_coordinates(np.ones((4, 5)), np.zeros((2, 3, 0))).shape == (3, 0)
    assert ndimage.zoom(np.ones((6, 6), bool), 2).all()
