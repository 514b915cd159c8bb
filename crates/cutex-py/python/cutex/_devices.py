"""Chooses the queue on which a call runs."""

import functools
import threading

from . import _native
from ._notes import warn

# The most streams of other libraries whose queues are cached. A queue keeps its stream alive.
MAX_STREAMS = 64

_gpus: dict[int, _native.Queue] = {}
_streams: dict[tuple[int, int, bool], _native.Queue] = {}
_owned: list[tuple[int, int, bool]] = []
# Ctrl-C interrupts all work on a CPU queue, so each thread has its own queue.
_thread = threading.local()


def cpu_queue() -> _native.Queue:
    if not hasattr(_thread, "queue"):
        _thread.queue = _native.Queue("cpu")
    queue: _native.Queue = _thread.queue
    return queue


def gpu_queue(gpu: int) -> _native.Queue:
    """Returns the queue on cutex's own stream of a GPU."""
    return _gpus.get(gpu) or _gpus.setdefault(gpu, _native.Queue(f"cuda:{gpu}"))


def stream_queue(gpu: int, handle: int, stream: object) -> _native.Queue:
    """Returns a queue on another library's stream. `stream` is the object that owns it, or `None`."""
    # The driver reuses handles, so a stream with an owner must not get the queue of an earlier one without.
    key = gpu, handle, stream is None
    queue = _streams.get(key)
    if queue is None:
        if stream is not None:
            _owned.append(key)
        if len(_owned) > MAX_STREAMS:
            _streams.pop(_owned.pop(0), None)
        queue = _streams.setdefault(key, gpu_queue(gpu).adopt(handle, stream))
    return queue


@functools.cache
def gpu_of(device: str) -> int | None:
    """Returns the index of the GPU that a device name selects, or `None` for the CPU."""
    queue = _native.Queue(device)
    if queue.gpu is not None:
        _gpus.setdefault(queue.gpu, queue)
    elif queue.fallback_reason and _native.gpu_count():
        warn([f"using the CPU. {queue.fallback_reason}"])
    return queue.gpu


def chosen_queue(device: object) -> _native.Queue:
    gpu = gpu_of("auto" if device is None else str(device))
    return cpu_queue() if gpu is None else gpu_queue(gpu)


def best_device() -> str:
    """The device on which NumPy arrays are processed by default: the first GPU that works, or the CPU.

    >>> best_device() in ["cpu", "cuda:0"]
    True
    """
    gpu = gpu_of("auto")
    return "cpu" if gpu is None else f"cuda:{gpu}"


def release_memory() -> None:
    """Waits for the GPUs, and frees the memory that cutex keeps for reuse.

    It also drops cutex's references to the arrays of recent calls, which are otherwise held until a later
    call.

    >>> release_memory()
    """
    for queue in [*_streams.values(), *_gpus.values()]:
        queue.release_memory()
