"""`cutex.warp`, and antialiasing in `ndimage`."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

import cutex
from cutex import io


def test_arrays_and_files_give_the_same(tmp_path):
    series = np.random.default_rng(1).random((3, 6, 7, 8), "f4")
    result, metadata = cutex.warp((series, io.Metadata((2, 1, 1), "mm")), zoom=(2, 1, 1.5), axes="tzyx")
    assert_allclose(result, ndimage.zoom(series, (1, 2, 1, 1.5), order=1, mode="nearest"), atol=1e-5)
    assert_allclose(metadata.spacing, (10 / 11, 1, 7 / 11))
    io.write(path := tmp_path / "series.nii", result, metadata)
    assert_array_equal((stored := io.read(path))[0], result)
    assert cutex.warp(path, tmp_path / "coarse.nii", spacing=1.5) is None
    coarse = io.read(tmp_path / "coarse.nii")
    assert_allclose(np.linalg.norm(coarse[1].affine[:3, :3], axis=0), 1.5)
    from_arrays, from_files = cutex.warp(stored, like=coarse), cutex.warp(path, like=tmp_path / "coarse.nii")
    assert_array_equal(from_arrays[0], from_files[0])
    assert_allclose(from_arrays[0][:, 1:-1, 1:-1, 1:-1], coarse[0][:, 1:-1, 1:-1, 1:-1], atol=1e-5)


def test_labels_matrices_and_mistakes():
    labels = np.array([[2**63 + 1, 5], [7, 9]], "u8")
    moved, _ = cutex.warp(labels, matrix=[[1, 0, 0], [0, 1, -1]], cval=2**64 - 3)
    assert moved.tolist() == [[2**64 - 3, 2**63 + 1], [2**64 - 3, 7]]
    for keywords, text in [
        ({}, "like="),
        ({"zoom": 2, "rotate": 3}, "together"),
        ({"zoom": -1}, "above 0"),
        ({"zoom": 2, "order": 2}, "order"),
    ]:
        with pytest.raises(ValueError, match=text):
            cutex.warp(labels, **keywords)
    with pytest.raises(FileNotFoundError):
        cutex.warp(labels, like=labels, transform="missing.mat")


@pytest.mark.parametrize(
    ("shape", "factors"),
    [
        ((64, 48), (4, 4)),
        ((36, 700), (4, 4)),
        ((20, 600, 3), (2, 3, 1)),
        ((8, 640), (2, 64)),
        ((12, 30, 20), (2, 3, 1)),
        ((64, 48, 3), (8, 2, 1)),
    ],
)
def test_an_antialiased_zoom_is_a_triangle_filter(shape, factors):
    expected = array = np.random.default_rng(2).random(shape, "f4")
    for axis, factor in enumerate(factors):
        centres = (np.arange(shape[axis] // factor) + 0.5) * factor - 0.5
        weights = np.maximum(1 - abs(np.arange(shape[axis]) - centres[:, None]) / factor, 0)
        expected = np.moveaxis(
            np.tensordot(weights / weights.sum(1, keepdims=True), expected, (1, axis)), 0, axis
        )
    options = {"order": 1, "mode": "nearest", "grid_mode": True, "antialias": True}
    assert_allclose(cutex.ndimage.zoom(array, 1 / np.array(factors), **options), expected, atol=1e-6)
    with pytest.raises(ValueError, match="float32"):
        cutex.ndimage.zoom(array.astype(float), 0.5, **options)


def test_the_metadata_says_whether_a_short_axis_is_channels():
    array = np.ones((8, 9, 3), "f4")
    for metadata, last in [
        (io.Metadata(), 3),
        (io.Metadata(channels=False), 6),
        (io.Metadata((2, 2), "um"), 3),
        (io.Metadata((2, 2, 2), "um"), 6),
    ]:
        assert cutex.warp((array, metadata), zoom=2)[0].shape == (16, 18, last)


def test_order_0_fills_doubles_exactly():
    assert cutex.warp(np.ones((8, 9)), rotate=30, order=0, cval=-9999.9)[0][0, 0] == -9999.9
