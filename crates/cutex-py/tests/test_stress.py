"""Many threads, many calls and too little memory on one GPU, and streams that are captured or come and go."""

import gc
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import scipy.ndimage
from numpy.testing import assert_allclose

import cutex
from cutex import ndimage, tomo

THREADS = 16
CALLS_IN_A_ROUND = 5


@pytest.fixture
def cupy(gpu):
    return pytest.importorskip("cupy")


def used_memory(cupy):
    """The bytes in use on the host, in CuPy's arrays, and elsewhere on the GPU."""
    cupy.cuda.Device().synchronize()
    cutex.release_memory()
    gc.collect()
    free, total = cupy.cuda.runtime.memGetInfo()
    pool = cupy.get_default_memory_pool()
    resident = int(Path("/proc/self/statm").read_text().split()[1]) * 4096
    return np.array([resident, pool.used_bytes(), total - free - pool.total_bytes()])


def test_100_000_calls_from_16_threads_keep_memory_level(cupy, rng):
    """The threads share a projector. Half of them have streams of their own."""
    volumes = rng.random((THREADS, 6, 12, 12), "f4")
    geometry = tomo.Geometry.cone(range(0, 360, 30), (8, 16), source_distance=90, detector_distance=9)
    A = tomo.Projector(geometry, volumes.shape[1:])
    streams = [
        cupy.cuda.Stream(non_blocking=True) if index % 2 else cupy.cuda.Stream.null
        for index in range(THREADS)
    ]

    def calls(volume, source, index):
        turned = ndimage.rotate(volume, 10, reshape=False) + ndimage.shift(volume, 0.3, order=1)
        return A.T(A(turned)), source.affine_transform(np.eye(3), index / THREADS)

    def work(index, rounds):
        with streams[index]:
            volume = cupy.array(volumes[index])
            source = cutex.Prepared(volume, order=3)
            for _ in range(rounds):
                results = calls(volume, source, index)
            return [result.get() for result in results]

    with ThreadPoolExecutor(THREADS) as pool:
        list(pool.map(work, range(THREADS), [100] * THREADS))
        before = used_memory(cupy)
        results = list(pool.map(work, range(THREADS), [100_000 // THREADS // CALLS_IN_A_ROUND] * THREADS))
        growth = used_memory(cupy) - before
    assert (growth < [16 << 20, 1 << 16, 16 << 20]).all(), growth
    for index, (projected, moved) in enumerate(results):
        assert_allclose(
            projected, calls(volumes[index], cutex.Prepared(volumes[index]), index)[0], rtol=1e-4, atol=1e-3
        )
        assert_allclose(moved, scipy.ndimage.shift(volumes[index], -index / THREADS), atol=1e-5)


def test_work_goes_on_after_running_out_of_memory(cupy):
    volume = cupy.ones((256, 512, 512), "f4")
    A = tomo.Projector(tomo.Geometry.parallel(range(180), (256, 512)), volume.shape)
    turned, scan = cupy.empty_like(volume), cupy.empty(A.geometry.shape, "f4")
    # Each needs 256 MB for the spline.
    jobs = [
        lambda: ndimage.rotate(volume, 30, reshape=False, output=turned),
        lambda: cutex.Prepared(volume, order=3),
    ]
    for job in jobs:
        job()
    for _ in range(3):
        cutex.release_memory()
        ballast = cupy.cuda.runtime.malloc(cupy.cuda.runtime.memGetInfo()[0] - (64 << 20))
        try:
            for job in jobs:
                with pytest.raises(MemoryError, match="out of memory"):
                    job()
        finally:
            cupy.cuda.runtime.free(ballast)
        jobs[0]()
        assert_allclose(
            [float(turned[9, 256, 256]), float(A(volume, out=scan)[0, 9, 256])], [1, 512], rtol=1e-4
        )


def test_a_stream_may_get_the_handle_of_an_external_one(cupy):
    runtime, image = cupy.cuda.runtime, cupy.ones((8, 8), "f4")
    for _ in range(4):
        handle = runtime.streamCreate()
        with cupy.cuda.ExternalStream(handle):
            ndimage.shift(image, 0.5)
        cutex.release_memory()
        runtime.streamDestroy(handle)
        with cupy.cuda.Stream() as stream:
            source = cutex.Prepared(image, order=3)
            assert_allclose(source.affine_transform(np.eye(2)).get(), 1, atol=1e-5)
        # The source frees its memory on the stream, so it must have kept the stream alive.
        survivor = weakref.ref(stream)
        del stream
        gc.collect()
        assert survivor() is not None
        del source
        cutex.release_memory()


def test_capture_into_a_graph_is_refused(cupy):
    image, out = cupy.ones((2, 8, 8), "f4")
    with cupy.cuda.Stream(non_blocking=True) as stream:
        ndimage.shift(image, 0.5, out)
        stream.begin_capture()
        with pytest.raises(RuntimeError, match="CUDA graph"):
            ndimage.shift(image, 0.5, out)
        stream.end_capture()
        assert_allclose(ndimage.shift(2 * image, 0.5, mode="nearest").get(), 2, atol=1e-5)
    cutex.release_memory()
