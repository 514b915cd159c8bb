//! The CPU device. Its work is done when a call returns.

mod launch;
mod memory;

use std::time::{Duration, Instant};

use cutex_device::__private::{Descriptor, RawLevel, Submission};
use cutex_model::SamplerState;

use super::{Allocation, ArraySpec, Backend, Description, Fallible, Level, Place, Resource};
use crate::{DeviceChoice, Limits, Module, Result};

struct Cpu {
    /// Events are nanoseconds since this.
    opened: Instant,
}

pub fn open() -> (Box<dyn Backend>, Description) {
    let threads = rayon::current_num_threads();
    let description = Description {
        choice: DeviceChoice::Cpu,
        name: format!("{threads} thread{}", if threads == 1 { "" } else { "s" }),
        compute_capability: None,
        total_memory: memory::system_bytes("MemTotal:"),
        limits: Limits::CPU,
        context_and_stream: None,
    };
    (Box::new(Cpu { opened: Instant::now() }), description)
}

impl Backend for Cpu {
    fn another_queue(&self) -> Result<(Box<dyn Backend>, Description)> {
        Ok(open())
    }

    fn allocate(&self, bytes: usize, _pinned: bool) -> Fallible<(Allocation, u64)> {
        Ok(memory::allocate(bytes))
    }

    fn allocate_array(&self, spec: &ArraySpec<'_>) -> Fallible<(Allocation, Vec<Place>)> {
        let texel = spec.format.bytes();
        // Rows a large power of two apart would all fall into one set of the cache.
        let row = |width: usize| width * texel + if (width * texel).is_multiple_of(1024) { 64 } else { 0 };
        let bytes = |size: &[usize; 3]| row(size[0]) * size[1] * size[2];
        Ok(memory::allocate(spec.sizes.iter().map(bytes).sum()).map(|(allocation, mut next)| {
            let places = spec.sizes.iter().map(|size| {
                let address = next;
                next += bytes(size) as u64;
                Place::Linear { address, pitch: [row(size[0]), row(size[0]) * size[1]], on_host: false }
            });
            (allocation, places.collect())
        }))
    }

    unsafe fn free(&self, allocation: Allocation) {
        // SAFETY: as the caller promises.
        unsafe { memory::free(allocation) }
    }

    fn free_memory(&self) -> Result<u64> {
        Ok(memory::system_bytes("MemAvailable:"))
    }

    unsafe fn copy(&self, from: Place, to: Place, [bytes, rows, planes]: [usize; 3]) -> Result<()> {
        for z in 0..planes {
            for y in 0..rows {
                let [from, to] = [from, to].map(|place| place.offset([0, y, z]).linear().0);
                // SAFETY: as the caller promises.
                unsafe { std::ptr::copy_nonoverlapping(from as *const u8, to as *mut u8, bytes) };
            }
        }
        Ok(())
    }

    unsafe fn create_object(&self, resource: &Resource<'_>, sampler: Option<&SamplerState>) -> Result<u64> {
        let raw = |&Level { place, size }: &Level| {
            let (address, pitch) = place.linear();
            let bytes =
                size[0] * resource.format.bytes() + (size[1] - 1) * pitch[0] + (size[2] - 1) * pitch[1];
            RawLevel { address, bytes, size: size.map(|length| length as u32), pitch }
        };
        let levels: Vec<_> = resource.levels.iter().map(raw).collect();
        let descriptor = Descriptor::new(sampler.copied().unwrap_or(SamplerState::POINT), &levels);
        Ok(Box::into_raw(Box::new(descriptor)) as u64)
    }

    unsafe fn destroy_object(&self, object: u64, _is_texture: bool) {
        // SAFETY: `create_object` made it from a box.
        drop(unsafe { Box::from_raw(object as *mut Descriptor) });
    }

    fn load(&self, _module: &'static Module) -> Result<()> {
        // The kernels are linked into the program.
        Ok(())
    }

    unsafe fn launch(&self, submission: &Submission, grid: [u32; 3]) -> Result<()> {
        // SAFETY: as the caller promises.
        unsafe { launch::run(submission, grid) }
    }

    fn record(&self) -> Result<u64> {
        Ok(self.opened.elapsed().as_nanos() as u64)
    }

    unsafe fn elapsed(&self, start: u64, end: u64) -> Result<Duration> {
        Ok(Duration::from_nanos(end.saturating_sub(start)))
    }
}
