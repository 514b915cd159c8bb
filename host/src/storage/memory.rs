//! What every kind of storage is made of: an allocation, its levels, and the objects made for it.

use std::collections::HashMap;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, MutexGuard, PoisonError};

use cutex_device::__private::{RawHandle, RawView};
use cutex_model::{Filter, Format, SamplerState, Shape};

use crate::backend::{Allocation, ArraySpec, Fallible, Level, Place, Resource};
use crate::limits::{AXIS, XYZ, check_size};
use crate::{Device, Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Object {
    Texture(Format, SamplerState),
    /// The surface of a level.
    Surface(usize),
}

#[derive(Debug)]
pub struct Memory {
    pub device: Device,
    pub levels: Vec<Level>,
    /// Whether it is not an array. On the CPU, arrays are linear memory too.
    pub is_buffer: bool,
    /// Absent if the memory is someone else's.
    allocation: Option<Allocation>,
    bytes: usize,
    objects: Mutex<Objects>,
}

#[derive(Debug, Default)]
struct Objects {
    all: HashMap<Object, u64>,
    /// The texture that was last asked for. A loop of launches asks for it again, and need not hash.
    last: Option<((Format, SamplerState, bool), RawHandle)>,
}

/// Runs an allocation of `bytes`, unless the device cannot have them, and names the numbers if it fails.
pub fn allocate<T>(
    device: &Device,
    what: &'static str,
    bytes: u128,
    make: impl FnOnce() -> Fallible<T>,
) -> Result<T> {
    let possible = bytes <= u128::from(device.total_memory()).min(isize::MAX as u128);
    let made = if possible { make()? } else { None };
    made.ok_or_else(|| Error::OutOfMemory {
        what,
        bytes,
        device: device.to_string(),
        free: device.free_memory().unwrap_or(0),
    })
}

fn product(size: [usize; 3]) -> u128 {
    size.iter().map(|&length| length as u128).product()
}

impl Memory {
    pub fn new(
        device: &Device,
        allocation: Option<Allocation>,
        bytes: usize,
        levels: Vec<Level>,
        is_buffer: bool,
    ) -> Self {
        device.0.bytes.fetch_add(bytes, Relaxed);
        Self { device: device.clone(), levels, is_buffer, allocation, bytes, objects: Mutex::default() }
    }

    /// A zeroed buffer. With more than one axis, its rows are padded as a texture's must be.
    pub fn buffer(device: &Device, axes: usize, element: usize, size: [usize; 3]) -> Result<Self> {
        let what = "a buffer";
        check_size(what, XYZ, size, [if axes == 1 { AXIS } else { AXIS / element }, AXIS, AXIS])?;
        let row = (size[0].saturating_mul(element)).next_multiple_of(if axes == 1 {
            1
        } else {
            device.limits().pitch_alignment
        });
        let bytes = product([row, size[1], size[2]]);
        let (allocation, address) =
            allocate(device, what, bytes, || device.0.backend.allocate(bytes as usize, false))?;
        let place = Place::Linear { address, pitch: [row, row * size[1]], on_host: false };
        Ok(Self::new(device, Some(allocation), bytes as usize, vec![Level { place, size }], true))
    }

    /// An array with unspecified texels, or with `levels` a mipmap.
    pub fn array(
        device: &Device,
        shape: Shape,
        format: Format,
        size: [usize; 3],
        levels: Option<usize>,
    ) -> Result<Self> {
        let what = device.limits().check_array(shape, levels.is_some(), size)?;
        let level_size = |level| {
            shape.level_size(size.map(|length| length as u32), level as u32).map(|length| length as usize)
        };
        let sizes: Vec<_> = (0..levels.unwrap_or(1)).map(level_size).collect();
        let bytes = sizes.iter().map(|&size| product(size)).sum::<u128>() * format.bytes() as u128;
        let surface = shape != Shape::D1 || size[0] <= device.limits().surface_1d;
        let spec = ArraySpec { shape, format, mipmapped: levels.is_some(), surface, sizes: &sizes };
        let (allocation, places) = allocate(device, what, bytes, || device.0.backend.allocate_array(&spec))?;
        let levels = places.into_iter().zip(sizes).map(|(place, size)| Level { place, size }).collect();
        Ok(Self::new(device, Some(allocation), bytes as usize, levels, false))
    }

    /// Zeroes a new array. The driver has no call for it, so this copies zeros in, a slab at a time.
    pub fn zeroed(self, texel: usize) -> Result<Self> {
        const SLAB: usize = 16 << 20;
        if !matches!(self.levels[0].place, Place::Array { .. }) {
            return Ok(self);
        }
        let zeros = Self::buffer(&self.device, 1, 1, [SLAB.min(self.bytes), 1, 1])?;
        for &Level { place, size: [width, height, depth] } in &self.levels {
            let row = width * texel;
            let (rows, planes) = ((SLAB / row).min(height), (SLAB / (row * height)).clamp(1, depth));
            let source = Place::Linear { address: zeros.address(), pitch: [row, row * rows], on_host: false };
            for z in (0..depth).step_by(planes) {
                for y in (0..height).step_by(rows) {
                    let size = [row, rows.min(height - y), planes.min(depth - z)];
                    // SAFETY: the box lies within the level, and is no larger than the zeros.
                    unsafe { self.device.0.backend.copy(source, place.offset([0, y, z]), size) }?;
                }
            }
        }
        Ok(self)
    }

    /// Waits for the device's queue, and passes to another that reaches the same memory.
    pub fn move_to(&mut self, device: &Device) -> Result<()> {
        if device.cuda_context() != self.device.cuda_context() {
            return Err(Error::OtherDevice { what: format!("the storage that is to move to {device}") });
        }
        self.device.synchronize()?;
        let mut objects = self.objects.lock().unwrap_or_else(PoisonError::into_inner);
        objects.last = None;
        self.device.0.bytes.fetch_sub(self.bytes, Relaxed);
        self.device.0.objects.fetch_sub(objects.all.len(), Relaxed);
        device.0.bytes.fetch_add(self.bytes, Relaxed);
        device.0.objects.fetch_add(objects.all.len(), Relaxed);
        self.device = device.clone();
        Ok(())
    }

    pub fn size(&self) -> [usize; 3] {
        self.levels[0].size
    }

    /// A buffer's address and pitches.
    pub fn linear(&self) -> (u64, [usize; 2]) {
        self.levels[0].place.linear()
    }

    pub fn address(&self) -> u64 {
        self.linear().0
    }

    /// The fields of a handle to a buffer.
    #[inline]
    pub fn view(&self) -> RawView {
        let (address, [row, plane]) = self.linear();
        let size = self.size().map(|length| length as u32);
        RawView { address, plane: plane as u64, launch: 0, size, row: row as u32, owner: self.device.0.owner }
    }

    /// The fields of a texture's handle. With `both_filters` it can also be sampled exactly, and cubically.
    pub fn texture(
        &self,
        shape: Shape,
        format: Format,
        sampler: SamplerState,
        both_filters: bool,
    ) -> Result<RawHandle> {
        let (mut objects, key) = (self.objects(), (format, sampler, both_filters));
        if let Some((_, handle)) = objects.last.as_ref().filter(|last| last.0 == key) {
            return Ok(*handle);
        }
        let mut with = |filter| {
            self.object(
                &mut objects,
                shape,
                format,
                Object::Texture(format, SamplerState { filter, ..sampler }),
            )
        };
        let object = with(sampler.filter)?;
        let mut other =
            |filter| if both_filters && filter != sampler.filter { with(filter) } else { Ok(object) };
        let handle = RawHandle {
            point: other(Filter::Point)?,
            linear: other(Filter::Linear)?,
            ..self.handle(object, 0)
        };
        objects.last = Some((key, handle));
        Ok(handle)
    }

    /// The fields of the handle of a level's surface.
    pub fn surface(&self, shape: Shape, format: Format, level: usize) -> Result<RawHandle> {
        if shape == Shape::D1 {
            check_size("a 1D surface", XYZ, self.size(), [self.device.limits().surface_1d, 1, 1])?;
        }
        Ok(self.handle(self.object(&mut self.objects(), shape, format, Object::Surface(level))?, level))
    }

    fn handle(&self, object: u64, level: usize) -> RawHandle {
        let size = self.levels[level].size.map(|length| length as u32);
        RawHandle {
            object,
            point: object,
            linear: object,
            size,
            owner: self.device.0.owner,
            levels: self.levels.len() as u64,
        }
    }

    fn objects(&self) -> MutexGuard<'_, Objects> {
        self.objects.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// An object is made once, and kept until the storage is dropped.
    fn object(&self, objects: &mut Objects, shape: Shape, format: Format, key: Object) -> Result<u64> {
        if let Some(&object) = objects.all.get(&key) {
            return Ok(object);
        }
        let (levels, sampler) = match &key {
            Object::Texture(_, sampler) => (&self.levels[..], Some(sampler)),
            Object::Surface(level) => (&self.levels[*level..=*level], None),
        };
        let resource = Resource { allocation: self.allocation, levels, shape, format };
        // SAFETY: the typed storage passes its own shape and format, and `drop` destroys objects before memory.
        let object = unsafe { self.device.0.backend.create_object(&resource, sampler) }?;
        self.device.0.objects.fetch_add(1, Relaxed);
        objects.all.insert(key, object);
        Ok(object)
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        let device = &self.device.0;
        // Queued work may use this memory, and the driver does not order an object's end with it. If the wait
        // fails, it may still be running, so all is leaked.
        if device.backend.wait().is_err() {
            return;
        }
        for (key, object) in self.objects().all.drain() {
            // SAFETY: every handle borrowed this storage, and the queue is idle.
            unsafe { device.backend.destroy_object(object, matches!(key, Object::Texture(..))) };
            device.objects.fetch_sub(1, Relaxed);
        }
        if let Some(allocation) = self.allocation {
            // SAFETY: as above.
            unsafe { device.backend.free(allocation) };
        }
        device.bytes.fetch_sub(self.bytes, Relaxed);
    }
}
