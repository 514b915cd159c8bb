//! Tables of handles.

use std::marker::PhantomData;

use cutex_device::__private::{FromRaw, RawHandle};

use super::memory::{Contents, Memory};
use crate::backend::Location;
use crate::limits::{MAX_AXIS_LENGTH, XYZ, check_size};
use crate::{Device, Error, Handle, Result, Table};

/// A table in device memory of textures or surfaces of one type, which a thread indexes at run time. The table borrows
/// their storage for as long as it is used. Creating or dropping a table may wait for the device.
#[derive(Debug)]
pub struct HandleTable<H: Handle> {
    memory: Memory,
    marker: PhantomData<H>,
}

impl<H: Handle> HandleTable<H> {
    /// Uploads a table of these handles, which must all belong to `device`.
    pub fn new(device: &Device, handles: &[H]) -> Result<Self> {
        const { assert!(size_of::<H>() == size_of::<RawHandle>()) };
        check_size("a table", XYZ, [handles.len(), 1, 1], [MAX_AXIS_LENGTH; 3])?;
        if let Some(index) = handles.iter().position(|handle| handle.raw().owner != device.0.owner) {
            return Err(Error::OtherDevice { what: format!("handle {index} of the table") });
        }
        let memory = Memory::buffer(device, 1, size_of::<H>(), [handles.len(), 1, 1], Contents::Unspecified)?;
        let from = Location::Linear { address: handles.as_ptr() as u64, pitch: [0; 2], on_host: true };
        // SAFETY: both sides have this many bytes, and the wait below completes the copy while `handles` is borrowed.
        let queued =
            unsafe { device.0.queue.copy(from, memory.levels[0].place, [size_of_val(handles), 1, 1]) };
        device.wait().and(queued)?;
        Ok(Self { memory, marker: PhantomData })
    }

    /// The handle that a kernel takes.
    pub fn table(&self) -> Table<'_, H> {
        // SAFETY: the memory contains handles of this type and device, and the lifetime in `H` keeps their storage
        // borrowed.
        unsafe { Table::from_raw(self.memory.view()) }
    }
}
