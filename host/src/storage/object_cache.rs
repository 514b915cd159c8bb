//! The texture and surface objects that have been created for one allocation.

use std::collections::HashMap;

use cutex_device::__private::RawHandle;
use cutex_model::{Format, SamplerState};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Object {
    Texture(Format, SamplerState),
    /// The surface of a level.
    Surface(usize),
}

#[derive(Debug, Default)]
pub struct Objects {
    pub all: HashMap<Object, u64>,
    /// The most recently requested texture handle. A loop of launches requests it repeatedly, and skips the hash
    /// lookup.
    pub last: Option<((Format, SamplerState, bool), RawHandle)>,
}

impl Objects {
    pub fn count(&self) -> usize {
        self.all.len()
    }

    /// Clears the cached handle, because it contains the ID of the queue that the storage is leaving.
    pub fn forget_handle(&mut self) {
        self.last = None;
    }

    /// Removes all objects, and returns each together with whether it is a texture.
    pub fn take(&mut self) -> Vec<(u64, bool)> {
        self.all.drain().map(|(key, object)| (object, matches!(key, Object::Texture(..)))).collect()
    }
}
