"""The rotation that the resampling benchmarks time."""

from functools import partial

import cupy
import numpy as np
from harness import Array, Work
from scipy.spatial.transform import Rotation

import cutex

AS_IS, PREPARED, EACH_TIME = "as it is", "prepared", "prepared each time"


class Case:
    """A 30-degree rotation of random data. A volume is rotated about an oblique axis."""

    def __init__(self, side: int, rank: int, pixel: str = "float32") -> None:
        self.side, self.rank, self.pixel = side, rank, pixel
        kind, _, channels = pixel.partition("x")
        shape = (side,) * rank + ((int(channels),) if channels else ())
        self.input = cupy.empty(shape, kind)
        for part in cupy.array_split(self.input, 16):
            part[...] = cupy.random.random(part.shape, dtype="float32") * (1 if "float" in kind else 255)
        self.output = cupy.empty_like(self.input)
        axis = np.array([1, 2, 3]) / np.sqrt(14) if rank == 3 else np.array([0, 0, 1])
        turn = Rotation.from_rotvec(axis * np.radians(30)).as_matrix()[:rank, :rank]
        middle = np.full(rank, (side - 1) / 2)
        # `matrix` has x first. `full` is the same matrix in SciPy's axis order, including any channel axis.
        self.matrix = np.column_stack([turn, middle - turn @ middle])
        self.full = np.eye(len(shape), len(shape) + 1)
        self.full[:rank, :rank], self.full[:rank, -1] = self.matrix[::-1, -2::-1], self.matrix[::-1, -1]

    def ours(self, order: int, exact: bool, source: str) -> Work:
        weights, rank = "exact" if exact else "hardware", self.rank
        self.output.fill(77)
        if source == AS_IS:
            transform = cutex.ndimage.affine_transform
            return partial(transform, self.input, self.full, output=self.output, order=order, weights=weights)
        prepared = cutex.Prepared(self.input, order, channels=self.input.ndim > rank, weights=weights)
        matrix = self.full[:rank, [*range(rank), -1]]

        def work() -> None:
            if source == EACH_TIME:
                prepared.update(self.input)
            prepared.affine_transform(matrix, output=self.output)

        return work

    def ball(self, array: Array) -> Array:
        """Selects the pixels that are sampled away from the edges, which each peer handles differently."""
        squares = (cupy.arange(self.side, dtype="float32") - (self.side - 1) / 2) ** 2
        distance = sum(cupy.ix_(*[squares] * self.rank))
        return cupy.from_dlpack(array).reshape(self.input.shape)[distance < (self.side / 2 - 2) ** 2]
