//! What ports of CUDA programs need beside textures: dynamic shared memory, constants, `glam`, printing and inline PTX.

use cutex_device::glam::{Mat4, UVec2, Vec2, Vec3, Vec3A};
use cutex_device::*;

/// Reverses the input through two dynamic shared arrays, next to one of a fixed size.
#[kernel(block = 128)]
pub fn reverse_through(
    mut block: Block1d,
    odd: DynamicShared<u8>,
    #[shared] fixed: Shared<u32, 5>,
    row: DynamicShared<u32>,
    input: Slice1d<u32>,
    out: Atomics<D1, u32>,
) {
    block.each(|tile| {
        tile.share(odd.size(), |i| odd.write(i, 1));
        tile.share(5, |i| fixed.write(i, 10));
        tile.share(row.size(), |i| row.write(i, input.read(i)));
    });
    // A collective uses its own shared memory, which must not overlap the three arrays.
    let ones = block.per_thread(1u32);
    let threads = block.sum(&ones);
    block.each(|tile| {
        tile.share(row.size(), |i| {
            let added = u32::from(odd.read(i % odd.size())) + fixed.read(i % 5) + threads;
            out.swap(i, row.read(row.size() - 1 - i) + added);
        });
    });
}

/// Each thread reads ten consecutive elements from shared memory, starting at its own index. Only the first eight
/// loads of a run can use immediate offsets, so ten tests both forms.
#[kernel(block = 32)]
pub fn runs(mut block: Block1d, row: DynamicShared<u16>, input: Slice1d<u16>, out: Out1d<[u16; 10]>) {
    block.each(|tile| tile.share(row.size(), |i| row.write(i, input.read(i))));
    block.each(|tile| tile.first().into_iter().for_each(|at| out.set(at, row.read_run(tile.number()))));
}

#[kernel]
pub fn convolve(
    at: Thread1d,
    input: Slice1d<f32>,
    #[constant] weights: &[f32; 65],
    taps: u32,
    out: Out1d<f32>,
) {
    out.set(
        at,
        (0..taps).fold(0.0, |sum, tap| sum + weights[tap as usize] * input.read(at.position() + tap)),
    );
}

#[kernel(for RADIUS in [1, 4])]
pub fn box_sum<const RADIUS: u32>(at: Thread1d, input: Slice1d<u32>, out: Out1d<u32>) {
    out.set(at, (0..2 * RADIUS + 1).map(|offset| input.read(at.position() + offset)).sum());
}

#[kernel(for (T, N) in [(u8, 3), (f32, 2)])]
pub fn repeat<T: Element, const N: usize>(at: Thread1d, input: Slice1d<T>, out: Out1d<[T; N]>)
where
    [T; N]: Element,
{
    out.set(at, [input.read(at); N]);
}

#[kernel(for T in [f32, f64])]
pub fn atomic_floats<T: Atomic>(
    mut block: Block1d,
    #[shared] local: Shared<T, 3>,
    values: Slice1d<T>,
    cells: Atomics<D1, T>,
) {
    block.each(|tile| tile.share(3, |i| local.write(i, T::zeroed())));
    block.each(|tile| {
        let value = values.read(tile.position(0));
        let _ = (cells.fetch_add(0, value), cells.fetch_min(1, value), cells.fetch_max(2, value));
        let _ = (local.fetch_add(0, value), local.fetch_min(1, value), local.fetch_max(2, value));
    });
    block.once(|_| {
        let _ = (
            cells.fetch_add(3, local.read(0)),
            cells.fetch_min(4, local.read(1)),
            cells.fetch_max(5, local.read(2)),
        );
    });
}

#[kernel]
pub fn move_points(
    at: Thread1d,
    shift: Vec3A,
    matrix: Mat4,
    points: Slice1d<Vec3>,
    out: Out1d<Vec3>,
    lengths: Out1d<f32>,
) {
    let moved = matrix.transform_point3(points.read(at)) + Vec3::from(shift);
    out.set(at, moved);
    lengths.set(at, moved.length());
}

#[kernel]
pub fn sample_by_vector(
    at: Thread2d,
    image: Texture2d<f32>,
    added: Slice2d<f32>,
    shift: Vec2,
    out: Out2d<f32>,
) {
    out.set(at, image.sample_vec(Vec2::from(at.center()) + shift) + added.read(UVec2::from(at.position())));
}

#[kernel]
pub fn print_some(at: Thread2d, value: f32) {
    if at.position() == [3, 1] {
        debug_print!("100% at {}: {} and {}, {}", at.position(), value, -7i64, u64::MAX);
    }
}

/// Inline PTX, with plain Rust that gives the same result for the CPU.
#[inline(always)]
fn sum_of_absolute_differences(a: u32, b: u32, sum: u32) -> u32 {
    #[cfg(target_arch = "nvptx64")]
    {
        let result;
        // SAFETY: the instruction only computes its result from its operands.
        unsafe {
            core::arch::asm!(
                "vabsdiff4.u32.u32.u32.add {}, {}, {}, {};",
                out(reg32) result, in(reg32) a, in(reg32) b, in(reg32) sum,
                options(pure, nomem, nostack),
            );
        }
        result
    }
    #[cfg(not(target_arch = "nvptx64"))]
    a.to_le_bytes().into_iter().zip(b.to_le_bytes()).fold(sum, |sum, (a, b)| sum + u32::from(a.abs_diff(b)))
}

#[kernel]
pub fn byte_differences(at: Thread1d, pairs: Slice1d<[u32; 2]>, out: Out1d<u32>) {
    let [a, b] = pairs.read(at);
    out.set(at, sum_of_absolute_differences(a, b, 5));
}

#[derive(Clone, Copy, KernelArg)]
#[repr(C, align(64))]
pub struct WidelyAligned(pub [u32; 3]);

#[kernel]
pub fn read_widely_aligned(at: Thread1d, added: u32, table: WidelyAligned, out: Out1d<u32>) {
    out.set(at, table.0[at.position() as usize] + added);
}
