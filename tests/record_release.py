"""Records what the first release's command does, into data/release.npz. Usage: record_release.py PROGRAM"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

CONE = "--beam cone --source-distance 60 --detector-distance 30 --angles 0:360"
# The last word of each line is its output, which later lines may read.
COMMANDS = [
    "phantom --size 12 -o head.npy",
    "warp head.npy --zoom 1.5 --order 3 -o head.nii.gz",
    "warp head.nii.gz --rotate 20 --shape 9,14,15 --mode reflect -o turned.nii",
    "warp turned.nii --matrix shear.txt --exact --cval -2.5 -o sheared.tif",
    "warp sheared.tif --zoom 0.7 --order 0 -o preview.png",
    "warp preview.png --rotate -100 --order 3 --mode grid-wrap --exact -o preview.tif",
    "warp photo.npy --matrix perspective.txt --mode nearest -o photo.png",
    "warp photo.png --map map.npy --mode grid-constant --cval 40 -o mapped.tif",
    "warp labels.npy --rotate 45 --order 0 -o labels.nii",
    "sample photo.npy points.txt --address mirror --normalized -o samples.npy",
    "project head.npy --angles 0:180 --views 24 --detector 12,20 -o parallel.tif",
    "reconstruct parallel.tif --angles 0:180 --center 9.4 --filter hann --slices 3:7 -o fbp.npy",
    "reconstruct parallel.tif --angles 0:180 --method sirt --iterations 5 --non-negative --size 12 -o sirt.nii",
    f"project head.npy {CONE} --views 25 --detector 24,24 -o cone.npy",
    f"reconstruct cone.npy {CONE} --method fdk --size 12 --exact -o fdk.tif",
    "project head.npy --beam fan --source-distance 60 --detector-distance 0 --angles 0:360 --views 20 -o fan.npy",
    "reconstruct fan.npy --beam fan --source-distance 60 --detector-distance 0 --angles 0:360 --method cgls --iterations 3 -o cgls.npy",
    "project head.npy --angles 0:180 --views 60 --detector 12,28 --center 14.3 -o shifted.npy",
    "reconstruct shifted.npy --angles 0:180 --center auto --slices 5:7 -o centered.npy",
    "reconstruct counts.npy --flat flat.npy --dark dark.npy --angles 0:360 --center 5 -o corrected.npy",
    "project head.npy --beam cone --vectors sources.txt --detector 22,24 -o tilted.npy",
    "reconstruct tilted.npy --beam cone --vectors sources.txt --method sirt --iterations 3 --size 12 -o tilted.tif",
    "project head.npy --beam parallel --vectors rays.txt --detector 14,20 --exact -o oblique.npy",
    "reconstruct oblique.npy --beam parallel --vectors rays.txt --method cgls --iterations 3 --size 12 --exact -o oblique.nii",
]


def vectors(rng, source_distance, detector_distance):
    """A circular scan of 21 views, each of which is displaced and tilted at random."""
    angles = np.linspace(0, 2 * np.pi, 21, endpoint=False)
    sin, cos, zero = np.sin(angles), np.cos(angles), np.zeros(21)
    outward = np.column_stack([sin, -cos, zero])
    circle = [source_distance * outward, -detector_distance * outward, cos, sin, zero, zero, zero, zero + 1]
    return np.column_stack(circle) + rng.uniform(-0.05, 0.05, (21, 12))


def main(program):
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        np.save(folder / "photo.npy", rng.integers(0, 256, (11, 13, 3), "u1"))
        np.save(folder / "labels.npy", rng.integers(0, 2**31, (9, 8), "i4"))
        np.save(folder / "map.npy", rng.uniform(-2, 14, (2, 6, 7)))
        np.savetxt(folder / "shear.txt", [[1, 0, 0, 0.5], [0, 1, 0.2, 0], [0.1, 0, 1, -1]])
        np.savetxt(folder / "perspective.txt", [[1, 0.1, 0], [0, 1, 1], [0.01, 0.02, 1]])
        np.savetxt(folder / "points.txt", rng.uniform(-1, 2, (20, 3)))
        for file, frames, level in [("counts", 20, 500), ("flat", 5, 900), ("dark", 5, 50)]:
            np.save(folder / f"{file}.npy", rng.poisson(level, (frames, 2, 12)).astype("u2"))
        np.savetxt(folder / "sources.txt", vectors(rng, 60, 30))
        np.savetxt(folder / "rays.txt", vectors(rng, 1, 0))
        for line in COMMANDS:
            subprocess.run([program, "--device", "cpu", *line.split()], cwd=folder, check=True)
        files = {path.name: np.fromfile(path, "u1") for path in folder.iterdir()}
    np.savez_compressed(Path(__file__).parent / "data/release.npz", commands=COMMANDS, **files)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
