"""Seeded random HDF5 datasets, over the layouts, chunk indexes, types and filters that h5py writes."""

import h5py
import hdf5plugin
import numpy as np

DTYPES = ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8"]
FILTERS = {
    "none": {},
    "gzip": {"compression": "gzip"},
    "shuffle and gzip": {"compression": "gzip", "shuffle": True},
    "fletcher32": {"fletcher32": True},
    "lzf": {"compression": "lzf", "shuffle": True},
    "lz4": hdf5plugin.LZ4(),
    "zstd": hdf5plugin.Zstd(),
    "bitshuffle": hdf5plugin.Bitshuffle(cname="none"),
    "bitshuffle and lz4": hdf5plugin.Bitshuffle(cname="lz4"),
    "bitshuffle and zstd": hdf5plugin.Bitshuffle(cname="zstd"),
    **{
        f"blosc {codec} {shuffle}": hdf5plugin.Blosc(cname=codec, shuffle=shuffle)
        for codec, shuffle in [("blosclz", 1), ("lz4", 1), ("lz4hc", 2), ("zlib", 0), ("zstd", 2)]
    },
}


def write(path, seed):
    """Writes `/exchange/data`, and returns a description of how it is stored."""
    rng = np.random.default_rng(seed)

    def pick(choices):
        return choices[rng.integers(len(choices))]

    shape = tuple(int(length) for length in rng.integers(1, 40, pick([2, 3, 3])))
    dtype = np.dtype(pick("<<>") + pick(DTYPES))
    # Runs of equal values compress, so that the codecs do not store the chunks as they are.
    values = (
        rng.integers(0 if dtype.kind == "u" else -100, 100, shape)
        .repeat(3, -1)[..., : shape[-1]]
        .astype(dtype)
    )
    layout = pick(["contiguous", "virtual", "linked"] + ["chunked"] * 7)
    file_options = {
        "libver": pick(["earliest", "v108", "v110", "latest"]),
        "userblock_size": pick([0, 0, 512, 4096]),
    }
    options, codec = {"fillvalue": pick([None, 7])}, "none"
    if layout != "contiguous":
        codec = pick(["none"] * 5 + list(FILTERS))
        options |= dict(FILTERS[codec])
        options["chunks"] = tuple(pick([1, length, int(rng.integers(1, length + 1))]) for length in shape)
        options["maxshape"] = tuple(pick([length, length, 2 * length + 3, None]) for length in shape)

    def store(file, name, values):
        dataset = file.create_dataset(name, values.shape, dtype, **options)
        # Some datasets are written only in part, and have their fill value elsewhere.
        written = pick([len(values)] * 3 + [(len(values) + 1) // 2])
        dataset[:written] = values[:written]

    with h5py.File(path, "w", **file_options) as file:
        if layout in ["virtual", "linked"]:
            source = path.with_suffix(".source.h5")
            with h5py.File(source, "w", **file_options) as other:
                store(other, "frames", values)
        if layout == "linked":
            file["exchange/data"] = h5py.ExternalLink(source.name, "/frames")
        elif layout == "virtual":
            virtual, frames = (
                h5py.VirtualLayout(shape, dtype),
                h5py.VirtualSource(source.name, "frames", shape),
            )
            # The frames are dealt out in turns, as detectors with several writers save them.
            step = min(pick([1, 2, 3]), shape[0])
            first = 0
            for start in range(step):
                count = len(range(start, shape[0], step))
                virtual[start::step] = frames[first : first + count]
                first += count
            file.create_virtual_dataset("exchange/data", virtual)
        else:
            store(file, "exchange/data", values)
    return f"{layout} {dtype.str} {shape} {codec} {options.get('chunks')} {options.get('maxshape')} {file_options}"
