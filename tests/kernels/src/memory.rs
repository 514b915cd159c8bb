//! Loads, stores, and kernels that fail.

use bytemuck::{Pod, Zeroable};
use cutex_device::*;

#[derive(Clone, Copy, Debug, PartialEq, KernelArg, Pod, Zeroable)]
#[repr(C)]
pub struct Record {
    pub id: u32,
    pub weights: [f32; 5],
}

#[kernel(for T in [u8, u16, [u8; 3], f32, [u16; 3], f64, [f32; 3], [f32; 4], Record, [u32; 8]])]
pub fn mirror<T: Element>(at: Thread3d, input: Slice3d<T>, out: Out3d<T>) {
    let [x, y, z] = at.position();
    out.set(at, input.read([input.size()[0] - 1 - x, y, z]));
}

/// # Safety
///
/// No two elements of `to` are equal.
#[kernel]
pub unsafe fn permute(at: Thread1d, to: Slice1d<u32>, out: Scatter<D1, u32>) {
    // SAFETY: the host promises that the targets differ.
    unsafe { out.write(to.read(at), out.read(to.read(at)) + at.position()) }
}

#[kernel]
pub fn look_up(at: Thread2d, table: Slice1d<f32>, out: Out2d<f32>) {
    let [x, y] = at.position();
    out.set(at, table.read(x * y));
}

/// The load's address does not change in the loop, which tempts the optimizer to hoist it above its check.
#[kernel]
pub fn guarded_in_a_loop(at: Thread1d, values: Slice1d<u32>, index: u32, rounds: u32, out: Out1d<u32>) {
    out.set(
        at,
        (0..rounds)
            .fold(0, |sum: u32, i| values.get(index).map_or(sum + i, |value| sum.rotate_left(1) ^ value)),
    );
}

/// Likewise for a texture that may not exist.
#[kernel]
pub fn guarded_sample(
    at: Thread1d,
    textures: cutex_device::Table<cutex_device::Texture2d<f32>>,
    index: u32,
    rounds: u32,
    out: Out1d<u32>,
) {
    let texture = textures.get(index);
    let step = |sum: u32, i| {
        texture.map_or(sum + i, |texture| sum.rotate_left(1) ^ texture.sample([0.5; 2]).to_bits())
    };
    out.set(at, (0..rounds).fold(0, step));
}

#[inline(never)]
fn checked(value: u32) -> u32 {
    assert!(value != 13, "unlucky number {value}");
    value
}

#[kernel(block = 64)]
pub fn panic_in_helper(mut block: Block1d, out: Out1d<u32>) {
    block.each(|tile| _ = checked(tile.position(0)));
    block.each(|tile| tile.first().into_iter().for_each(|at| out.set(at, 1)));
}

/// Runs long enough that the host continues before the kernel finishes.
#[kernel]
pub fn busy_wait(at: Thread1d, image: Texture1d<f32>, rounds: u32, out: Out1d<f32>) {
    out.set(at, (0..rounds).fold(0.0, |sum, _| sum + image.sample(at.center() + sum * 0.0)));
}

/// Counts its launches in a static variable of the module. It must run with one thread, and one launch at a time.
#[kernel]
pub fn count_launches(at: Thread1d, out: Out1d<u32>) {
    static mut LAUNCHES: u32 = 0;
    let count = &raw mut LAUNCHES;
    // SAFETY: only one test launches this kernel, and it waits for each launch.
    out.set(at, unsafe {
        count.write_volatile(count.read_volatile() + 1);
        count.read_volatile()
    });
}

/// Its arguments fill the 4 KB limit. It can also panic, so the address of the panic report is passed in addition.
#[kernel]
pub fn largest_arguments(at: Thread1d, values: [u32; 1006], index: u32, out: Out1d<u32>) {
    out.set(at, values[index as usize]);
}
