"""Files read and written, against Pillow, tifffile, NumPy, NiBabel and h5py."""

import gzip
from pathlib import Path

import h5py
import nibabel
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageOps

TYPES = ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8"]


def values(rng, shape, kind):
    if kind[0] == "f":
        return rng.normal(size=shape).astype(kind)
    return rng.integers(np.iinfo(kind).min, np.iinfo(kind).max, shape, dtype=kind)


def assert_same(actual, expected, name=""):
    assert_array_equal(
        actual, np.asarray(expected).astype(expected.dtype.newbyteorder("=")), str(name), strict=True
    )


def test_the_png_suite(cutex, data):
    files = sorted((data / "formats/png").glob("*.png"))
    assert len(files) > 150
    for path in files:
        image, ours = Image.open(path), cutex.read(path)
        if image.mode == "I;16":
            assert_array_equal(np.atleast_3d(ours)[..., 0], np.array(image), path.name)
            continue
        # Pillow keeps the high byte of 16-bit colour, and does not scale the transparent level of a shallow grey.
        ours = np.atleast_3d(ours >> 8 if ours.dtype == np.uint16 else ours)
        theirs = np.atleast_3d(image.convert(["L", "LA", "RGB", "RGBA"][ours.shape[2] - 1]))
        kept = slice(-1) if "transparency" in image.info and image.mode != "P" else slice(None)
        assert_array_equal(ours[..., kept], theirs[..., kept], path.name)


def test_the_tiffs_of_other_programs(cutex, data):
    files = sorted((data / "formats/tiff").iterdir())
    assert len(files) > 25
    for path in files:
        with tifffile.TiffFile(path) as file:
            series = file.series[0]
            if series.keyframe.photometric == tifffile.PHOTOMETRIC.PALETTE:
                assert_same(cutex.read(path), np.array(Image.open(path).convert("RGB")))
            elif "S" in series.axes:
                theirs = np.moveaxis(series.asarray(), series.axes.index("S"), -1)
                assert_allclose(cutex.read(path), theirs, rtol=1e-7, strict=True)
            else:
                assert_same(cutex.read(path), series.asarray(), path)


@pytest.mark.filterwarnings("ignore:Reading `.npy`")
def test_the_npy_and_nifti_files_of_other_programs(cutex, data):
    arrays, volumes = sorted((data / "formats/npy").iterdir()), sorted((data / "formats/nifti").iterdir())
    assert len(arrays) > 10 and len(volumes) > 3
    for path in arrays:
        if np.iscomplexobj(theirs := np.load(path)):
            cutex.refuses("warp {} --zoom 1", "complex", paths=[path])
        else:
            assert_allclose(
                cutex.read(path), theirs.astype(theirs.dtype.newbyteorder("=")), rtol=1e-7, strict=True
            )
    for path in volumes:
        assert_array_equal(cutex.read(path), nibabel.load(path).get_fdata().T)


@pytest.mark.parametrize("kind", TYPES)
def test_every_type_goes_through_every_format(cutex, rng, kind):
    volume = values(rng, (5, 6, 7), kind)
    np.save("in.npy", np.asfortranarray(volume.astype(">" + kind)))

    def nifti(name):
        return np.asarray(nibabel.load(name).dataobj).T.astype(kind)

    def hdf5(name):
        with h5py.File(name) as file:
            return file["exchange/data"][:]

    def folder(name):
        return tifffile.imread(sorted(Path(name).iterdir()))

    loaders = {"a.npy": np.load, "a.TIF": tifffile.imread, "a.nii": nifti, "a.nii.gz": nifti}
    for name, load in (loaders | {"a.h5": hdf5, "slices/": folder}).items():
        cutex(f"warp in.npy --zoom 1 --order 0 -o {name}")
        assert_same(load(name), volume, name)
        assert_array_equal(cutex.read(name), volume)


@pytest.mark.parametrize("channels", [2, 3, 4])
def test_channels_are_no_axis(cutex, rng, channels):
    for shape in [(6, 7, channels), (5, 6, 7, channels)]:
        np.save("in.npy", image := values(rng, shape, "u2"))
        cutex("warp in.npy --rotate 180 --exact -o a.tif")
        assert_same(tifffile.imread("a.tif"), image[..., ::-1, ::-1, :])
        assert_same(cutex.array("warp a.tif --rotate 180 --exact"), image)
    np.save("in.npy", thin := values(rng, (5, 6, channels), "u1"))
    assert_same(cutex.array(f"warp in.npy --rotate 180 --shape 5,6,{channels}"), thin[:, ::-1, ::-1])


@pytest.mark.parametrize("compression", [None, "lzw", "zlib", "packbits"])
def test_tiff_layouts(cutex, rng, compression):
    for layout in [
        {"rowsperstrip": 7},
        {"tile": (16, 32)},
        {"tile": (64, 128), "bigtiff": True, "byteorder": ">"},
    ]:
        options = {"compression": compression, "predictor": compression in ("lzw", "zlib"), **layout}
        for kind in ["u1", "i2", "f4"]:
            volume, color = values(rng, (3, 37, 70), kind), values(rng, (2, 32, 70, 3), kind)
            for photometric in ["minisblack", "miniswhite"]:
                tifffile.imwrite("a.tif", volume, photometric=photometric, **options)
                assert_same(cutex.read("a.tif"), volume, options)
            tifffile.imwrite("a.tif", color, photometric="rgb", **options)
            assert_same(cutex.read("a.tif"), color, options)
            tifffile.imwrite(
                "a.tif", np.moveaxis(color, 3, 1), photometric="rgb", planarconfig="separate", **options
            )
            assert_same(cutex.read("a.tif"), color, options)


def test_many_lzw_tiles_that_stick_out(cutex, rng):
    tifffile.imwrite("a.tif", volume := values(rng, (200, 37, 70), "f4"), compression="lzw", tile=(16, 32))
    assert_same(cutex.read("a.tif"), volume)


def test_tiff_dialects(cutex, rng):
    stack = values(rng, (5, 2, 9, 8), "u2")
    for options in [{"imagej": True}, {"imagej": True, "truncate": True}, {"ome": True}]:
        tifffile.imwrite("a.tif", stack, metadata={"axes": "ZCYX"}, **options)
        assert_same(cutex.read("a.tif"), np.moveaxis(stack, 1, -1), options)
        tifffile.imwrite("a.tif", stack, metadata={"axes": "TZYX"}, **options)
        assert_same(cutex.read("a.tif"), stack, options)
    tifffile.imwrite("a.tif", stack.swapaxes(0, 1), ome=True, metadata={"axes": "CZYX"})
    assert_same(cutex.read("a.tif"), np.moveaxis(stack, 1, -1))
    tifffile.imwrite("a.tif", stack, photometric="minisblack")
    cutex.refuses("warp a.tif --zoom 1", "fourth dimension", "--axes")

    tifffile.imwrite("a.tif", stack[:, 0], truncate=True)
    assert_same(cutex.read("a.tif"), stack[:, 0])
    tifffile.imwrite("a.tif", stack[:, 0], imagej=True)
    assert "taken for slices" in cutex("warp a.tif --zoom 1,1,1 -o a.npy")
    with tifffile.TiffWriter("a.tif", ome=True) as file:
        file.write(stack[:, 0])
        file.write(stack[:, 1])
    cutex.refuses("warp a.tif --zoom 1", "2 OME series")
    tifffile.imwrite("a.tif", stack[0, 0], compression="lzma")
    cutex.refuses("warp a.tif --zoom 1", "34925", "LZW")
    Image.frombytes("CMYK", (8, 9), rng.bytes(288)).save("a.tif")
    assert_allclose(cutex.read("a.tif").astype(int), np.array(Image.open("a.tif").convert("RGB")), atol=1)

    grey = values(rng, (9, 13), "u1")
    tifffile.imwrite("a.tif", grey, imagej=True, colormap=values(rng, (3, 256), "u2"))
    assert_same(cutex.read("a.tif"), grey)
    Image.fromarray(grey > 99).save("a.tif")
    assert_array_equal(cutex.read("a.tif"), grey > 99)
    Image.fromarray(values(rng, (9, 13, 3), "u1")).quantize(50).save("a.tif")
    assert_same(cutex.read("a.tif"), np.array(Image.open("a.tif").convert("RGB")))
    with tifffile.TiffWriter("a.tif") as file:
        file.write(grey[::2, ::2], subfiletype=1, metadata=None)
        file.write(grey, metadata=None)
    assert_same(cutex.read("a.tif"), grey)
    tifffile.imwrite("a.tif", grey[1:], append=True, metadata=None)
    cutex.refuses("warp a.tif --zoom 1", "page 2 is 8 x 13", "9 x 13")


def test_jpeg(cutex):
    y, x = np.indices((50, 70))
    color = np.stack([3 * x, 4 * y, 255 - x - 2 * y], axis=-1).astype("u1")
    for mode, options in [
        ("RGB", {}),
        ("RGB", {"progressive": True, "subsampling": 0}),
        ("L", {}),
        ("CMYK", {}),
    ]:
        Image.fromarray(color).convert(mode).save("a.JPG", "jpeg", **options)
        theirs = np.array(Image.open("a.JPG").convert("L" if mode == "L" else "RGB"))
        assert_allclose(cutex.read("a.JPG").astype(int), theirs, atol=4)
    tifffile.imwrite("a.tif", color, compression="jpeg")
    assert_allclose(cutex.read("a.tif").astype(int), tifffile.imread("a.tif"), atol=4)
    np.save("in.npy", color)
    cutex("warp in.npy --zoom 1 -o b.jpeg")
    assert_allclose(np.array(Image.open("b.jpeg"), dtype=int), color, atol=4)
    np.save("in.npy", color[..., :2])
    assert "no alpha" in cutex("warp in.npy --zoom 1 -o b.jpeg", status=1)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("name", ["a.jpg", "a.png"])
def test_a_photograph_is_turned_upright(cutex, name, orientation):
    y, x = np.indices((50, 70))
    (exif := Image.Exif())[0x112] = orientation
    Image.fromarray(np.stack([3 * x, 4 * y, x + y], axis=-1).astype("u1")).save(name, exif=exif)
    assert_allclose(cutex.read(name).astype(int), ImageOps.exif_transpose(Image.open(name)), atol=4)


def test_the_other_forms_of_nifti(cutex, rng):
    volume, affine = values(rng, (5, 6, 7), "i2"), np.diag([2.0, -3, 4, 1])
    for kind, name in [
        (nibabel.Nifti2Image, "a.nii"),
        (nibabel.Nifti2Image, "a.nii.gz"),
        (nibabel.Nifti1Pair, "b.hdr"),
        (nibabel.Nifti1Pair, "c.img"),
        (nibabel.Nifti1Pair, "d.img.gz"),
        (nibabel.Nifti2Pair, "e.hdr"),
    ]:
        kind(volume.T, affine).to_filename(name)
        cutex(f"warp {name} --zoom 1 --order 0 -o out.nii")
        assert_same(np.asarray(nibabel.load("out.nii").dataobj).T, volume, name)
        assert_array_equal(nibabel.load("out.nii").affine, affine)
    Path("b.img").unlink()
    cutex.refuses("warp b.hdr --zoom 1", "no .img")


def test_a_qform_that_differs_from_the_sform_is_kept(cutex):
    image = nibabel.Nifti1Image(np.ones((5, 7, 9), "f4"), None)
    scanner = np.array([[0, -2.0, 0, 10], [1, 0, 0, -20], [0, 0, 3, 5], [0, 0, 0, 1]])
    atlas = np.array([[1.1, 0.2, 0, -90], [0, 1.9, 0, -126], [0, 0, 3.2, -72], [0, 0, 0, 1]])
    image.set_qform(scanner, 1)
    image.set_sform(atlas, 4)
    image.to_filename("in.nii")
    np.savetxt("m.txt", steps := np.diag([2, 2, 2, 1]))
    cutex("warp in.nii --matrix m.txt -o out.nii")
    result = nibabel.load("out.nii")
    assert (result.header["qform_code"], result.header["sform_code"]) == (1, 4)
    assert_allclose(result.get_qform(), scanner @ steps, atol=1e-5)
    assert_allclose(result.get_sform(), atlas @ steps, atol=1e-5)


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_npz(cutex, rng, save):
    save("a.npz", volume := values(rng, (5, 6, 7), "u2"))
    assert_same(cutex.read("a.npz"), volume)
    save("a.npz", first=volume, second=volume[::-1])
    cutex.refuses("warp a.npz --zoom 1", "first", "second", "--dataset")
    assert_same(cutex.array("warp a.npz --zoom 1 --dataset second"), volume[::-1])


def test_a_folder_is_read_in_the_order_of_its_numbers(cutex, rng):
    volume = values(rng, (12, 5, 6), "u2")
    Path("scan").mkdir()
    for index, plane in enumerate(volume):
        tifffile.imwrite(
            f"scan/{'Run7_' if index % 2 else 'run7_0'}{index + 1}.{'TIFF' if index % 3 else 'tif'}", plane
        )
    Path("scan/._run7_1.tif").write_text("a fork")
    Path("scan/log.txt").write_text("notes")
    assert_same(cutex.read("scan"), volume)
    tifffile.imwrite("scan/run7_15.tif", volume[0])
    assert "skip from" in cutex("warp scan --zoom 1 -o a.npy")
    tifffile.imwrite("scan/run7_15.tif", volume[0, 1:])
    cutex.refuses("warp scan --zoom 1", "run7_15.tif is 4 x 6 uint16")
    Path("scan/run7_15.tif").unlink()
    tifffile.imwrite("scan/run8_1.tif", volume[0])
    assert "two numbers" in cutex("warp scan --zoom 1 -o a.npy")
    tifffile.imwrite("scan/dark_1.tif", volume[0])
    cutex.refuses("warp scan --zoom 1", "more than one series", "dark_1.tif")


@pytest.mark.parametrize("form", ["sform", "qform", "neither"])
def test_nifti_is_scaled_and_stays_in_its_place(cutex, form):
    """Each voxel holds a linear function of its place in the world, and so must each of the result's."""
    image = nibabel.Nifti1Image(np.zeros((20, 24, 16)), None)
    affine = np.array([[0, 1.6, -1.8, 10], [-1.0, 0, 0, -20], [0, -1.2, -2.4, 5], [0, 0, 0, 1]])
    image.header.set_zooms((1, 2, 3))
    if form != "neither":
        getattr(image.header, f"set_{form}")(affine, 1)

    def field(affine, shape):
        return np.tensordot([3, -2, 1, 500] @ affine, [*np.indices(shape), np.ones(shape)], 1)

    image = nibabel.Nifti1Image(
        field(image.header.get_best_affine(), image.shape), None, image.header, dtype=">i2"
    )
    image.to_filename("in.nii.gz")
    assert nibabel.load("in.nii.gz").dataobj.slope != 1
    np.savetxt("m.txt", [[0.9, 0.2, 0, 1], [0, 1.1, 0.1, -1], [0.1, 0, 0.8, 2], [0, 0, 0, 1]])
    for flags in ["--zoom 1", "--zoom 1.5", "--rotate 90", "--rotate 25 --shape 9,30,31", "--matrix m.txt"]:
        cutex(f"warp in.nii.gz {flags} --exact --cval nan -o out.nii")
        result = nibabel.load("out.nii")
        inside = np.isfinite(result.get_fdata())
        assert inside.mean() > 0.3
        assert_allclose(result.get_fdata()[inside], field(result.affine, result.shape)[inside], atol=0.01)
        qform, code = result.get_qform(coded=True)
        assert code or "25" in flags or "matrix" in flags
        assert not code or np.allclose(qform, result.affine, atol=2e-3)


def test_a_volume_as_a_picture_is_its_three_middle_slices(cutex, rng):
    np.save("in.npy", volume := values(rng, (5, 8, 7), "u1"))
    assert "three middle slices" in cutex("warp in.npy --zoom 1 -o a.png")
    expected = np.hstack(
        [volume[2], *(np.pad(part, ((0, 3), (0, 0))) for part in (volume[:, 4], volume[:, :, 3]))]
    )
    assert_same(np.array(Image.open("a.png")), expected)


def test_damaged_files_are_refused_or_read_but_never_crash(cutex, rng):
    volume = values(rng, (3, 20, 20), "u1")
    np.save("a.npy", volume)
    tifffile.imwrite("a.tif", volume, photometric="minisblack")
    tifffile.imwrite("b.tif", volume, photometric="minisblack", compression="lzw", tile=(16, 16))
    nibabel.Nifti1Image(volume, np.eye(4)).to_filename("a.nii")
    Path("a.nii.gz").write_bytes(gzip.compress(Path("a.nii").read_bytes()))
    Image.fromarray(volume[0]).save("a.jpg")
    with h5py.File("a.h5", "w") as file:
        file.create_dataset("exchange/data", data=volume, chunks=(1, 10, 20), compression="gzip")
    for name in ["a.npy", "a.tif", "b.tif", "a.nii", "a.nii.gz", "a.jpg", "a.h5"]:
        whole = np.fromfile(name, "u1")
        for length in [5, 100, len(whole) * 2 // 3]:
            whole[:length].tofile("cut")
            cutex.refuses("warp cut --zoom 1", "cannot read cut")
        for _ in range(25):
            damaged = whole.copy()
            damaged[rng.integers(4, min(len(whole), 400), 3)] = rng.choice([0, 1, 127, 255], 3)
            damaged.tofile("odd")
            cutex("warp odd --zoom 1 --order 0 -o odd.npy", status=(0, 1))
