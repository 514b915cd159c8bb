//! cutex-ops as a C library, so that Python can run it beside CuPy, PyTorch and ASTRA on the very same arrays.

#![cfg(feature = "cuda")]

use std::ffi::{CStr, c_char};
use std::sync::LazyLock;

use anyhow::{Context, Result, bail};
use cutex::{Buffer, D2, D3, Device, Element, Rank, f16};
use cutex_ops::Weights;
use cutex_ops::resample::{Affine, Affine2d, Affine3d, Options, Order, Pixel, Prepared, Space, warp};
use cutex_ops::tomo::{Beam, Filter, Geometry, Grid, Projector};
use serde_json::{Value, from_value};

/// The work of one call.
pub struct Job(Box<dyn FnMut() -> Result<()>>);

/// It works on the default stream, as CuPy and PyTorch do.
static DEVICE: LazyLock<cutex::Result<Device>> = LazyLock::new(|| {
    let owner = Box::leak(Box::new(Device::cuda(0)?));
    // SAFETY: the context is never released.
    unsafe { Device::from_raw(owner.cuda_context().unwrap_or_default(), std::ptr::null_mut()) }
});

/// Makes a job from JSON, or prints why not and gives null.
///
/// # Safety
///
/// `json` is a C string. The arrays that it names are dense, on the first GPU, and outlive the job.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn job_new(json: *const c_char) -> Option<Box<Job>> {
    // SAFETY: as the caller promises.
    let spec = serde_json::from_slice(unsafe { CStr::from_ptr(json) }.to_bytes());
    spec.map_err(Into::into)
        .and_then(|spec| make(&spec))
        .map(Box::new)
        .inspect_err(|error| eprintln!("{error:#}"))
        .ok()
}

/// Queues the job, or prints why not and gives false.
#[unsafe(no_mangle)]
pub extern "C" fn job_run(job: &mut Job) -> bool {
    job.0().inspect_err(|error| eprintln!("{error:#}")).is_ok()
}

/// Frees a job.
#[unsafe(no_mangle)]
pub extern "C" fn job_drop(_: Box<Job>) {}

/// The bytes that the jobs hold on the device, beside their arrays.
#[unsafe(no_mangle)]
pub extern "C" fn bytes_held() -> u64 {
    DEVICE.as_ref().map_or(0, |device| device.usage().bytes)
}

/// From `[address, width, height, depth]`.
fn borrow<D: Rank, T: Element>(array: &Value) -> Result<Buffer<D, T>> {
    let [address, width, height, depth]: [usize; 4] = from_value(array.clone())?;
    let pitch = [1, width, width * height].map(|elements| elements * size_of::<T>());
    // SAFETY: as the caller of `job_new` promises.
    Ok(unsafe {
        Buffer::from_raw(&DEVICE.clone()?, address as u64, D::trim([width, height, depth]), D::trim(pitch))
    }?)
}

fn make(spec: &Value) -> Result<Job> {
    let weights = if spec["exact"] == true { Weights::Exact } else { Weights::Hardware };
    if spec["vectors"].is_array() {
        return tomography(spec, weights);
    }
    macro_rules! by_pixel {
        ($($name:literal: $pixel:ty),*) => {
            match (spec["pixel"].as_str(), spec["matrix"][2].is_null()) {
                $((Some($name), true) => resampling::<D2, $pixel>(spec, weights, Affine2d::new(from_value(spec["matrix"].clone())?)),
                (Some($name), false) => resampling::<D3, $pixel>(spec, weights, Affine3d::new(from_value(spec["matrix"].clone())?)),)*
                (other, _) => bail!("no benchmark has the pixel {other:?}"),
            }
        };
    }
    by_pixel!("uint8": u8, "uint8x3": [u8; 3], "uint8x4": [u8; 4], "int16": i16, "float16": f16, "float32": f32, "float32x4": [f32; 4])
}

fn resampling<D: Space, P: Pixel<D>>(spec: &Value, weights: Weights, affine: Affine<D>) -> Result<Job> {
    let (input, mut output) = (borrow::<D, P>(&spec["input"])?, borrow(&spec["output"])?);
    let order = [Order::Nearest, Order::Linear, Order::Linear, Order::Cubic]
        [spec["order"].as_u64().context("no order")? as usize];
    let options = Options::default().order(order).weights(weights);
    if spec["source"] == "as it is" {
        return Ok(Job(Box::new(move || Ok(warp(&input, &affine, &options, &mut output).map(drop)?))));
    }
    let (mut source, anew) = (Prepared::new(&input, &options)?, spec["source"] == "prepared each time");
    Ok(Job(Box::new(move || {
        if anew {
            source.update(&input)?;
        }
        Ok(source.warp(&affine, &mut output).map(drop)?)
    })))
}

fn tomography(spec: &Value, weights: Weights) -> Result<Job> {
    let (mut scan, mut volume) = (borrow::<D3, f32>(&spec["scan"])?, borrow::<D3, f32>(&spec["volume"])?);
    let (beam, [columns, rows, _]) =
        (if spec["beam"] == "cone" { Beam::Cone } else { Beam::Parallel }, scan.size());
    let geometry =
        Geometry::from_vectors(beam, [columns, rows], &from_value::<Vec<_>>(spec["vectors"].clone())?)?;
    let mut projector = Projector::new(scan.device(), &geometry, &Grid::new(volume.size(), 1.0)?, weights)?;
    Ok(Job(match spec["operation"].as_str() {
        Some("forward") => Box::new(move || Ok(projector.forward(&volume, &mut scan)?)),
        Some("back") => Box::new(move || Ok(projector.back(&scan, &mut volume)?)),
        _ => Box::new(move || Ok(projector.fbp(&scan, Filter::Ramp, &mut volume)?)),
    }))
}
