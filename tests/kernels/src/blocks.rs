//! Tiles, phases, shared memory and atomics.

use cutex_device::*;

/// Writes each element's position into it, and counts how often the element is visited.
#[kernel(block = [8, 4, 2], tile = [2, 3, 1], quads = true, min_blocks = 2)]
pub fn cover(tile: Tile3d, out: Out3d<[u32; 4]>) {
    // The offsets go one step past the tile on each axis, where `at` must return `None`.
    for offset in 0..3 * 4 * 2 {
        if let Some(at) = tile.at([offset % 3, offset / 3 % 4, offset / 12]) {
            let [x, y, z] = at.position();
            out.set(at, [x, y, z, out.get(at)[3] + 1]);
        }
    }
}

/// The same thread-dependent branch stands before and after a barrier, which tempts the optimizer to clone it.
#[kernel(block = 128)]
pub fn branch_around_barrier(
    mut block: Block1d,
    #[shared] row: Shared<u32, 128>,
    flags: Slice1d<u32>,
    out: Out1d<u32>,
) {
    let mut flagged = block.per_thread(false);
    block.each_with(&mut flagged, |tile, flagged| *flagged = flags.read(tile.position(0)) % 2 == 1);
    block.each_with(&mut flagged, |tile, flagged| {
        if *flagged {
            // This is enough work that the flagged threads reach the barrier late.
            let mixed =
                (0..flags.read(tile.position(0))).fold(tile.local(), |sum, i| sum.wrapping_mul(3) ^ i);
            row.write(tile.local(), mixed);
        } else {
            row.write(tile.local(), tile.local());
        }
    });
    block.each_with(&mut flagged, |tile, flagged| {
        let Some(at) = tile.first() else { return };
        if *flagged {
            out.set(at, !row.read(127 - tile.local()));
        } else {
            out.set(at, row.read((tile.local() + 1) % 128));
        }
    });
}

/// A tree reduction in shared memory, with one atomic addition for each block.
#[kernel]
pub fn sum(
    mut block: Block1d,
    #[shared] partial: Shared<u64, 256>,
    values: Slice1d<u32>,
    total: Atomics<D1, u64>,
) {
    block.each(|tile| partial.write(tile.local(), values.get(tile.position(0)).unwrap_or(0).into()));
    for half in [128, 64, 32, 16, 8, 4, 2, 1] {
        block.each(|tile| {
            let i = tile.local();
            if i < half {
                partial.write(i, partial.read(i) + partial.read(i + half));
            }
        });
    }
    block.each(|tile| {
        if tile.number() == 0 {
            total.fetch_add(0, partial.read(0));
        }
    });
}

#[kernel(block = [16, 10])]
pub fn histogram(
    mut block: Block2d,
    #[shared] bins: Shared<u32, 256>,
    image: Slice2d<u8>,
    counts: Atomics<D1, u32>,
) {
    block.each(|tile| tile.share(256, |bin| bins.write(bin, 0)));
    block.each(|tile| {
        if let Some(at) = tile.first() {
            bins.fetch_add(u32::from(image.read(at)), 1);
        }
    });
    block.each(|tile| tile.share(256, |bin| _ = counts.fetch_add(bin, bins.read(bin))));
}

/// Uses the largest block size, and two shared arrays that exceed the default limit of 48 KB.
#[kernel(block = 1024, tile = 3)]
pub fn reverse(
    mut block: Block1d,
    #[shared] tag: Shared<u8, 3>,
    #[shared] row: Shared<[f32; 4], 3072>,
    values: Slice1d<[f32; 4]>,
    out: Out1d<[f32; 4]>,
) {
    let origin = block.origin();
    block.each(|tile| {
        tile.share(3, |i| tag.write(i, 2));
        tile.share(3072, |i| row.write(i, values.read(origin + i)));
    });
    block.each(|tile| {
        for at in (0..3).filter_map(|i| tile.at(i)) {
            out.set(at, row.read(3071 - (at.position() - origin)).scale(tag.read(2).into()));
        }
    });
}

#[kernel]
pub fn too_much_shared(mut block: Block1d, #[shared] huge: Shared<f32, 60_000>) {
    block.each(|tile| huge.write(tile.local(), 0.0));
}

#[kernel]
pub fn shared_outside_a_phase(_block: Block1d, #[shared] row: Shared<f32, 4>) {
    row.write(0, 1.0);
}

#[kernel(for T in [u32, i32, u64, i64])]
pub fn atomic_integers<T: AtomicInteger>(
    at: Thread1d,
    values: Slice1d<T>,
    cells: Atomics<D1, T>,
    before: Out1d<[T; 2]>,
) {
    let value = values.read(at);
    cells.fetch_add(0, value);
    cells.fetch_min(1, value);
    cells.fetch_max(2, value);
    cells.fetch_and(3, value);
    cells.fetch_or(4, value);
    cells.fetch_xor(5, value);
    let won = cells.compare_exchange(7, T::zeroed(), value).map_or(T::zeroed(), |_| value);
    before.set(at, [cells.swap(6, value), won]);
}

#[kernel]
pub fn splat(at: Thread1d, grid: Atomics<D2, f32>) {
    grid.fetch_add([at.position() % 3, at.position() % 2], 0.25);
}
