//! Matrix multiplication on the tensor cores.

use super::WARP_SIZE;
use crate::arch::collective::multiply_matrices;
use crate::{Block, Half2, PerThread, Rank};

impl<D: Rank> Block<'_, D> {
    /// Each warp multiplies the 16 x 8 matrix `a` by the 8 x 8`N` matrix `b` on the tensor cores, and adds the product
    /// to the accumulators `sums`. The call has no barrier.
    ///
    /// The matrices are distributed over the warp's lanes. With `g = lane / 4` and `t = lane % 4`, each
    /// lane holds these fragments:
    ///
    /// | Value | Rows | Columns |
    /// |---|---|---|
    /// | `a[r]` | `g + 8 * r` | `2 * t` and `2 * t + 1` |
    /// | `b[n]` | `2 * t` and `2 * t + 1` | `8 * n + g` |
    /// | `sums[n][r]` | `g + 8 * r` | `8 * n + 2 * t` and `8 * n + 2 * t + 1` |
    ///
    /// Products are exact, but the rounding of their sum depends on the device. On any device, the error of one call is
    /// at most 2^-19 times the sum of the magnitudes of the old accumulator and the eight products, where a subnormal
    /// factor counts as 2^-14. A GPU rounds toward zero, so accumulate at most a few thousand calls into one sum.
    ///
    /// # Panics
    ///
    /// If the number of threads in the block is not a multiple of 32.
    #[doc(alias("mma.sync", "mma_sync", "wmma", "m16n8k8"))]
    #[inline(always)]
    #[track_caller]
    pub fn multiply_matrices<const N: usize>(
        &mut self,
        a: &PerThread<[Half2; 2]>,
        b: &PerThread<[Half2; N]>,
        sums: &mut PerThread<[[[f32; 2]; 2]; N]>,
    ) {
        assert!(self.threads().is_multiple_of(WARP_SIZE), "tensor cores need a block of whole warps");
        multiply_matrices(&self.cursor, &a.0, &b.0, &mut sums.0);
    }
}
