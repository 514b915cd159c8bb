"""The `cutex` command beside the Python libraries that its users know.

| Variable | Effect |
|---|---|
| `CUTEX` | The program, if it is not Cargo's debug build |
| `CUTEX_DEVICE` | The device, which is `cpu` by default |
| `CUTEX_SEEDS` | How many random files are compared with h5py and with tifffile. The default is 150 |
| `CUTEX_DATA` | A folder of real scans, photographs and files. The tests that need it are skipped without it |
"""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
DATA = Path(os.environ.get("CUTEX_DATA", ROOT.parent / "shared/data")).resolve()


class Cutex:
    def __init__(self):
        self.device = os.environ.get("CUTEX_DEVICE", "cpu")
        self.program = os.environ.get("CUTEX", ROOT / "target/debug/cutex")

    def command(self, line, *paths):
        """Each {} of the line stands for a path."""
        paths = iter(paths)
        return [
            self.program,
            "--device",
            self.device,
            *(next(paths) if word == "{}" else word for word in line.split()),
        ]

    def __call__(self, line, *paths, status=0):
        done = subprocess.run(self.command(line, *paths), capture_output=True, text=True, check=False)
        assert done.returncode in np.atleast_1d(status), done.stderr
        assert "panicked" not in done.stderr
        return done.stdout + done.stderr

    def array(self, line, *paths):
        self(line + " -o result.npy", *paths)
        return np.load("result.npy")

    def read(self, path):
        return self.array("warp {} --zoom 1 --order 0", path)

    def refuses(self, line, *parts, paths=(), status=1):
        before = set(os.listdir())
        message = self(line + " -o refused.npy", *paths, status=status)
        assert all(part in message for part in parts), message
        assert set(os.listdir()) == before

    def peak_memory(self, line, error=""):
        """In bytes. A small parent starts it, since a child inherits the high-water mark."""
        script = "import os,sys; print(os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)[2].ru_maxrss)"
        done = subprocess.run(
            ["python3", "-S", "-c", script, *self.command(line)], capture_output=True, text=True, check=True
        )
        assert error in done.stderr and ("error" in done.stderr) == bool(error), done.stderr
        return int(done.stdout.split()[-1]) * 1024

    def idle_memory(self):
        """The peak of a tiny job, in bytes. On a GPU most of it is the driver's."""
        np.save("tiny.npy", np.ones((8, 8), "f4"))
        return self.peak_memory("warp tiny.npy --zoom 1 -o idle.npy")

    def bytes_read(self, line):
        """Linux adds what a child has read to its parent's count when the child ends."""

        def count():
            return int(Path("/proc/self/io").read_text().split()[1])

        if not Path("/proc/self/io").exists() or count() == count():
            pytest.skip("this system does not count the bytes that a process reads")
        before = count()
        self(line)
        return count() - before


@pytest.fixture
def cutex(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Cutex()


@pytest.fixture
def data():
    if not DATA.is_dir():
        pytest.skip(f"there is no data in {DATA}")
    return DATA


@pytest.fixture
def rng():
    return np.random.default_rng(1)
