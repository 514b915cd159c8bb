"""The package within a process: the GIL, threads, Ctrl-C, fork, and the driver's symbols."""

import ctypes
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from numpy.testing import assert_array_equal

import cutex
from cutex import ndimage, tomo

PRELUDE = "import os, signal, threading, numpy as np, cutex\nfrom cutex import ndimage, tomo\n"


def python(code, prelude=PRELUDE):
    done = subprocess.run(
        [sys.executable, "-c", prelude + code], capture_output=True, text=True, timeout=120, check=False
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize(
    "job",
    [
        "tomo.reconstruct(np.zeros((200, 8, 200)), angles='0:180', method='sirt', iterations=10**8, output='a.h5')",
        "tomo.Projector(tomo.Geometry.parallel(range(360), 512), device='cpu')(np.broadcast_to(1.0, (5000, 512, 512))[:])",
    ],
)
def test_ctrl_c_stops_a_long_job_while_other_threads_run(job):
    """The timer's thread can send its signal only if the job has released the GIL."""
    code = f"""
signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Timer(1, os.kill, [os.getpid(), signal.SIGINT]).start()
try:
    {job}
except KeyboardInterrupt:
    print(ndimage.shift([1.0, 2.0], 1, order=0, device="cpu"))
"""
    assert python(code) == "[0. 1.]\n" and os.listdir() == []


def test_threads_share_a_projector(rng):
    A = tomo.Projector(
        tomo.Geometry.cone(range(0, 360, 20), (12, 16), source_distance=90, detector_distance=9)
    )
    volumes, start = rng.random((16, *A.shape), "f4"), threading.Barrier(16)

    def work(volume):
        return A.T(A(ndimage.rotate(volume, 10, reshape=False)))

    def together(volume):
        start.wait()
        return [work(volume) for _ in range(10)][-1]

    with ThreadPoolExecutor(16) as pool:
        assert_array_equal(list(pool.map(together, volumes)), [work(volume) for volume in volumes])


FORK = """
def work(device):
    return tomo.reconstruct(ndimage.zoom(np.eye(20), 2, device=device), angles="0:180", device=device)
expected = work(None)
if os.fork() == 0:
    try:
        work(None)
    except RuntimeError as error:
        print(error)
    print(np.array_equal(work("cpu"), expected))
else:
    assert os.wait()[1] == 0
"""


def test_the_cpu_works_after_a_fork():
    assert python(FORK).endswith("True\n")


def test_the_gpu_is_a_clear_error_after_a_fork(gpu):
    assert "after a fork" in python(FORK)


def test_the_drivers_functions_are_not_exported():
    module = ctypes.CDLL(cutex._native.__file__)
    assert (
        hasattr(module, "PyInit__native")
        and not hasattr(module, "cuInit")
        and not hasattr(module, "cuLaunchKernel")
    )


@pytest.mark.parametrize("is_cutex_first", [False, True])
def test_a_driver_that_is_loaded_globally(gpu, is_cutex_first):
    """A bypassed forwarder would not record the driver's code, and the error would then be the unknown one."""
    pytest.importorskip("torch")
    others = "ctypes.CDLL('libcuda.so.1', os.RTLD_GLOBAL); import torch; torch.ones(1, device='cuda')\n"
    steps = [
        others,
        "sys.setdlopenflags(os.RTLD_GLOBAL | os.RTLD_NOW); import cutex._native; sys.setdlopenflags(2)\n",
    ]
    code = """
print(cutex.ndimage.shift(torch.arange(3.0, device="cuda"), 1, order=1).tolist())
try:
    cutex._native.empty(cutex._devices.gpu_queue(0), [torch.cuda.mem_get_info()[1] - 2**20], "uint8")
except MemoryError:
    print("out of memory")
"""
    prelude = "import ctypes, os, sys, numpy\n" + "".join(steps[::-1] if is_cutex_first else steps)
    assert python(code, prelude) == "[0.0, 0.0, 1.0]\nout of memory\n"
