//! The block-compressed formats.

/// A format that stores 4 x 4 texels in each block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Compression {
    Bc1,
    Bc2,
    Bc3,
    Bc4,
    Bc4Signed,
    Bc5,
    Bc5Signed,
    Bc6h,
    Bc6hSigned,
    Bc7,
}

impl Compression {
    /// The size of one block, in bytes.
    pub const fn block_bytes(self) -> usize {
        if matches!(self, Self::Bc1 | Self::Bc4 | Self::Bc4Signed) { 8 } else { 16 }
    }
}
