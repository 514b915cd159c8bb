"""Rotates a picture and reconstructs a scan with a freshly installed package. Usage: installed.py PICTURE"""

import importlib.metadata
import importlib.resources
import subprocess
import sys
from pathlib import Path

import numpy as np

import cutex

assert Path(cutex.__file__).is_relative_to(sys.prefix)
assert importlib.resources.files(cutex).joinpath("py.typed").is_file()
assert [need for need in importlib.metadata.requires("cutex") if "extra" not in need] == ["numpy>=1.24"]

picture, metadata = cutex.io.read(sys.argv[1])
cutex.io.write("turned.png", cutex.ndimage.rotate(picture, 90, order=1), metadata)
assert np.array_equal(cutex.io.read("turned.png")[0], np.rot90(picture))

# This is the scan of a disc whose attenuation is 1.
np.save("scan.npy", np.tile(2 * np.sqrt(np.clip(400 - (np.arange(64) - 31.5) ** 2, 0, None)), (90, 1)))
image = cutex.tomo.reconstruct("scan.npy", angles="0:180")
assert abs(image[24:40, 24:40].mean() - 1) < 0.01
command = Path(sys.executable).with_name("cutex")
subprocess.run([command, "reconstruct", "scan.npy", "--angles", "0:180", "-o", "image.npy"], check=True)
assert np.array_equal(np.load("image.npy"), image)
