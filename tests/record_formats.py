"""Writes a small file for each feature of the formats that cutex reads, into data/formats.zip.

`damaged_files.rs` mutates them. A name that starts with `scan` is a raw scan, and one with `itk` or `flirt` a transform.
"""

import os
import tempfile
import zipfile
from pathlib import Path

import h5py
import hdf5plugin
import nibabel
import numpy as np
import SimpleITK as sitk
import tifffile
from PIL import Image

VOLUME = (np.arange(3 * 6 * 8).reshape(3, 6, 8) // 5).astype("u2")
STACK = np.stack([np.stack([VOLUME, VOLUME + 1], 1)] * 2)


def arrays_and_pictures():
    np.save("c.npy", VOLUME)
    np.save("fortran.npy", np.asfortranarray(VOLUME.astype(">f4")))
    np.savez_compressed("one.npz", volume=VOLUME)
    exif = Image.Exif()
    exif[0x0112] = 6
    for name in ["turned.png", "turned.jpg"]:
        Image.fromarray(np.moveaxis(VOLUME, 0, -1).astype("u1")).save(name, exif=exif)
    Path("table.txt").write_text("# angles\nview;angle\n1;0,5\n2;1,5\n3;2,5\n")


def tiffs():
    calibration = {
        "axes": "TZCYX",
        "spacing": 2.5,
        "unit": "um",
        "finterval": 0.1,
        "cf": 0,
        "c0": -8,
        "c1": 2,
    }
    tifffile.imwrite("imagej.tif", STACK, imagej=True, resolution=(4, 4), metadata=calibration)
    sizes = {
        "axes": "TZCYX",
        "PhysicalSizeX": 0.2,
        "PhysicalSizeY": 0.2,
        "PhysicalSizeZ": 1,
        "TimeIncrement": 3,
    }
    tifffile.imwrite("ome.tif", STACK, ome=True, metadata=sizes)
    tifffile.imwrite("shaped.tif", STACK, metadata={"axes": "TZCYX"}, bigtiff=True, byteorder=">")
    grey = {"photometric": "minisblack", "metadata": None}
    tifffile.imwrite("tiles.tif", VOLUME, tile=(16, 16), compression="zlib", predictor=True, **grey)
    tifffile.imwrite("strips.tif", VOLUME, rowsperstrip=2, compression="lzw", **grey)
    tifffile.imwrite("bits.tif", VOLUME > 9, **grey)
    tifffile.imwrite("planar.tif", VOLUME, photometric="rgb", planarconfig="separate", metadata=None)
    Image.fromarray(VOLUME[0].astype("u1")).convert("P").save("palette.tif")


def niftis():
    affine = np.diag([1.5, -1, 2, 1])
    image = nibabel.Nifti1Image(VOLUME.T, affine)
    image.set_qform(affine, 1)
    image.header.set_slope_inter(2, 1)
    image.to_filename("volume.nii")
    nibabel.Nifti1Image(VOLUME.T, affine).to_filename("volume.nii.gz")
    nibabel.Nifti2Image(STACK.transpose(4, 3, 1, 0, 2), affine).to_filename("series.nii")


def hdf5s():
    filters = {
        "plain": {},
        "gzip": {"compression": "gzip", "shuffle": True, "fletcher32": True},
        "lzf": {"compression": "lzf"},
        "lz4": hdf5plugin.LZ4(),
        "zstd": hdf5plugin.Zstd(),
        "blosc": hdf5plugin.Blosc(),
        "bitshuffle": hdf5plugin.Bitshuffle(),
    }
    # Chunks must be this large for every filter to compress them.
    views = np.tile(VOLUME, (1, 2, 4))
    for name, options in filters.items():
        with h5py.File(f"scan-{name}.h5", "w") as file:
            file.create_dataset(
                "exchange/data", data=views, chunks=(2, 12, 32) if options else None, **options
            )
            if not options:
                file["exchange/data"].attrs["axes"] = "theta:y:x"
                file["exchange/data_white"], file["exchange/theta"] = views[:2], [0, 60, 120.0]
    with h5py.File("scan-nexus.h5", "w") as file:
        groups = {"entry": "entry", "entry/instrument": "instrument", "entry/sample": "sample"}
        for path, kind in (groups | {"entry/instrument/detector": "detector"}).items():
            file.create_group(path).attrs["NX_class"] = f"NX{kind}"
        file["raw"], file["entry/sample/rotation_angle"] = VOLUME, [0, 0, 90.0]
        layout = h5py.VirtualLayout(VOLUME.shape, VOLUME.dtype)
        layout[::2], layout[1] = (source := h5py.VirtualSource(".", "raw", VOLUME.shape))[:2], source[2]
        detector = file["entry/instrument/detector"]
        detector.create_virtual_dataset("data", layout)
        detector["image_key"] = [1, 0, 0]


def transforms():
    affine = sitk.AffineTransform([1, 0.1, 0, 0, 0.9, 0, 0.2, 0, 1], [1, 2, 3], [4, 3, 1])
    parts = [affine, sitk.Euler3DTransform([1, 1, 1], 0.1, 0.2, 0.3), sitk.Similarity3DTransform()]
    sitk.WriteTransform(sitk.CompositeTransform(parts), "itk.txt")
    sitk.WriteTransform(affine, "itk.mat")
    sitk.WriteImage(sitk.GetImageFromArray(np.full((2, 3, 4, 3), 0.5, "f4"), isVector=True), "itk.nii")
    np.savetxt("flirt.txt", np.eye(4), "%g")


def main():
    target = Path(__file__).resolve().parent / "data/formats.zip"
    with (
        tempfile.TemporaryDirectory() as folder,
        zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive,
    ):
        os.chdir(folder)
        for write in [arrays_and_pictures, tiffs, niftis, hdf5s, transforms]:
            write()
        for name in sorted(os.listdir()):
            archive.write(name)


if __name__ == "__main__":
    main()
