"""Arrays of each library, in any layout, and their order on streams."""

import gc
import weakref

import numpy as np
import pytest
import scipy.ndimage
from numpy.testing import assert_allclose, assert_array_equal

import cutex
from cutex import _devices, _libraries, ndimage, tomo

# The cycles for which a kernel spins, which take a GPU a third of a second.
DELAY = 600_000_000


@pytest.mark.parametrize("dtype", ["u1", "i4", "f4", "c8"])
@pytest.mark.parametrize("order", [1, 3])
def test_a_result_has_its_inputs_library_and_device(library, rng, dtype, order):
    image = (100 * rng.random((20, 30))).astype(dtype)
    given = library.put(image)
    result = ndimage.rotate(given, 10, order=order)
    assert (type(result), str(result.device), result.dtype) == (type(given), str(given.device), given.dtype)
    assert_allclose(library.get(result) * 1.0, scipy.ndimage.rotate(image, 10, order=order) * 1.0, atol=1.001)
    assert_array_equal(library.get(given), image)


def views(array):
    yield array[1:, 3:-2]
    yield array[::2, ::3]
    yield array.swapaxes(0, 1)
    yield array.reshape(-1)[1:][: 19 * 32].reshape(19, 32, *[1] * (array.ndim - 2))


@pytest.mark.parametrize(("shape", "dtype"), [((20, 32), "f4"), ((20, 32, 4), "u1"), ((20, 32), "f8")])
@pytest.mark.parametrize("weights", ["exact", "hardware"])
def test_strided_inputs_and_outputs(library, rng, shape, dtype, weights):
    if library.name == "jax":
        pytest.skip("JAX has no views")
    image = (100 * rng.random(shape)).astype(dtype)
    for index, (given, view) in enumerate(zip(views(library.put(image)), views(image), strict=True)):
        whole, expected = library.put(np.full_like(image, 7)), np.full_like(image, 7)
        out = list(views(whole))[index]
        assert ndimage.rotate(given, 10, reshape=False, output=out, order=1, weights=weights) is out
        scipy.ndimage.rotate(view, 10, reshape=False, output=list(views(expected))[index], order=1)
        assert_allclose(library.get(whole) * 1.0, expected * 1.0, atol=1.001)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("order", [1, 3])
def test_the_output_may_be_the_input(library, rng, dtype, order):
    image = rng.random((200, 300)).astype(dtype)
    given = library.put(image)
    if library.name == "jax":
        with pytest.raises(TypeError, match="NumPy, CuPy or PyTorch"):
            ndimage.shift(given, 50.5, given)
        return
    ndimage.shift(given, 50.5, given, order)
    assert_allclose(library.get(given), scipy.ndimage.shift(image, 50.5, order=order), atol=1e-5)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_numpys_own_layouts(rng, dtype):
    image = rng.random((20, 30)).astype(dtype)
    unaligned = np.frombuffer(b"." + image.tobytes(), dtype, offset=1).reshape(image.shape)
    repeated = np.broadcast_to(image[0], image.shape)
    for given in [image[::-1, ::-1], image.astype(">" + dtype), unaligned, repeated, image.tolist()]:
        expected = scipy.ndimage.zoom(np.array(given, dtype), 1.5, mode="mirror")
        assert_allclose(ndimage.zoom(given, 1.5, mode="mirror"), expected, atol=1e-5)
        ndimage.zoom(given, 1.5, out := np.empty(expected.shape, ">f8")[::-1], mode="mirror")
        assert_allclose(out, expected, atol=1e-5)


def test_coordinates_of_any_library_and_layout(library, rng):
    image, points = rng.random((20, 30), dtype="f4"), rng.uniform(0, 19, (7, 9, 2)).astype("f4")
    expected = scipy.ndimage.map_coordinates(image, points.T)
    for given in [points.T, library.put(points).swapaxes(0, 2)]:
        assert_allclose(library.get(ndimage.map_coordinates(library.put(image), given)), expected, atol=1e-5)
        assert_allclose(ndimage.map_coordinates(image, given), expected, atol=1e-5)


@pytest.mark.parametrize("rank", [2, 3])
@pytest.mark.parametrize("order", [0, 1, 3])
def test_a_matrix_of_the_inputs_library(library, rng, rank, order):
    image, offset = rng.random((14, 15, 16)[:rank], dtype="f4"), [0.3, 1.2, -2.1][:rank]
    whole = (np.eye(rank + 1) + np.vstack([rng.normal(0, 0.2, (rank, rank + 1)), np.zeros(rank + 1)])).astype(
        "f4"
    )
    for matrix in [whole, whole[:-1], whole[:-1, :-1], whole[:-1, :-1].astype("f8"), whole.diagonal()[:-1]]:
        result = ndimage.affine_transform(library.put(image), library.put(matrix), offset, order=order)
        assert_allclose(
            library.get(result), scipy.ndimage.affine_transform(image, matrix, offset, order=order), atol=1e-5
        )


def test_an_input_is_let_go_of(library, rng):
    if library.name == "cupy":
        pytest.skip("CuPy's exports do not refer to the array itself")
    given = library.put(rng.random((20, 30), dtype="f4"))
    reference = weakref.ref(given)
    ndimage.rotate(given, 10)
    del given
    cutex.release_memory()
    gc.collect()
    assert reference() is None


def test_a_gradient_is_not_dropped_silently():
    torch = pytest.importorskip("torch")
    with pytest.raises(TypeError, match="detach"):
        ndimage.rotate(torch.ones(4, 4, requires_grad=True), 10)


def on_a_side_stream(name, call):
    """Runs a call behind slow work that writes its input. It returns the result, and whether the host waited."""
    torch, module = pytest.importorskip("torch"), pytest.importorskip(name)
    stream = module.cuda.Stream(**{"non_blocking": True} if name == "cupy" else {})
    same = torch.cuda.ExternalStream(stream.ptr) if name == "cupy" else stream
    with stream if name == "cupy" else torch.cuda.stream(stream):
        values = module.zeros(
            (1, 1, 64, 64), dtype=module.float32, **{} if name == "cupy" else {"device": "cuda"}
        )
        # The first call compiles the kernels.
        call(values + 1) * 1
        values += 0
        torch.cuda.synchronize()
        with torch.cuda.stream(same):
            torch.cuda._sleep(DELAY)
        values += 1
        result = call(values) * 1
        has_waited = same.query()
        return float(result.max()), has_waited


PROJECTOR = tomo.Projector(tomo.Geometry.parallel([0], 64), (64, 64))
CALLS = {
    "linear": lambda values: ndimage.shift(values[0, 0], 0.5, order=1),
    "hardware": lambda values: ndimage.shift(values[0, 0], 0.5, order=1, weights="hardware"),
    "matrix": lambda values: ndimage.affine_transform(values[0, 0], values[0, 0, :2, :2], order=1),
    "cubic": lambda values: ndimage.shift(values[0, 0], 0.5),
    "general": lambda values: ndimage.shift(values, [0, 0, 0.5, 0.5], order=5, mode="nearest"),
    "batch": lambda values: cutex.warp_batch(values, np.eye(3)[None]),
    "sample": lambda values: cutex.sample(values[0, 0], values[0, 0, :, :2]),
    "projector": lambda values: PROJECTOR.T(PROJECTOR(values)) / 64,
}


@pytest.mark.parametrize("name", ["cupy", "torch"])
@pytest.mark.parametrize("call", CALLS)
def test_work_is_ordered_on_the_callers_stream_and_the_host_does_not_wait(gpu, name, call):
    assert on_a_side_stream(name, CALLS[call]) == (pytest.approx(1, abs=1e-5), False)


@pytest.mark.parametrize(("name", "kind"), [("cupy", _libraries.CuPy), ("torch", _libraries.Torch)])
def test_that_fails_on_another_stream(gpu, monkeypatch, name, kind):
    monkeypatch.setattr(kind, "queue", lambda _, number: _devices.gpu_queue(number))
    assert on_a_side_stream(name, CALLS["linear"])[0] == 0


def test_a_result_is_written_in_place_with_no_other_memory(gpu):
    cupy = pytest.importorskip("cupy")
    image, out = cupy.ones((2, 4096, 4096), "f4")
    cutex.release_memory()
    before = cupy.cuda.runtime.memGetInfo()[0]
    ndimage.shift(image, 0.5, out, order=1)
    assert before - cupy.cuda.runtime.memGetInfo()[0] < image.nbytes / 2 and out[0, 0] == 0


def test_an_array_on_a_gpu_stays_there(gpu):
    cupy = pytest.importorskip("cupy")
    with pytest.raises(ValueError, match="cuda:0"):
        ndimage.shift(cupy.ones(4), 1, device="cpu")
    with pytest.raises(TypeError, match="its device"):
        ndimage.shift(cupy.ones(4), 1, np.ones(4))


def test_what_cannot_be_written_or_traced():
    torch, jax = pytest.importorskip("torch"), pytest.importorskip("jax")
    values = torch.ones(4, dtype=torch.complex64)
    with pytest.raises(TypeError, match="conjugated"):
        ndimage.shift(values, 1, values.clone().conj())
    with pytest.raises(TypeError, match="jax.jit"):
        jax.jit(lambda array: ndimage.shift(array, 1))(np.ones(4))


def test_a_result_outlasts_the_work_that_jax_has_queued_on_it(gpu):
    jax = pytest.importorskip("jax")
    first, second = (jax.numpy.full((2048, 2048), value, "float32") for value in (1, 2))

    @jax.jit
    def late(array):
        return (
            jax.lax.fori_loop(0, 300, lambda _, square: jax.numpy.tanh(square @ square), first)[0, 0] * array
        )

    for _ in range(3):
        result = late(ndimage.shift(first, 0, order=1))
        later = [ndimage.shift(second, 0, order=1) for _ in range(3)]
        assert float(result.max()) == 1 and float(later[-1].min()) == 2
