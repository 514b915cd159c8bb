//! A host program that uses plain cust. cutex only creates the texture, in cust's context and over cust's buffer.

use std::error::Error;

use cust::prelude::*;
use cutex::{Buffer2d, Handle, Sampler};

const PTX: &str = include_str!(concat!(env!("OUT_DIR"), "/kernels.ptx"));
const WIDTH: usize = 64;
const HEIGHT: usize = 48;

fn main() -> Result<(), Box<dyn Error>> {
    let context = cust::quick_init()?;
    let stream = Stream::new(StreamFlags::NON_BLOCKING, None)?;
    let module = Module::from_ptx(PTX, &[])?;
    let ramp: Vec<f32> = (0..WIDTH * HEIGHT).map(|i| i as f32).collect();
    let (input, output) = (DeviceBuffer::from_slice(&ramp)?, DeviceBuffer::<f32>::zeroed(ramp.len())?);
    cust::context::CurrentContext::synchronize()?;

    // SAFETY: the stream belongs to this context, and both are declared before `device`, so they outlive it.
    let device = unsafe { cutex::Device::from_raw(context.as_raw().cast(), stream.as_inner().cast()) }?;
    // SAFETY: `input` has this size and pitch, outlives `image`, and is not written again.
    let image = unsafe {
        Buffer2d::<f32>::from_raw(&device, input.as_device_ptr().as_raw(), [WIDTH, HEIGHT], [4, 4 * WIDTH])
    }?;
    let texture = image.texture(Sampler::linear())?.to_words();

    let (blocks, threads) = ((WIDTH as u32 / 16, HEIGHT as u32 / 16), (16, 16));
    // SAFETY: these are the kernel's parameters, and `output` is as large as the image.
    unsafe {
        launch!(module.shift<<<blocks, threads, 0, stream>>>(texture, 0.25f32, output.as_device_ptr()))
    }?;
    stream.synchronize()?;

    let expected = (0..ramp.len()).map(|i| ramp[i] + if i % WIDTH == WIDTH - 1 { 0.0 } else { 0.25 });
    if !output.as_host_vec()?.into_iter().eq(expected) {
        return Err("the shifted ramp is wrong".into());
    }
    println!("A cuda_std kernel sampled a cutex texture on {device}, and every value is right");
    Ok(())
}
