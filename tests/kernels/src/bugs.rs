//! Kernels with bugs that a CPU would hide, and their correct forms.

use cutex_device::*;

/// Has a data race, but gives a correct prefix sum if the threads run one after another.
#[kernel(block = 64)]
pub fn racy_prefix_sum(mut block: Block1d, #[shared] sums: Shared<u32, 64>) {
    block.each(|tile| sums.write(tile.local(), 0));
    block.each(|tile| {
        if let i @ 1.. = tile.local() {
            sums.write(i, 1 + sums.read(i - 1));
        }
    });
}

/// Every thread writes its number to the element `local / sharing`, and then reads the element `local + reach`.
#[kernel(block = 64)]
pub fn write_then_read(
    mut block: Block1d,
    #[shared] row: Shared<u32, 128>,
    sharing: u32,
    reach: u32,
    out: Out1d<u32>,
) {
    block.each(|tile| row.write(tile.local() / sharing, tile.local()));
    block.each(|tile| tile.first().into_iter().for_each(|at| out.set(at, row.read(tile.local() + reach))));
}

#[kernel(block = 64)]
pub fn uncleared_histogram(mut block: Block1d, bins: DynamicShared<u32>) {
    block.each(|tile| _ = bins.fetch_add(tile.local() % 4 + 3, 1));
}

/// Every thread reads the texel `reach` to its right, and writes its own.
#[kernel]
pub fn shift_in_place(at: Thread2d, image: Surface2d<u32>, reach: u32) {
    let [x, y] = at.position();
    image.write(at, image.read([x + reach, y]) + 1);
}

#[kernel]
pub fn fold_onto_surface(at: Thread1d, period: u32, image: Surface2d<u32>) {
    image.write([at.position() % period, 1], at.position() + 1);
}

/// # Safety
///
/// No two targets may be equal, except on the checking device, which runs on one thread.
#[kernel]
pub unsafe fn permute(at: Thread1d, targets: Slice1d<u32>, out: Scatter<D1, u32>) {
    // SAFETY: the caller guarantees that the targets differ, or that the device runs on one thread.
    unsafe { out.write(targets.read(at), at.position()) }
}

/// Makes the memory access that `access` selects, outside any phase.
///
/// # Safety
///
/// The device is a CPU.
#[kernel(block = 1024)]
pub unsafe fn access_between_phases(
    mut block: Block1d,
    #[shared] row: Shared<u32, 1>,
    access: u32,
    total: Atomics<D1, u32>,
    image: Surface2d<u32>,
    out: Scatter<D1, u32>,
) {
    block.once(|_| row.write(0, 7));
    match access {
        0 => _ = total.fetch_add(0, 1024),
        1 => image.write([0, 0], 1),
        // SAFETY: the device is a CPU, which rejects a write outside a phase.
        2 => unsafe { out.write(0, 1) },
        3 => _ = row.fetch_add(0, 1),
        4 => _ = row.read(0),
        5 => _ = total.load(0),
        _ => {
            let loaded = block.map(|_| total.load(0));
            let value = block.read(row, 0) + image.read([0, 0]) + block.broadcast(&loaded, 0);
            block.once(|_| _ = total.fetch_add(0, value));
        }
    }
}

#[kernel(block = 64)]
pub fn map_within_a_phase(mut block: Block1d, total: Atomics<D1, u32>) {
    let ones = block.per_thread(1);
    block.each(|_| _ = ones.map(|&one| total.fetch_add(0, one)));
}
