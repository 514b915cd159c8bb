//! The state of a sampler, as the hardware holds it.

/// How the texels near a coordinate are combined into one value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Filter {
    /// The texel that the coordinate falls in.
    Point,
    /// A blend of the two nearest texels along each axis, with weights in steps of 1/256.
    Linear,
}

/// The address mode, which determines what a sample reads beyond a texture's edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Address {
    Clamp,
    Border,
    Wrap,
    Mirror,
}

/// A sampler, bound to a format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SamplerState {
    /// The filter within a level.
    pub filter: Filter,
    /// The filter between levels.
    pub mip_filter: Filter,
    /// The address mode of each axis. Wrap and mirror need `normalized`.
    pub address: [Address; 3],
    /// Whether coordinates span 0..1.
    pub normalized: bool,
    /// Whether a cubemap filters across the edges of its faces.
    pub seamless: bool,
    /// The stored bits of the border texel.
    pub border: [u32; 4],
    /// The bias that is added to the level of detail, in units of 1/256.
    pub lod_bias: i32,
    /// The minimum and maximum level of detail, in units of 1/256.
    pub lod_range: [i32; 2],
    /// The maximum anisotropy: the largest ratio between a footprint's axes that a sample with gradients accounts for.
    pub max_anisotropy: u8,
}

impl SamplerState {
    /// Point sampling with texel coordinates, clamped.
    pub const POINT: Self = Self {
        filter: Filter::Point,
        mip_filter: Filter::Point,
        address: [Address::Clamp; 3],
        normalized: false,
        seamless: false,
        border: [0; 4],
        lod_bias: 0,
        lod_range: [0, 0],
        max_anisotropy: 1,
    };
}
