"""Reads the dictionaries with which the ASTRA Toolbox describes scans and volumes."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

PLANAR = ("parallel", "parallel_vec", "fanflat", "fanflat_vec")
SPATIAL = ("parallel3d", "parallel3d_vec", "cone", "cone_vec")


def _circle(geometry: Mapping[str, Any], width: float, height: float) -> NDArray[np.float64]:
    """The four vectors of each view of a circular scan."""
    angles = np.asarray(geometry["ProjectionAngles"], float)
    sin, cos, zero = np.sin(angles), np.cos(angles), np.zeros_like(angles)
    back, across, up = (
        np.stack(axes, -1) for axes in [(sin, -cos, zero), (cos, sin, zero), (zero, zero, zero + 1)]
    )
    source, detector = geometry.get("DistanceOriginSource", 1), geometry.get("DistanceOriginDetector", 0)
    return np.stack([source * back, -detector * back, width * across, height * up], axis=1)


def views(geometry: Mapping[str, Any]) -> tuple[NDArray[np.float64], tuple[int, ...], str]:
    """Returns the vectors of the views, the detector's size and the beam type."""
    kind = geometry.get("type")
    if kind not in PLANAR + SPATIAL:
        raise ValueError(f"the geometry's type is {kind!r}, and must be one of {', '.join(PLANAR + SPATIAL)}")
    if any(np.any(geometry.get(key, {}).get("ExtraDetectorOffset", 0)) for key in ("option", "options")):
        raise ValueError("the option ExtraDetectorOffset is not supported: shift the detector in the vectors")
    beam = "parallel" if kind.startswith("parallel") else "cone"
    if kind in SPATIAL:
        if kind.endswith("_vec"):
            vectors = np.array(geometry["Vectors"], float).reshape(-1, 4, 3)
        else:
            vectors = _circle(geometry, geometry["DetectorSpacingX"], geometry["DetectorSpacingY"])
        return vectors, (geometry["DetectorRowCount"], geometry["DetectorColCount"]), beam
    if kind.endswith("_vec"):
        vectors = np.pad(np.array(geometry["Vectors"], float).reshape(-1, 3, 2), [(0, 0), (0, 1), (0, 1)])
    else:
        vectors = _circle(geometry, geometry["DetectorWidth"], 0)
    vectors[:, 3, 2] = np.linalg.norm(vectors[:, 2], axis=1).mean()
    # In 2D, ASTRA has the first row of an image at the greatest y.
    return vectors * [1, -1, 1], (geometry["DetectorCount"],), beam


def grid(volume: Mapping[str, Any]) -> tuple[tuple[int, ...], float, NDArray[np.float64]]:
    """Returns the volume's shape, its voxel size and the position of its centre."""
    keys = [key for key in ("GridColCount", "GridRowCount", "GridSliceCount") if key in volume]
    counts, window = np.array([volume[key] for key in keys]), volume.get("option", {})
    low, high = (
        np.array(
            [
                window.get(f"Window{end}{axis}", sign * count / 2)
                for axis, count in zip("XYZ", counts, strict=False)
            ]
        )
        for end, sign in [("Min", -1), ("Max", 1)]
    )
    sides = (high - low) / counts
    if not np.allclose(sides, sides[0], rtol=1e-6, atol=0):
        raise ValueError(f"the voxels have the sides {sides.tolist()}, and must be cubes")
    middle = (low + high) / 2
    center = middle if len(keys) == 3 else np.array([middle[0], -middle[1], 0])
    return tuple(counts[::-1].tolist()), float(sides[0]), center
