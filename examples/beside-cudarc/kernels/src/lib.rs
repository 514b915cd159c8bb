//! Two kernels that cutex launches, and one that any CUDA driver binding can launch.

#![no_std]

use core::f32::consts::TAU;

use cutex_device::{Out2d, Thread2d, kernel, math};

cutex_device::module!();

/// Draws a complex-valued image as the sum of two waves. `coarse` and `fine` are their numbers of periods
/// along x and y.
#[kernel]
pub fn draw_waves(at: Thread2d, coarse: [f32; 2], fine: [f32; 2], out: Out2d<[f32; 2]>) {
    let [x, y] = at.normalized();
    let wave = |[across, down]: [f32; 2]| math::cos(TAU * (across * x + down * y));
    out.set(at, [wave(coarse) + wave(fine), 0.0]);
}

/// Drops the frequencies above `cutoff`, and scales the rest so that the inverse transform restores them.
#[kernel]
pub fn low_pass(at: Thread2d, cutoff: u32, spectrum: Out2d<[f32; 2]>) {
    let ([x, y], [width, height]) = (at.position(), at.extent());
    let is_low = x.min(width - x) <= cutoff && y.min(height - y) <= cutoff;
    let gain = if is_low { 1.0 / (width * height) as f32 } else { 0.0 };
    let [real, imaginary] = spectrum.get(at);
    spectrum.set(at, [real * gain, imaginary * gain]);
}

#[cfg(target_arch = "nvptx64")]
#[allow(unexpected_cfgs)]
mod plain {
    use cutex_device::Texture2d;

    /// rustc and rust-cuda mark a kernel's entry point in different ways.
    macro_rules! entry {
        ($abi:literal $(, $mark:meta)?) => {
            /// Writes one row of the real part, moved left by half a texel. It is launched with a single thread.
            ///
            /// # Safety
            ///
            /// `out` has an element for each texel of a row.
            #[unsafe(no_mangle)]
            #[allow(improper_ctypes_definitions)]
            $(#[$mark])?
            pub unsafe extern $abi fn profile(image: Texture2d<[f32; 2]>, row: u32, out: *mut f32) {
                for x in 0..image.size()[0] {
                    let [real, _] = image.sample([x as f32 + 1.0, row as f32 + 0.5]);
                    // SAFETY: as the caller promises.
                    unsafe { out.add(x as usize).write(real) };
                }
            }
        };
    }
    #[cfg(not(target_feature = "compute_50"))]
    entry!("ptx-kernel");
    #[cfg(target_feature = "compute_50")]
    entry!("C", nvvm_internal::kernel);
}
