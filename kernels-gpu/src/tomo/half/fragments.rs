//! Stacks of slices as operands of the tensor cores.
//!
//! All slices of a stack share their weights. A warp computes those of 16 outputs and 8 inputs, and multiplies them by those
//! inputs in 32 to 128 slices. The inputs are four neighbouring cells of a line, and each cell is a pair of values. Lanes load
//! their operands straight from global memory, and the L1 cache bounds the kernels.

use cutex_device::math::fma;
use cutex_device::{Block3d, D3, Half2, PerThread, Scatter, Slice3d, WARP_SIZE};

use crate::tomo::view::triangle;
use crate::tools::unroll;

/// The values of one cell in four slices. Fragments are stored as `[QUADS * cell + quad, chunk of slices, line]`, with
/// the quads permuted.
pub type Fragment = [Half2; 4];

/// The number of fragments of a cell in one chunk, and the number of slices in a chunk.
pub const QUADS: u32 = 8;
pub const CHUNK: u32 = 4 * QUADS;
/// The number of cells in one matrix multiplication.
pub const WINDOW: u32 = 4;
/// The number of lines is padded to a multiple of this, which is the most that a warp loads at once.
pub const LINES: u32 = 4;
/// The number of outputs of a block along x. A warp has 4 x 4 outputs, so the block's height depends on its number of
/// warps.
pub const BLOCK_WIDTH: u32 = 16;

/// The number of outputs of a block along y.
pub const fn block_height(threads: u32) -> u32 {
    threads / WARP_SIZE * 16 / BLOCK_WIDTH
}

/// The position of a quad within its cell. The permutation avoids bank conflicts, and is its own inverse.
#[inline(always)]
pub(super) fn place(cell: u32, quad: u32) -> u32 {
    quad ^ (cell % WINDOW * 2)
}

/// The cell and the first slice of the fragment at a position.
#[inline(always)]
pub(super) fn contents(x: u32, chunk: u32) -> (u32, u32) {
    (x / QUADS, chunk * CHUNK + 4 * place(x / QUADS, x % QUADS))
}

/// A lane's part of the work.
#[derive(Clone, Copy)]
pub(super) struct Lane {
    /// The first output of the warp.
    pub corner: [u32; 2],
    /// The first of the lane's two outputs. The second lies two further along y.
    pub output: [u32; 2],
    /// The lane's cell within a window.
    pub cell: u32,
    pub quad: u32,
    /// The first of the block's chunks.
    pub chunk: u32,
}

impl Lane {
    /// The launch has a block along z for each `N / 4` chunks.
    #[inline(always)]
    pub fn all<const N: usize>(block: &mut Block3d, fragments: Slice3d<Fragment>) -> PerThread<Self> {
        let ([x, y, z], [width, chunks, lines]) = (block.index(), fragments.size());
        assert!((width >= WINDOW * QUADS) & (z < chunks / (N as u32 / 4)) & lines.is_multiple_of(LINES));
        assert!((x < 1 << 24) & (y < 1 << 24));
        let height = block_height(block.threads());
        block.map(
            #[inline(always)]
            |tile| {
                let (warp, quad) = (tile.warp(), tile.lane() / 4);
                let corner = [x * BLOCK_WIDTH + warp % 4 * 4, y * height + warp / 4 * 4];
                let output = [corner[0] + quad % 4, corner[1] + quad / 4];
                Self { corner, output, cell: tile.lane() % 4, quad, chunk: z * (N as u32 / 4) }
            },
        )
    }

    /// Loads a cell in the block's slices.
    ///
    /// # Safety
    ///
    /// `fragments` is the slice that was passed to [`Lane::all`], and `cell` and `line` are within its bounds.
    #[inline(always)]
    pub unsafe fn load<const N: usize>(
        &self,
        fragments: Slice3d<Fragment>,
        cell: u32,
        line: u32,
    ) -> [Half2; N] {
        let mut values = [Half2::ZERO; N];
        unroll!(chunk in 4 => if 4 * chunk < N {
            let index = [cell * QUADS + place(cell, self.quad), self.chunk + chunk as u32, line];
            // SAFETY: as the caller promises, and the chunks were checked when the lane was made.
            let fragment = unsafe { fragments.read_unchecked(index) };
            unroll!(k in 4 => values[4 * chunk + k] = fragment[k]);
        });
        values
    }

    /// Adds the sums to memory, with all loads before the first store. `index` takes one of the lane's two outputs and
    /// a slice, and returns the index of that element.
    ///
    /// # Safety
    ///
    /// No other thread accesses the elements that `index` returns.
    #[inline(always)]
    pub unsafe fn add_sums<const N: usize>(
        &self,
        mut sums: Sums<N>,
        factors: [f32; 2],
        to: Scatter<D3, f32>,
        index: impl Fn(usize, u32) -> Option<[u32; 3]>,
    ) {
        let slice = |n: usize, k: usize| {
            (self.chunk + n as u32 / 4) * CHUNK + 4 * (2 * self.cell + k as u32 % 2) + n as u32 % 4
        };
        unroll!(n in const N => unroll!(k in 4 => if let Some(index) = index(k / 2, slice(n, k)) {
            // SAFETY: as the caller promises.
            sums[n][k / 2][k % 2] = fma(sums[n][k / 2][k % 2], factors[k / 2], unsafe { to.read(index) });
        }));
        unroll!(n in const N => unroll!(k in 4 => if let Some(index) = index(k / 2, slice(n, k)) {
            // SAFETY: as the caller promises.
            unsafe { to.write(index, sums[n][k / 2][k % 2]) };
        }));
    }
}

pub(super) type Sums<const N: usize> = [[[f32; 2]; 2]; N];

/// The weights of a lane's two outputs, and the values of its cell in all of the block's slices.
pub(super) type Operands<const N: usize> = ([Half2; 2], [Half2; N]);

/// The weights of the two values of a cell, from their distances.
#[inline(always)]
pub(super) fn weights(distances: [f32; 2], gain: f32) -> Half2 {
    Half2::from_f32([triangle(distances[0]) * gain, triangle(distances[1]) * gain])
}

#[inline(always)]
pub(super) fn multiply<const N: usize, const AT_ONCE: usize>(
    block: &mut Block3d,
    operands: &PerThread<[Operands<N>; AT_ONCE]>,
    sums: &mut PerThread<Sums<N>>,
) {
    unroll!(k in const AT_ONCE => {
        block.multiply_matrices(&operands.map(|operands| operands[k].0), &operands.map(|operands| operands[k].1), sums);
    });
}
