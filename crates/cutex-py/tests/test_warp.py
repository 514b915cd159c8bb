"""`warp_batch`, `Prepared` and `sample`."""

import numpy as np
import pytest
import scipy.ndimage
from numpy.testing import assert_allclose, assert_array_equal

import cutex


@pytest.mark.parametrize(
    "mode", ["constant", "grid-constant", "nearest", "mirror", "reflect", "grid-wrap", "wrap"]
)
@pytest.mark.parametrize(("dtype", "order"), [("f4", 0), ("f4", 1), ("f4", 3), ("f8", 1), ("i4", 0)])
def test_a_batch_is_scipy_for_each_item(rng, mode, dtype, order):
    for space in [(21,), (19, 35), (11, 12, 13)]:
        rank, shape = len(space), tuple(length + 3 for length in space)
        images = (9 * rng.random((3, 2, *space))).astype(dtype)
        matrices = np.eye(rank, rank + 1) + rng.normal(0, [0.3] * rank + [3], (3, rank, rank + 1))
        options = {"order": order, "mode": mode, "cval": 2, "output_shape": shape}
        expected = [
            [scipy.ndimage.affine_transform(channel, matrix, **options) for channel in item]
            for item, matrix in zip(images, matrices, strict=True)
        ]
        assert_allclose(cutex.warp_batch(images, matrices, **options), expected, atol=1e-5, strict=True)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_a_batch_of_perspectives(library, rng, dtype):
    if library.name == "jax" and dtype == "f8":
        pytest.skip("JAX has no float64 by default")
    images = rng.random((70, 1, 20, 30)).astype(dtype)
    matrices = (
        np.eye(3) + rng.normal(0, [[0.1, 0.1, 2], [0.1, 0.1, 2], [0.003, 0.003, 0]], (70, 3, 3))
    ).astype(dtype)
    points = np.tensordot(matrices, [*np.indices((20, 30)), np.ones((20, 30))], 1)
    expected = [
        scipy.ndimage.map_coordinates(image[0], own[:2] / own[2], order=1)
        for image, own in zip(images, points)
    ]
    for given in [matrices, library.put(matrices)]:
        assert_allclose(library.get(cutex.warp_batch(library.put(images), given))[:, 0], expected, atol=1e-5)


def test_a_batch_needs_a_matrix_for_each_item():
    with pytest.raises(ValueError, match=r"\[4, 2, 3\] or \[4, 3, 3\]"):
        cutex.warp_batch(np.ones((4, 1, 5, 5)), np.ones((3, 2, 3)))


@pytest.mark.parametrize("shape", [(20, 30), (9, 10, 11), (20, 30, 3)])
def test_a_prepared_source_is_a_copy_that_can_be_updated(library, rng, shape):
    first, second = rng.random((2, *shape), dtype="f4")
    channels, full = shape[-1] == 3, np.eye(len(shape))
    rank = len(shape) - channels
    full[:rank, :rank] += rng.normal(0, 0.1, (rank, rank))
    source = cutex.Prepared(library.put(first), mode="mirror", channels=channels)
    for image in [first, second]:
        expected = scipy.ndimage.affine_transform(image, full, mode="mirror")
        assert_allclose(library.get(source.affine_transform(full[:rank, :rank])), expected, atol=1e-5)
        source.update(library.put(second))


def test_what_cannot_be_prepared():
    with pytest.raises(ValueError, match="float32"):
        cutex.Prepared(np.ones((4, 4)))
    source = cutex.Prepared(np.ones((4, 4), "u1"))
    with pytest.raises(TypeError, match="uint8"):
        source.update(np.ones((4, 4)))
    with pytest.raises(TypeError, match="uint8"):
        source.affine_transform(np.eye(2), output=np.ones((4, 4)))


def test_sample_has_the_hardwares_steps(library):
    texels = library.put(np.array([[0, 256], [512, 768]], "f4"))
    points = np.array([[[0.8, 0.5], [0.5, 1.0]], [[-3, 9], [1.5, 1.5]]], "f4")
    assert_array_equal(library.get(cutex.sample(texels, library.put(points))), [[77, 256], [512, 768]])
    assert_array_equal(library.get(cutex.sample(texels, points, "point", "border")), [[0, 512], [0, 768]])
    assert library.get(cutex.sample(texels, [1.75, -0.25], "point", "wrap", normalized=True)) == 768
    assert library.get(cutex.sample(library.put(np.array([51], "u1")), [0.5])) == np.float32(0.2)
    with pytest.raises(ValueError, match="normalized"):
        cutex.sample(texels, points, address="wrap")
