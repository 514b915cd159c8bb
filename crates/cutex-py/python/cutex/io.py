"""Reads and writes npy, TIFF, NIfTI, HDF5, NeXus, PNG and JPEG files, and series of numbered files.

An input's format is detected from its content, and an output's is chosen by its name. Channels are the last
axis.

>>> write("ramp.tif", np.arange(30, dtype="uint16").reshape(5, 6), Metadata((0.5, 0.25), "um"))
>>> array, metadata = read("ramp.tif")
>>> array.shape, metadata
((5, 6), Metadata(spacing=(0.5, 0.25), unit='um', channels=False))
"""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._call import plain, to_host
from ._notes import warn
from ._paths import is_path

__all__ = ["Metadata", "read", "write"]

_Path = str | os.PathLike[str]
_MAX_CHANNELS = 4


class Metadata:
    """What a file records besides its values.

    `spacing` is the size of a pixel along each axis, slowest first, and `unit` is its unit, such as `um` or `mm`.
    `channels` says whether the last axis holds channels. Metadata that `read` returns also carries a NIfTI's
    affine, a TIFF's alpha and a hyperstack's axes, and `write` preserves them.
    """

    def __init__(
        self, spacing: Sequence[float] | None = None, unit: str | None = None, *, channels: bool | None = None
    ) -> None:
        self._recorded, self._rank, self._channels = _native.Metadata(), 0, channels
        if spacing is not None:
            if not 1 <= len(spacing) <= 3:
                raise ValueError(f"the spacing has {len(spacing)} numbers, and must have 1 to 3")
            steps = [*reversed(spacing), spacing[-1], spacing[-1]][:3]
            self._recorded, self._rank = self._recorded.with_spacing(steps, unit), len(spacing)

    @property
    def spacing(self) -> tuple[float, ...] | None:
        """The size of a pixel along each axis, if it is known."""
        recorded = self._recorded.spacing
        return recorded and tuple(recorded[0][: self._rank][::-1])

    @property
    def unit(self) -> str | None:
        """The unit of the spacing, if it is known."""
        recorded = self._recorded.spacing
        return recorded and recorded[1]

    @property
    def affine(self) -> NDArray[np.float64] | None:
        """A NIfTI's affine, as NiBabel returns it. Its columns match the array's axes in reverse order."""
        rows = self._recorded.affine
        return None if rows is None else np.array([*rows, [0, 0, 0, 1]], float)

    @property
    def channels(self) -> bool | None:
        """Whether the last axis holds channels, if that is known."""
        return self._channels

    def __repr__(self) -> str:
        return f"Metadata(spacing={self.spacing}, unit={self.unit!r}, channels={self.channels})"


def read(path: _Path | Sequence[_Path], *, dataset: str | None = None) -> tuple[NDArray[Any], Metadata]:
    """Reads a file, or a stack from a folder, a pattern or a list of files.

    `dataset` names the array in an HDF5 or npz file.
    """
    paths: Any = [path] if is_path(path) else path
    source = _native.Source.open(paths, dataset, False)
    warn(source.notes)
    metadata = Metadata(channels=len(source.shape) > source.rank if source.declares_channels else None)
    metadata._recorded, metadata._rank = source.metadata, source.rank
    return np.asarray(source.read()), metadata


def write(path: _Path, array: Any, metadata: Metadata | None = None) -> None:
    """Writes an array, completely or not at all. A path that ends in a slash gives a folder of TIFFs.

    Unless the metadata says otherwise, the last axis of a 3D or 4D array holds channels if its length is at
    most 4.
    """
    values, metadata = plain(to_host(array), "C"), metadata or Metadata()
    is_short = values.ndim in (3, 4) and values.shape[-1] <= _MAX_CHANNELS
    has_channels = is_short if metadata.channels is None else metadata.channels
    if has_channels and not is_short and metadata._rank != values.ndim - 1:
        raise ValueError(
            f"the shape {values.shape} is not two or three axes and up to {_MAX_CHANNELS} channels"
        )
    if metadata.spacing and len(metadata.spacing) < min(values.ndim - has_channels, 3):
        raise ValueError(f"the spacing {metadata.spacing} has too few numbers for the shape {values.shape}")
    warn(_native.write(path, _native.Array.from_numpy(values), has_channels, metadata._recorded))
