//! Uses cutex in a program that is built on cudarc. cuFFT transforms a cutex buffer into memory that cudarc owns, a
//! cutex kernel filters that spectrum, and cuFFT transforms it back. cudarc then launches a kernel with a cutex
//! texture. The example needs a GPU and cuFFT, and writes `beside-cudarc.png`.

use std::f32::consts::TAU;

use anyhow::{Result, ensure};
use beside_cudarc_kernels::{MODULE, draw_waves, low_pass};
use cudarc::cufft::{self, CudaFft, FftDirection, sys::cufftType};
use cudarc::driver::{CudaContext, DevicePtr, LaunchConfig, PushKernelArg};
use cudarc::nvrtc::Ptx;
use cutex::{Buffer2d, Device, Handle, Sampler};

const SIDE: usize = 256;
const COARSE: [f32; 2] = [3.0, 2.0];
const FINE: [f32; 2] = [-31.0, 40.0];
const CUTOFF: u32 = 10;

/// The expected value after filtering, at a position in texel coordinates.
fn coarse_wave(x: f32, y: f32) -> f32 {
    (TAU * (COARSE[0] * x + COARSE[1] * y) / SIDE as f32).cos()
}

fn main() -> Result<()> {
    // cudarc panics if a CUDA library is missing, so check first.
    Device::cuda(0)?;
    // SAFETY: the call only tries to open the library.
    ensure!(unsafe { cufft::sys::is_culib_present() }, "cuFFT was not found: install the CUDA toolkit");

    // Both libraries work on one stream, so their work is ordered without any wait.
    let context = CudaContext::new(0)?;
    let stream = context.new_stream()?;
    // SAFETY: the stream belongs to this context, and both are declared before `device`, so they outlive it.
    let device = unsafe { Device::from_raw(context.cu_ctx().cast(), stream.cu_stream().cast()) }?;
    let (size, pitch) = ([SIDE, SIDE], [size_of::<[f32; 2]>(), size_of::<[f32; 2]>() * SIDE]);

    let mut image = Buffer2d::for_overwrite(&device, size)?;
    ensure!(image.pitch() == pitch, "this plan takes rows without padding");
    draw_waves(&device, size, COARSE, FINE, image.out())?;
    let before = image.to_vec()?;

    let memory = stream.alloc_zeros::<[f32; 2]>(SIDE * SIDE)?;
    let address = memory.device_ptr(&stream).0;
    // SAFETY: `memory` matches `size` and `pitch`, and all work on it is queued on the same stream.
    let mut spectrum = unsafe { Buffer2d::<[f32; 2]>::from_owner(&device, address, size, pitch, memory) }?;

    let plan = CudaFft::plan_2d(SIDE as i32, SIDE as i32, cufftType::CUFFT_C2C, stream.clone())?;
    let transform = |from: &Buffer2d<[f32; 2]>, to: &mut Buffer2d<[f32; 2]>, direction: FftDirection| {
        // SAFETY: both buffers have the plan's size, and the plan works on their device's stream.
        unsafe {
            cufft::result::exec_c2c(plan.handle(), from.address() as _, to.address() as _, direction as i32)
        }
    };
    transform(&image, &mut spectrum, FftDirection::Forward)?;
    low_pass(&device, size, CUTOFF, spectrum.out())?;
    transform(&spectrum, &mut image, FftDirection::Inverse)?;
    // The drop does not block. cudarc's allocation is released once cuFFT has finished with it.
    drop(spectrum);

    let kernel = context.load_module(Ptx::from_src(MODULE.ptx()))?.load_function("profile")?;
    let texture = image.texture(Sampler::linear())?.to_words();
    let (row, mut profile) = (100u32, stream.alloc_zeros::<f32>(SIDE)?);
    let one_thread = LaunchConfig { grid_dim: (1, 1, 1), block_dim: (1, 1, 1), shared_mem_bytes: 0 };
    // SAFETY: these are the kernel's parameters, `profile` holds a row, and the launch is on the image's stream.
    unsafe { stream.launch_builder(&kernel).arg(&texture).arg(&row).arg(&mut profile).launch(one_thread) }?;

    let after = image.to_vec()?;
    for (index, [real, imaginary]) in after.iter().enumerate() {
        let expected = coarse_wave((index % SIDE) as f32 + 0.5, (index / SIDE) as f32 + 0.5);
        ensure!(
            (real - expected).hypot(*imaginary) < 1e-4,
            "pixel {index} is {real}, and should be {expected}"
        );
    }
    for (x, value) in stream.clone_dtoh(&profile)?[..SIDE - 1].iter().enumerate() {
        let expected = coarse_wave(x as f32 + 1.0, row as f32 + 0.5);
        ensure!((value - expected).abs() < 1e-3, "sample {x} is {value}, and should be {expected}");
    }

    let rows = before.chunks(SIDE).zip(after.chunks(SIDE)).flat_map(|(left, right)| left.iter().chain(right));
    let grey: Vec<u8> = rows.map(|[real, _]| (128.0 + 63.0 * real) as u8).collect();
    let encoder =
        png::Encoder::new(std::fs::File::create("beside-cudarc.png")?, 2 * SIDE as u32, SIDE as u32);
    encoder.write_header()?.write_image_data(&grey)?;
    println!("beside-cudarc.png: cuFFT and cutex removed the fine wave, on {device}");
    Ok(())
}
