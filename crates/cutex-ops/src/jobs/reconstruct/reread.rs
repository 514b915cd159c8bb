//! A cache for the parts of a scan that a job reads repeatedly.

use crate::Result;
use crate::data::Part;

pub struct ReadCache {
    parts: Vec<(Part, Vec<u8>)>,
    /// The remaining capacity in bytes.
    room: usize,
}

impl ReadCache {
    pub fn new(room: usize) -> Self {
        Self { parts: Vec::new(), room }
    }

    /// Fills `bytes` with a part, from the cache if it is there, and otherwise by calling `read`.
    pub fn fill(
        &mut self,
        part: &Part,
        bytes: &mut [u8],
        read: impl FnOnce(&mut [u8]) -> Result<()>,
    ) -> Result<()> {
        if let Some((_, kept)) = self.parts.iter().find(|(own, _)| own == part) {
            bytes.copy_from_slice(kept);
            return Ok(());
        }
        read(bytes)?;
        if let Some(room) = self.room.checked_sub(bytes.len()) {
            self.room = room;
            self.parts.push((part.clone(), bytes.to_vec()));
        }
        Ok(())
    }
}
