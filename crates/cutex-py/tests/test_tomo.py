"""Geometries, projectors and reconstruction."""

import pickle
import subprocess
import sys

import h5py
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse.linalg import lsqr
from scipy.spatial.transform import Rotation

import cutex
from cutex.tomo import Geometry, Projector, reconstruct

DEGREES = np.arange(0, 360, 12) + 3
DISTANCES = {"source_distance": 150, "detector_distance": 60}
CONE = Geometry.cone(DEGREES, (24, 40), **DISTANCES)


def tilted(geometry, degrees):
    vectors = Rotation.from_euler("xy", [degrees, 7], degrees=True).apply(geometry.vectors.reshape(-1, 3))
    return Geometry.from_vectors(vectors.reshape(-1, 12), geometry.shape[1:], geometry.beam)


GEOMETRIES = {
    "parallel": Geometry.parallel(DEGREES, (24, 40), center=17.3),
    "fan": Geometry.fan(DEGREES, (24, 40), **DISTANCES),
    "cone": CONE,
    "tilted parallel": tilted(Geometry.parallel(DEGREES, (24, 40)), 20),
    "tilted cone": tilted(CONE, 50),
}


def dot(a, b):
    return np.vdot(a.astype(float), b.astype(float))


@pytest.mark.parametrize("name", GEOMETRIES)
@pytest.mark.parametrize("ratio", [0.5, 1, 1.7, 3])
def test_the_transpose_is_exact(rng, name, ratio):
    geometry, side = GEOMETRIES[name], round(30 / ratio)
    A = Projector(
        geometry, (24 if name == "fan" else side - 1, side, side + 1), ratio * geometry.pixel_at_axis
    )
    x, y = rng.standard_normal(A.shape, "f4"), rng.standard_normal(geometry.shape, "f4")
    # With unit noise, this norm is the usual size of either product.
    assert abs(dot(A(x), y) - dot(x, A.T(y))) < 2e-6 * np.linalg.norm(A(x))
    assert_array_equal(A.T(y), Projector(geometry, A.shape, A.voxel, device="cpu").T(y))


def test_a_box_has_its_closed_form(library):
    A = Projector(Geometry.parallel([0, 90, 45], 9, pixel=0.5), (20, 30))
    boxes = np.ones((2, 3, 20, 30), "f4") * np.arange(3, dtype="f4")[:, None, None]
    projections = A(library.put(boxes))
    assert type(projections) is type(library.put(boxes)) and tuple(projections.shape) == (2, 3, 3, 9)
    assert_allclose(
        library.get(projections)[1, :, :, 4], np.outer([0, 1, 2], [10, 15, 10 * np.sqrt(2)]), 1e-6
    )
    assert_array_equal(library.get(A.T(projections))[1, 2], A.T(A(boxes[1, 2])))


def test_the_operators_are_each_others_gradients(library, rng):
    if library.name != "torch":
        pytest.skip("only PyTorch has gradients")
    torch, A = sys.modules["torch"], Projector(CONE, (8, 9, 10))
    x, y = library.put(rng.random((2, *A.shape))), library.put(rng.random((2, *CONE.shape), "f4"))
    for operator, given, weights in [(A, x, y), (A.T, y, x)]:
        leaf = given.clone().requires_grad_()
        (operator(leaf) * weights).sum().backward()
        assert torch.equal(leaf.grad.float(), operator.T(weights))
    leaf = x.clone().requires_grad_()
    [gradient] = torch.autograd.grad(A(leaf).square().sum() / 2, leaf, create_graph=True)
    [second] = torch.autograd.grad(gradient.sum(), leaf)
    assert torch.allclose(second.float(), A.T(A(torch.ones_like(x))))


def test_matched_cgls_is_lsqr(rng):
    geometry = Geometry.parallel(np.arange(0, 180, 3), 48)
    A = Projector(geometry, (20, 20), 1.7)
    truth = rng.random(A.shape, "f4")
    theirs = lsqr(A.as_linear_operator(), A(truth).ravel(), iter_lim=3, atol=0, btol=0)[0].reshape(A.shape)

    def solve(**options):
        with pytest.warns(cutex.Note, match="whole object"):
            return reconstruct(A(truth), geometry, method="cgls", size=20, voxel=1.7, **options)

    assert_allclose(solve(matched=True, iterations=3), theirs, atol=1e-3)
    assert_allclose(solve(matched=True, iterations=60), truth, atol=1e-3)
    assert abs(solve(iterations=3) - theirs).max() > 1e-3


def test_astras_dictionaries_give_its_recorded_projections(root):
    recorded = np.load(root / "tests/data/astra.npz")
    nz, ny, nx = recorded["volume"].shape
    volume = {"GridColCount": nx, "GridRowCount": ny, "GridSliceCount": nz}
    detector = {"DetectorRowCount": 30, "DetectorColCount": 44}
    orbit = {**detector, "ProjectionAngles": np.radians(np.arange(0, 360, 10))}
    distances = {"DistanceOriginSource": 120, "DistanceOriginDetector": 60}
    for name, scan in [
        ("parallel", {"type": "parallel3d", "DetectorSpacingX": 1, "DetectorSpacingY": 1, **orbit}),
        ("cone", {"type": "cone", "DetectorSpacingX": 1.5, "DetectorSpacingY": 1.5, **orbit, **distances}),
        ("cone", {"type": "cone_vec", "Vectors": recorded["cone.vectors"], **detector}),
    ]:
        expected = recorded[f"{name}.forward"]
        assert np.linalg.norm(
            Projector.from_astra(scan, volume)(recorded["volume"]) - expected
        ) < 3e-3 * np.linalg.norm(expected)
        assert Geometry.from_astra(scan).shape == expected.shape
        with pytest.raises(ValueError, match="ExtraDetectorOffset"):
            Geometry.from_astra({**scan, "option": {"ExtraDetectorOffset": np.full(36, 5.0)}})


@pytest.mark.parametrize("kind", ["parallel", "fanflat"])
@pytest.mark.parametrize("as_vectors", [False, True])
def test_planar_geometries_agree_with_astra(kind, as_vectors):
    astra = pytest.importorskip("astra")
    angles = np.linspace(0, 2 * np.pi, 90, endpoint=False)
    scan = astra.create_proj_geom(kind, 0.6, 120, angles, *([100, 20] if kind == "fanflat" else []))
    scan, volume = (
        astra.geom_2vec(scan) if as_vectors else scan,
        astra.create_vol_geom(40, 50, -9, 16, -14, 6),
    )
    y, x = np.indices((40, 50))
    image = np.exp(-((x - 20) ** 2 + (y - 25) ** 2) / 40).astype("f4")
    projector = astra.create_projector("linear" if kind == "parallel" else "line_fanflat", scan, volume)
    expected, A = astra.create_sino(image, projector)[1], Projector.from_astra(scan, volume)
    assert np.linalg.norm(A(image) - expected) < 0.02 * np.linalg.norm(expected)
    assert abs(A.fbp(expected) - image).max() < 0.05
    if kind == "parallel":
        assert abs(A.fourier(expected) - image).max() < 0.05
    else:
        with pytest.raises(ValueError, match="parallel beam"):
            A.fourier(expected)


def test_pickles_are_plain_data_and_stay_readable(rng):
    A = Projector(GEOMETRIES["tilted cone"], (5, 6, 7), 2, weights="hardware")
    volume = rng.random(A.shape)
    assert_array_equal(pickle.loads(pickle.dumps(A.T)).T(volume), A(volume))
    assert b"numpy" not in pickle.dumps(A) and b"cutex.tomo._" not in pickle.dumps(A.T)
    # This is the format 1, which every later release must load.
    stored = (
        b"ccopy_reg\n_reconstructor\n(ccutex.tomo\nProjector\nc__builtin__\nobject\nNtR(dVformat"
        b"\np0\nI1\nsVgeometry\n(dg0\nI1\nsVviews\n(dVbeam\nVfan\nsVdegrees\n(lF0.0\naF90.0\nasVcenter"
        b"\nF3.0\nsVpixel\nF0.5\nsVdistances\n(lF50.0\naF10.0\nassVdetector\n(lI8\nassVshape\n(lI4\na"
        b"I5\nasVvoxel\nF0.25\nsVweights\nVexact\nsVdevice\nNsb."
    )
    loaded = pickle.loads(stored)
    assert loaded.geometry == Geometry.fan([0, 90], 8, 3.0, 0.5, source_distance=50, detector_distance=10)
    assert (loaded.shape, loaded.voxel) == ((4, 5), 0.25)
    with pytest.raises(ValueError, match="upgrade"):
        pickle.loads(stored.replace(b"I1\n", b"I2\n"))


@pytest.fixture
def scan(rng):
    """Writes a Data Exchange file, and returns its arrays as keywords."""
    A = Projector(Geometry.parallel(np.arange(0, 180, 2), (9, 40), center=21), (9, 20, 20))
    counts = np.rint(100 + 5000 * np.exp(-A(rng.random(A.shape) / 10))).astype("u2")
    flat, dark = (np.full((2, 9, 40), level, "u2") for level in (5100, 100))
    with h5py.File("scan.h5", "w") as file:
        for name, array in {
            "data": counts,
            "data_white": flat,
            "data_dark": dark,
            "theta": np.arange(0, 180, 2),
        }.items():
            file[f"exchange/{name}"] = array
    return {"projections": counts, "flat": flat, "dark": dark, "angles": "0:180"}


@pytest.mark.parametrize(
    "options",
    [
        {"center": "auto", "filter": "hann", "slices": "2:7", "memory": "300K"},
        {
            "center": 21,
            "method": "sirt",
            "iterations": 3,
            "non_negative": True,
            "matched": True,
            "pixel": 0.5,
        },
        {
            "beam": "cone",
            "source_distance": 200,
            "detector_distance": 0,
            "size": 30,
            "voxel": 1.5,
            "weights": "exact",
        },
    ],
)
def test_the_keywords_are_the_commands_flags(library, scan, options):
    flags = [
        f"--{value}"
        if key == "weights"
        else f"--{key.replace('_', '-')}" + ("" if value is True else f"={value}")
        for key, value in options.items()
    ]
    subprocess.run(
        [sys.executable, "-m", "cutex", "reconstruct", "scan.h5", "-o", "a.npy", *flags], check=True
    )
    expected = np.load("a.npy")
    assert_array_equal(reconstruct("scan.h5", **options), expected)
    assert_array_equal(reconstruct("scan.h5", flat=scan["flat"], **options), expected)
    assert_array_equal(
        reconstruct(scan["projections"], flat="scan.h5", dark="scan.h5", angles="0:180", **options), expected
    )
    scan["projections"] = library.put(scan["projections"])
    assert_array_equal(library.get(reconstruct(**scan, **options)), expected)
    assert reconstruct("scan.h5", output="b.tif", **options) is None
    assert_array_equal(tifffile.imread("b.tif"), expected)


def test_notes_are_warnings_at_the_caller(scan):
    with pytest.warns(cutex.Note, match="holds integers") as caught:
        reconstruct(scan["projections"], angles="0:180")
    assert caught[0].filename == __file__


def test_mistakes_are_ordinary_exceptions(scan):
    A = Projector(CONE)
    for call, kind, words in [
        (lambda: reconstruct("gone.h5"), FileNotFoundError, "gone.h5"),
        (lambda: reconstruct("scan.h5", output="scan.h5"), FileExistsError, "input"),
        (lambda: reconstruct("scan.h5", memory=100), MemoryError, "needs about"),
        (lambda: reconstruct("scan.h5", angles=np.linspace(0, np.pi, 90)), ValueError, "radians"),
        (lambda: reconstruct("scan.h5", angles=range(50)), ValueError, "50 views"),
        (lambda: reconstruct("scan.h5", method="art"), ValueError, "'sirt'"),
        (lambda: reconstruct("scan.h5", CONE), ValueError, r"\(30, 24, 40\)"),
        (lambda: reconstruct("scan.h5", slices=(5, 2)), ValueError, "slices"),
        (lambda: reconstruct(scan["projections"]), ValueError, "angles"),
        (lambda: A(np.ones((3, 4, 5))), ValueError, r"\(3, 4, 5\)"),
        (lambda: A.fbp(np.ones(CONE.shape), "back"), ValueError, "'hann'"),
        (lambda: Projector(CONE, voxel=50), ValueError, "source is not clear"),
        (lambda: Geometry.parallel([0, np.nan], 8), ValueError, "view 1"),
    ]:
        with pytest.raises(kind, match=words):
            call()


def test_pytorchs_other_transforms():
    torch, A = pytest.importorskip("torch"), Projector(Geometry.parallel(range(0, 180, 20), 12), (8, 8))
    x, tangent = torch.rand(2, 8, 8)
    assert torch.equal(torch.func.grad(lambda x: A(x).sum())(x), A.T(torch.ones(9, 12)))
    assert torch.equal(torch.func.jvp(A, (x,), (tangent,))[1], A(tangent))
    assert torch.equal(torch.vmap(A, 2)(torch.stack([x, tangent], 2))[1], A(tangent))
    with torch.autograd.forward_ad.dual_level():
        dual = torch.autograd.forward_ad.make_dual(x, tangent)
        assert torch.equal(torch.autograd.forward_ad.unpack_dual(A(dual)).tangent, A(tangent))
        with pytest.raises(TypeError, match="tangent"):
            A.fbp(A(dual))
    saved = A(x)
    loss = (torch.ones(9, 12, requires_grad=True) * saved).sum()
    A(tangent, out=saved)
    with pytest.raises(RuntimeError, match="inplace"):
        loss.backward()


def test_a_batch_of_outputs_must_not_overlap():
    A = Projector(Geometry.parallel(range(0, 180, 20), 12), (8, 8))
    out = np.lib.stride_tricks.as_strided(np.zeros((9, 12), "f4"), (2, 9, 12), (0, 48, 4))
    with pytest.raises(ValueError, match="overlap"):
        A(np.ones((2, 8, 8)), out=out)


def test_endpoint_needs_a_range_of_angles():
    with pytest.raises(ValueError, match="endpoint"):
        reconstruct(np.ones((9, 12)), Geometry.parallel(range(0, 180, 20), 12), endpoint=True)
