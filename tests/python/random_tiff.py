"""Seeded random TIFFs, over the types, layouts and compressions that tifffile writes."""

import numpy as np
import tifffile

DTYPES = ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8"]


def write(path, seed):
    """Returns the array with its channels last, and a description of how it is stored."""
    rng = np.random.default_rng(seed)

    def pick(choices):
        return choices[rng.integers(len(choices))]

    dtype, samples = np.dtype(pick(DTYPES)), pick([1, 1, 1, 2, 3, 4])
    shape = (*pick([(), (2,), (5,)]), *(int(length) for length in rng.integers(5, 70, 2)), samples)
    values = rng.integers(0 if dtype.kind == "u" else -100, 100, shape).astype(dtype)
    options = {
        "byteorder": pick("<>"),
        "bigtiff": pick([False, False, True]),
        "compression": pick([None, None, "lzw", "zlib", "packbits", "zstd"]),
        "photometric": "rgb" if samples > 2 else pick(["minisblack", "miniswhite"]),
        **pick(
            [{}, {"rowsperstrip": int(rng.integers(1, 30))}, {"tile": (pick([16, 48]), pick([16, 32, 80]))}]
        ),
        **pick([{}, {"metadata": None}]),
    }
    if options["compression"] in ["lzw", "zlib", "zstd"] and dtype.str[1:] not in ["u8", "i8"]:
        options["predictor"] = pick([False, True])
    if samples % 2 == 0:
        options["extrasamples"] = [pick(["unspecified", "assocalpha", "unassalpha"])]
    stored = values
    if samples == 1:
        stored = values = values[..., 0]
    else:
        options["planarconfig"] = pick(["contig", "separate"])
        if options["planarconfig"] == "separate":
            stored = np.moveaxis(values, -1, -3)
    tifffile.imwrite(path, stored, **options)
    assert np.array_equal(tifffile.imread(path), stored)
    return values, f"{dtype} {shape} {options}"
