//! The description of a test case. The enums' discriminants must match those in `witness/witness.cu`.

use cutex_test_kernels::probe::Query;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Geometry {
    D1,
    D2,
    D3,
    Layered1d,
    Layered2d,
    Cube,
    LayeredCube,
}

impl Geometry {
    /// The number of axes that are filtered.
    pub fn axes(self) -> usize {
        match self {
            Self::D1 | Self::Layered1d => 1,
            Self::D3 => 3,
            _ => 2,
        }
    }

    /// The number of axes in memory, including one for layers or faces.
    pub fn rank(self) -> usize {
        self.axes() + usize::from(!matches!(self, Self::D1 | Self::D2 | Self::D3))
    }

    pub fn is_cube(self) -> bool {
        matches!(self, Self::Cube | Self::LayeredCube)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Number {
    Unsigned,
    Signed,
    Float,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ReadMode {
    Plain,
    Norm,
    Srgb,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Compression {
    None,
    Bc1,
    Bc2,
    Bc3,
    Bc4,
    Bc5,
    Bc6h,
    Bc6hSigned,
    Bc7,
}

/// With a compression, the other fields describe the decoded texels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Format {
    pub compression: Compression,
    pub number: Number,
    pub reading: ReadMode,
    pub channel_bytes: usize,
    pub channels: usize,
}

impl Format {
    pub fn is_filterable(self) -> bool {
        self.number == Number::Float || self.reading != ReadMode::Plain
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Storage {
    Array,
    Mipmap,
    Pitched,
    Linear,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operation {
    Sample,
    Fetch,
    Gather,
    Lod,
    Gradients,
    /// Writes at the first half of the queries, then reads at all.
    Surface,
}

/// In the order of CUDA's own enum.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Address {
    Wrap,
    Clamp,
    Mirror,
    Border,
}

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub linear: bool,
    pub normalized: bool,
    pub seamless: bool,
    pub address: [Address; 3],
    pub border: [f64; 4],
    pub mip_linear: bool,
    pub bias: f32,
    pub range: [f32; 2],
    /// The greatest anisotropy, or 0 for the default.
    pub anisotropy: u32,
}

/// All of a case but its data.
#[derive(Clone, Copy, Debug)]
pub struct Setup {
    pub seed: u64,
    pub geometry: Geometry,
    pub format: Format,
    pub storage: Storage,
    pub operation: Operation,
    pub size: [usize; 3],
    pub levels: usize,
    /// The channel to gather.
    pub channel: usize,
    pub sampler: Settings,
}

impl Setup {
    /// Whether the mip levels of a gradient case for the witness hold noise instead of their level numbers.
    pub fn holds_noise(&self) -> bool {
        self.sampler.anisotropy > 0 && self.seed % 2 == 1
    }

    pub fn level_size(&self, level: usize) -> [usize; 3] {
        [0, 1, 2].map(|axis| {
            if axis < self.geometry.axes() { (self.size[axis] >> level).max(1) } else { self.size[axis] }
        })
    }
}

pub struct Case {
    pub setup: Setup,
    /// The bytes of each level.
    pub levels: Vec<Vec<u8>>,
    pub queries: Vec<Query>,
}

/// What the cases are for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// To compare cutex's devices.
    Devices,
    /// To compare with CUDA C++, which passes cubemap directions and gradients through approximate instructions. So a
    /// direction's largest component is a power of two, and gradients sample a mipmap whose level `n` holds `n`.
    Witness,
}

/// Cases are generated in separate series, so that adding a series does not invalidate the others' recordings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Series {
    /// Plain texels and isotropic filters, in every kind of storage.
    Plain,
    Compressed,
    /// Gradients with an anisotropic sampler. For the witness, half have a mipmap whose level `n` holds `n`, and the
    /// others have white noise in `-1..1`.
    Anisotropic,
}
