"""Times a reconstruction from file to file in RAM, against `cat` of its input and `cp` of its output.

Usage: files.py CUTEX [MORE PROGRAMS TO COMPARE]
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import tifffile

VIEWS, ROWS, COLUMNS = 2048, 256, 2048
FLAT, DARK, NOISE = 40_000, 100, 200
RADIUS = 900
# The object is a cylinder whose attenuation grows from slice to slice.
ATTENUATION = np.linspace(2e-4, 1e-3, ROWS)
ROUNDS = 3


def random_scan() -> Any:
    chords = 2 * np.sqrt(np.clip(RADIUS**2 - (np.arange(COLUMNS) - (COLUMNS - 1) / 2) ** 2, 0, None))
    view = DARK + (FLAT - DARK) * np.exp(-np.outer(ATTENUATION, chords))
    counts = np.random.default_rng(1).integers(0, 2 * NOISE + 1, (VIEWS, ROWS, COLUMNS), dtype="u2")
    counts += np.rint(view - NOISE).astype("u2")
    return counts


def save(counts: Any) -> dict[str, tuple[list[str], list[str]]]:
    """Returns the arguments and the files of each form of the scan."""
    flats, darks = (np.full((8, ROWS, COLUMNS), level, "u2") for level in (FLAT, DARK))
    chunked: dict[str, Any] = {"chunks": (1, ROWS, COLUMNS)}
    forms = {}
    for name, path, layout in [
        ("Contiguous HDF5", "contiguous.h5", {}),
        ("HDF5, a chunk for each view", "chunked.h5", chunked),
        ("HDF5 with gzip", "gzip.h5", {**chunked, "compression": "gzip"}),
    ]:
        with h5py.File(path, "w") as file:
            data = file.create_dataset("exchange/data", counts.shape, counts.dtype, **layout)
            if "compression" in layout:
                with ThreadPoolExecutor() as pool:
                    for index, chunk in enumerate(pool.map(lambda view: zlib.compress(view, 1), counts)):
                        data.id.write_direct_chunk((index, 0, 0), chunk)
            else:
                data[:] = counts
            file["exchange/data_white"], file["exchange/data_dark"] = flats, darks
        forms[name] = ([path], [path])
    Path("views").mkdir()
    paths = [f"views/{index:04}.tif" for index in range(VIEWS)]
    for path, view in zip(paths, counts, strict=True):
        tifffile.imwrite(path, view)
    np.save("flats.npy", flats)
    np.save("darks.npy", darks)
    forms["A folder of TIFFs"] = (["views", "--flat", "flats.npy", "--dark", "darks.npy"], paths)
    return forms


def seconds(*command: str) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def check(path: str) -> None:
    middle = slice(COLUMNS // 2 - 200, COLUMNS // 2 + 200)
    error = np.abs(tifffile.memmap(path)[:, middle, middle].mean((1, 2)) / ATTENUATION - 1).max()
    if not error < 0.005:
        raise RuntimeError(f"a slice's attenuation is off by {error:.2%}")


PROGRAMS = [os.path.abspath(program) for program in sys.argv[1:]]
CARD = subprocess.check_output(["nvidia-smi", "--query-gpu=name", "--format=csv,noheader"], text=True)
print(f"\nOn {CARD.splitlines()[0]}, with {len(os.sched_getaffinity(0))} CPU cores\n")
print("| Input | cutex, s | cat, s | cp, s | Time over cat and cp |\n|---|---|---|---|---|")
with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
    os.chdir(folder)
    for name, (arguments, files) in save(random_scan()).items():
        for program in PROGRAMS:
            rounds = []
            for _ in range(ROUNDS):
                flags = ["--device", "cuda", "--angles", "0:180", "-o", "volume.tif"]
                own = seconds(program, "reconstruct", *arguments, *flags)
                rounds.append((own, seconds("cat", *files), seconds("cp", "volume.tif", "copy.tif")))
                check("volume.tif")
                os.remove("volume.tif")
                os.remove("copy.tif")
            own, cat, cp = map(statistics.median, zip(*rounds, strict=True))
            print(f"| {name} | {own:.2f} | {cat:.2f} | {cp:.2f} | {own / (cat + cp):.2f} |", flush=True)
