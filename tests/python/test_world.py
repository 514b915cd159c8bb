"""Resampling in world coordinates, against NiBabel and SimpleITK."""

from pathlib import Path

import nibabel
import numpy as np
import pytest
import SimpleITK as sitk
import tifffile
from nibabel.processing import resample_from_to
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage
from scipy.spatial.transform import Rotation

INTERPOLATORS = {0: sitk.sitkNearestNeighbor, 1: sitk.sitkLinear, 3: sitk.sitkBSpline}


def save(name, values, spacing, turn=(0, 0, 0), shift=(3, -2, 1)):
    affine = np.eye(4)
    affine[:3, :3] = Rotation.from_rotvec(turn).as_matrix() * spacing
    affine[:3, 3] = shift - affine[:3, :3] @ (np.array([*values.shape, 1][:3]) - 1) / 2
    image = nibabel.Nifti1Image(values, affine)
    image.header.set_xyzt_units("mm", "msec")
    nibabel.save(image, name)
    return nibabel.load(name)


def values_of(name):
    return np.asarray(nibabel.load(name).dataobj)


@pytest.fixture(params=[1, -1], ids=["upright", "flipped"])
def pair(cutex, rng, request):
    moving = save(
        "in.nii.gz", rng.random((21, 18, 14), "f4"), [1.1 * request.param, 0.9, 2.2], (0.2, -0.1, 0.3)
    )
    return moving, save("ref.nii", np.zeros((17, 22, 19), "u1"), [-1.3, 1, 1.4], (-0.1, 0.3, 0), (2, -1, 0))


def assert_as_itk(cutex, flags, transform, order=1):
    cutex(f"warp in.nii.gz --like ref.nii {flags} --order {order} --exact --cval -1 -o out.nii")
    moving, reference, ours = map(sitk.ReadImage, ["in.nii.gz", "ref.nii", "out.nii"])
    expected = sitk.GetArrayFromImage(sitk.Resample(moving, reference, transform, INTERPOLATORS[order], -1))
    assert 0.1 < (expected == -1).mean() < 0.9
    assert_allclose(sitk.GetArrayFromImage(ours), expected, atol=1e-4)
    assert_allclose(ours.GetOrigin(), reference.GetOrigin(), atol=1e-4)
    assert_allclose(ours.GetDirection(), reference.GetDirection(), atol=1e-6)


@pytest.mark.parametrize("order", [0, 1, 3])
def test_like_is_nibabels(cutex, pair, order):
    cutex(f"warp in.nii.gz --like ref.nii --order {order} --exact -o out.nii")
    assert_allclose(values_of("out.nii"), resample_from_to(*pair, order).get_fdata(), atol=1e-4)
    assert_array_equal(nibabel.load("out.nii").affine, pair[1].affine)


def test_a_crop_of_the_same_grid_keeps_its_outer_voxels(cutex, pair):
    nibabel.save(pair[0].slicer[::-1, 2:, :9], "crop.nii")
    assert_array_equal(cutex.array("warp in.nii.gz --like crop.nii --order 3").T, values_of("crop.nii"))


def affines():
    centre, shift = (2, -3, 4), (1.5, -2, 1)
    zyx = sitk.Euler3DTransform(centre, 0.2, -0.3, 0.4, shift)
    zyx.SetComputeZYX(True)
    return [
        sitk.AffineTransform((1.1, 0.2, 0, -0.1, 0.9, 0.1, 0.2, 0, 1), shift, centre),
        sitk.Euler3DTransform(centre, 0.2, -0.3, 0.4, shift),
        zyx,
        sitk.VersorRigid3DTransform((1, 2, 3), 0.4, shift, centre),
        sitk.Similarity3DTransform(1.2, (3, 1, 2), 0.3, shift, centre),
        sitk.TranslationTransform(3, shift),
    ]


@pytest.mark.parametrize("name", ["t.txt", "t.mat"])
def test_itk_affines(cutex, pair, name):
    for transform, order in zip(affines(), [3, 0, 1, 1, 3, 1], strict=True):
        sitk.WriteTransform(transform, name)
        assert_as_itk(cutex, f"--transform {name}", transform, order)


def test_composites_and_displacement_fields(cutex, pair, rng):
    first, second = affines()[:2]
    sitk.WriteTransform(both := sitk.CompositeTransform([first, second]), "both.tfm")
    Path("both.tfm").write_bytes(Path("both.tfm").read_bytes().replace(b"\n", b"\r\n"))
    assert_as_itk(cutex, "--transform both.tfm", both)

    field = sitk.GetImageFromArray(rng.normal(0, 1.5, (7, 8, 6, 3)).astype("f4"))
    field.SetSpacing((3.1, 2.5, 3.3))
    field.SetOrigin((-8, -9, -11))
    field.SetDirection(Rotation.from_rotvec((0.1, 0, 0.2)).as_matrix().ravel())
    sitk.WriteImage(field, "warp.nii.gz")
    sitk.WriteTransform(first, "affine.mat")
    warp = sitk.DisplacementFieldTransform(sitk.ReadImage("warp.nii.gz", sitk.sitkVectorFloat64))
    assert_as_itk(cutex, "--transform warp.nii.gz", warp, 3)
    assert_as_itk(
        cutex, "--transform warp.nii.gz --transform affine.mat", sitk.CompositeTransform([first, warp])
    )


def test_itk_takes_a_qform_that_differs(cutex, pair):
    pair[0].set_qform(np.diag([1.1, 0.9, 2.2, 1]) - 10 * np.eye(4, k=3), code=1)
    nibabel.save(nibabel.Nifti1Image(pair[0].get_fdata(dtype="f4"), None, pair[0].header), "in.nii.gz")
    sitk.WriteTransform(transform := affines()[-1], "t.txt")
    assert_as_itk(cutex, "--transform t.txt", transform)


def test_itk_images_of_two_axes(cutex, rng):
    for name, spacing in [("in.nii.gz", (1.2, 0.8)), ("ref.nii", (1.5, 1.1))]:
        image = sitk.GetImageFromArray(rng.random((20, 24), "f4"))
        image.SetSpacing(spacing)
        sitk.WriteImage(image, name)
    field = sitk.GetImageFromArray(rng.normal(0, 1, (18, 25, 2)).astype("f4"), isVector=True)
    sitk.WriteImage(field, "warp.nii")
    assert_as_itk(
        cutex,
        "--transform warp.nii",
        sitk.DisplacementFieldTransform(sitk.Cast(field, sitk.sitkVectorFloat64)),
    )
    for transform in [
        sitk.Euler2DTransform((9, 8), 0.4, (1, 2)),
        sitk.Similarity2DTransform(1.1, 0.2, (1, 2), (9, 8)),
    ]:
        sitk.WriteTransform(transform, "t.txt")
        assert_as_itk(cutex, "--transform t.txt", transform)


def test_flirt_counts_in_scaled_voxels(cutex, pair):
    def scaled(image):
        flip = np.diag([-1.0, 1, 1, 1]) + (image.shape[0] - 1) * np.eye(4, k=3)
        return np.diag([*image.header.get_zooms(), 1]) @ (
            flip if np.linalg.det(image.affine) > 0 else np.eye(4)
        )

    matrix = np.eye(4)
    matrix[:3] = np.c_[Rotation.from_rotvec((0.1, 0.2, -0.1)).as_matrix(), [1, -2, 3]]
    np.savetxt("flirt.mat", matrix, delimiter="  ")
    to_input = np.linalg.inv(matrix @ scaled(pair[0])) @ scaled(pair[1])
    expected = ndimage.affine_transform(pair[0].get_fdata(), to_input, output_shape=pair[1].shape, order=1)
    assert_allclose(
        cutex.array("warp in.nii.gz --like ref.nii --flirt flirt.mat --exact").T, expected, atol=1e-4
    )
    cutex.refuses("warp in.nii.gz --like ref.nii --transform flirt.mat", "FLIRT")


def test_a_matrix_with_like_gives_the_references_header(cutex, pair):
    np.savetxt("m.txt", matrix := np.eye(4) + 0.5 * np.eye(4, k=3))
    cutex("warp in.nii.gz --matrix m.txt --like ref.nii --exact -o out.nii")
    expected = ndimage.affine_transform(
        values_of("in.nii.gz").T, matrix, output_shape=pair[1].shape[::-1], order=1
    )
    assert_allclose(values_of("out.nii").T, expected, atol=1e-5)
    assert_array_equal(nibabel.load("out.nii").affine, pair[1].affine)


def test_a_time_series_takes_one_transform(cutex, pair, rng):
    series = save("bold.nii", rng.random((21, 18, 14, 5), "f4"), [1.1, 0.9, 2.2], (0.2, -0.1, 0.3))
    series = nibabel.Nifti1Image(values_of("bold.nii").copy(), series.affine, series.header)
    series.header["pixdim"][4] = 720
    nibabel.save(series, "bold.nii.gz")
    cutex("warp bold.nii.gz --like ref.nii --exact -o out.nii")
    expected = [resample_from_to(volume, pair[1], 1).get_fdata() for volume in nibabel.four_to_three(series)]
    assert_allclose(values_of("out.nii"), np.stack(expected, -1), atol=1e-4)
    header = nibabel.load("out.nii").header
    assert (header.get_zooms()[3], header.get_xyzt_units()) == (720, ("mm", "msec"))
    assert sitk.ReadImage("out.nii").GetSize() == (17, 22, 19, 5)
    assert cutex.array("warp ref.nii --like bold.nii").shape == (14, 18, 21)


@pytest.mark.parametrize("spacing", ["0.7", "3,2,1.5"])
def test_a_new_spacing_keeps_the_place_in_the_world(cutex, pair, spacing):
    cutex(f"warp in.nii.gz --spacing {spacing} --exact -o out.nii")
    ours = sitk.ReadImage("out.nii")
    assert_allclose(ours.GetSpacing()[::-1], np.resize(np.array(spacing.split(","), float), 3), rtol=1e-6)
    assert_allclose(np.multiply(ours.GetSize(), ours.GetSpacing()), [23.1, 16.2, 30.8], atol=1.5)
    expected = sitk.GetArrayFromImage(sitk.Resample(sitk.ReadImage("in.nii.gz"), ours))
    assert_allclose(sitk.GetArrayFromImage(ours), expected, atol=1e-4)
    assert expected.min() > 0


def test_itk_opens_a_result_or_a_note_says_why_not(cutex, pair):
    np.save("map.npy", np.indices((5, 6, 7)) + 0.5)
    np.savetxt("shear.txt", np.eye(4) + 0.3 * np.eye(4, k=2) * [1, 1, 1, 0])
    for flags, opens in [
        ("--rotate 30", False),
        ("--matrix shear.txt", False),
        ("--rotate 90", True),
        ("--zoom 2,1,0.5", True),
        ("--map map.npy", True),
    ]:
        said = cutex(f"warp in.nii.gz {flags} -o out.nii")
        assert ("ITK" in said and "--like" in said) != opens
        if opens:
            spacing = sitk.ReadImage("out.nii").GetSpacing()
        else:
            with pytest.raises(RuntimeError, match="orthonormal"):
                sitk.ReadImage("out.nii")
    assert_allclose(spacing, [1.1, 0.9, 2.2], rtol=1e-6)


def test_calibrated_tiffs_share_a_world(cutex, rng):
    for name, shape, step, unit in [("in.tif", (40, 50), 500, "nm"), ("ref.tif", (20, 25), 1, "um")]:
        tifffile.imwrite(
            name, rng.random(shape, "f4"), imagej=True, resolution=(1 / step,) * 2, metadata={"unit": unit}
        )
    assert_array_equal(cutex.array("warp in.tif --like ref.tif"), tifffile.imread("in.tif")[::2, ::2])


def test_mistakes_name_their_cause(cutex, pair):
    np.save("bare.npy", np.zeros((5, 6, 7)))
    sitk.WriteTransform(sitk.BSplineTransform(3), "spline.txt")
    sitk.WriteTransform(sitk.AffineTransform(2), "flat.txt")
    sitk.WriteTransform(affines()[0], "whole.mat")
    Path("cut.mat").write_bytes(Path("whole.mat").read_bytes()[:-9])
    for flags, status, *parts in [
        ("--like bare.npy", 1, "a place in the world"),
        ("--transform whole.mat --zoom 2", 2, "--zoom"),
        ("--like ref.nii --rotate 3", 2, "do not go together"),
        ("--like ref.nii --fit", 2, "--fit"),
        ("--like ref.nii --transform spline.txt", 1, "BSplineTransform", "displacement field"),
        ("--like ref.nii --transform flat.txt", 1, "_2_2", "3 axes"),
        ("--like ref.nii --transform cut.mat", 1, "cut.mat", "cut short"),
        ("--like ref.nii --transform ref.nii", 1, "fifth dimension"),
        ("--like ref.nii --flirt bare.npy", 1, "4 x 4"),
        ("--spacing 1,2", 1, "2 numbers", "3 axes"),
    ]:
        cutex.refuses(f"warp in.nii.gz {flags}", *parts, status=status)
    cutex.refuses("warp bare.npy --spacing 1", "does not record")
    assert "ref.nii" in cutex("warp in.nii.gz --like ref.nii -o ref.nii", status=1)


def test_a_file_without_a_place_passes_that_on(cutex, rng):
    np.save("in.npy", rng.random((5, 6, 7), "f4"))
    cutex("warp in.npy --zoom 1 -o in.nii")
    assert "note" not in cutex("warp in.nii --like in.nii -o out.nii")
    assert sitk.ReadImage("out.nii").GetDirection() == sitk.ReadImage("in.nii").GetDirection()
    assert "NiBabel assumes" in cutex("warp in.nii --zoom 2 -o out.nii")


def test_a_single_slice_keeps_its_calibration_and_its_intent(cutex):
    image = save("in.nii", np.ones((10, 8, 1), "f4"), [2, 2, 3])
    image.header.set_intent("t test", (12,))
    nibabel.save(image, "in.nii.gz")
    cutex("warp in.nii.gz --zoom 2 -o out.nii")
    header = nibabel.load("out.nii").header
    assert_allclose(header.get_zooms(), [2 * 9 / 19, 2 * 7 / 15, 3], rtol=1e-6)
    assert header.get_intent()[:2] == ("t test", (12,))
    save("far.nii", np.ones((3, 3, 3), "f4"), [1, 1, 1], shift=(500, 0, 0))
    assert "no voxel of far.nii" in cutex("warp in.nii --like far.nii -o out.nii")


def test_a_tiff_that_itk_saved(cutex, rng):
    image = sitk.GetImageFromArray(rng.random((20, 24), "f4"))
    image.SetSpacing((0.5, 0.25))
    sitk.WriteImage(image, "in.tif")
    sitk.WriteTransform(transform := sitk.Euler2DTransform((5, 2), 0.3, (1, 0.3)), "t.tfm")
    assert "in mm" in cutex("warp in.tif --like in.tif --transform t.tfm --exact -o out.npy")
    assert_allclose(np.load("out.npy"), sitk.GetArrayFromImage(sitk.Resample(image, transform)), atol=1e-4)
