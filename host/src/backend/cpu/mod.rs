//! The CPU backend. It is synchronous: the work is complete when a call returns.

mod available;
pub(super) mod launch;
pub(super) mod memory;

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use cutex_device::__private::{Descriptor, RawLevel, Submission};
use cutex_model::SamplerState;

use super::{
    AllocResult, Allocation, ArraySpec, Context, Description, Event, Level, Location, Opened, Queue,
    Resource, own_event,
};
use crate::{DeviceChoice, Limits, Result};

/// The context, which has no state.
pub(super) struct Cpu;

#[derive(Default)]
pub(super) struct CpuQueue {
    checks_races: bool,
    is_interrupted: AtomicBool,
}

pub fn open(checks_races: bool) -> Opened {
    static CONTEXT: LazyLock<Arc<Cpu>> = LazyLock::new(|| Arc::new(Cpu));
    (CONTEXT.clone(), Box::new(CpuQueue { checks_races, ..CpuQueue::default() }))
}

impl Context for Cpu {
    fn describe(&self) -> Description {
        let threads = rayon::current_num_threads();
        Description {
            choice: DeviceChoice::Cpu,
            name: format!("{threads} thread{}", if threads == 1 { "" } else { "s" }),
            compute_capability: None,
            total_memory: available::total_bytes(),
            limits: Limits::CPU,
            cuda_context: None,
        }
    }

    fn allocate_pinned(&self, bytes: usize) -> AllocResult<(Allocation, u64)> {
        Ok(memory::allocate(bytes))
    }

    fn allocate_array(&self, spec: &ArraySpec) -> AllocResult<(Allocation, Vec<Location>)> {
        let texel = spec.format.bytes();
        // Pad rows of a multiple of 1024 bytes, because they would otherwise map to the same few cache sets.
        let row = |width: usize| width * texel + if (width * texel).is_multiple_of(1024) { 64 } else { 0 };
        let bytes = |size: &[usize; 3]| row(size[0]) * size[1] * size[2];
        Ok(memory::allocate(spec.sizes.iter().map(bytes).sum()).map(|(allocation, mut next)| {
            let places = spec.sizes.iter().map(|size| {
                let address = next;
                next += bytes(size) as u64;
                Location::Linear { address, pitch: [row(size[0]), row(size[0]) * size[1]], on_host: false }
            });
            (allocation, places.collect())
        }))
    }

    unsafe fn free(&self, allocation: Allocation) {
        // SAFETY: as the caller promises.
        unsafe { memory::free(allocation) }
    }

    fn free_memory(&self) -> Result<u64> {
        Ok(available::free_bytes())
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
        // SAFETY: `create_object` obtained this pointer from `Box::into_raw`.
        drop(unsafe { Box::from_raw(object as *mut Descriptor) });
    }
}

impl Queue for CpuQueue {
    fn another(&self) -> Result<Box<dyn Queue>> {
        Ok(Box::new(Self { checks_races: self.checks_races, ..Self::default() }))
    }

    fn checks_races(&self) -> bool {
        self.checks_races
    }

    fn set_interrupted(&self, is_interrupted: bool) {
        self.is_interrupted.store(is_interrupted, Relaxed);
    }

    fn allocate(&self, bytes: usize) -> AllocResult<(Allocation, u64)> {
        Ok(memory::allocate(bytes))
    }

    fn allocates_zeros(&self) -> bool {
        true
    }

    unsafe fn copy(&self, from: Location, to: Location, [bytes, rows, planes]: [usize; 3]) -> Result<()> {
        for z in 0..planes {
            for y in 0..rows {
                let [from, to] = [from, to].map(|place| place.offset([0, y, z]).linear().0);
                // SAFETY: as the caller promises.
                unsafe { std::ptr::copy_nonoverlapping(from as *const u8, to as *mut u8, bytes) };
            }
        }
        Ok(())
    }

    unsafe fn memset(
        &self,
        place: Location,
        [bytes, rows, planes]: [usize; 3],
        pattern: &[u8],
    ) -> Result<()> {
        let word: [u8; 4] = std::array::from_fn(|index| pattern[index % pattern.len()]);
        for z in 0..planes {
            for y in 0..rows {
                let start = place.offset([0, y, z]).linear().0;
                // SAFETY: the row exists, and its storage is borrowed mutably.
                let (words, rest) =
                    unsafe { std::slice::from_raw_parts_mut(start as *mut u8, bytes) }.as_chunks_mut();
                words.fill(word);
                rest.copy_from_slice(&word[..rest.len()]);
            }
        }
        Ok(())
    }

    unsafe fn launch(&self, submission: &Submission, grid: [u32; 3], _report: u64) -> Result<()> {
        // SAFETY: as the caller promises.
        unsafe { launch::run(submission, grid, self.checks_races, &self.is_interrupted) }
    }

    fn record(&self, _timed: bool) -> Result<Box<dyn Event>> {
        Ok(Box::new(Instant::now()))
    }
}

impl Event for Instant {
    fn is_done(&self) -> Result<bool> {
        Ok(true)
    }

    fn wait(&self) -> Result<()> {
        Ok(())
    }

    fn elapsed_since(&self, start: &dyn Event) -> Result<Duration> {
        Ok(self.saturating_duration_since(*own_event(start)?))
    }
}
