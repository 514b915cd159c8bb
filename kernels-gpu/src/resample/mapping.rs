//! The coordinate transform from output pixels to the input, and the launch configuration of each rank.

use cutex_device::{D2, D3, Element, KernelArg, Kind, Rank, Slice, Thread};

use crate::Mode;
use crate::tools::{Axes, along, xyz};

/// A rank whose textures take one float for each axis.
pub trait Space: Axes + Kind<Rank = Self, Coordinate = <Self as Rank>::Of<f32>> {}
impl Space for D2 {}
impl Space for D3 {}

/// The launch configuration of the resampling kernels for a rank.
pub trait Layout: Space {
    /// A block is short along every axis, so it reads a compact region of the input at any angle of rotation.
    const BLOCK: Self::Of<u32>;
    /// A thread takes [`RUN`] pixels along the last axis.
    const TILE: Self::Of<u32>;
    /// The distance between consecutive pixels of a thread.
    const STRIDE: u32;
    /// Limits a thread to 64 registers. Without the limit, the boundary code would take more and lower the occupancy.
    const BLOCKS_PER_SM: u32;

    /// An element of a map of coordinates.
    type Point<T: Element + Into<f64>>: Element;

    fn widen<T: Element + Into<f64>>(point: Self::Point<T>) -> [f64; 3];
}

/// The number of pixels that a thread computes.
pub const RUN: u32 = 8;

impl Layout for D2 {
    const BLOCK: [u32; 2] = [32, 4];
    const TILE: [u32; 2] = [1, RUN];
    const STRIDE: u32 = Self::BLOCK[1];
    const BLOCKS_PER_SM: u32 = 8;
    type Point<T: Element + Into<f64>> = [T; 2];

    #[inline(always)]
    fn widen<T: Element + Into<f64>>([x, y]: [T; 2]) -> [f64; 3] {
        [x.into(), y.into(), 0.0]
    }
}

impl Layout for D3 {
    const BLOCK: [u32; 3] = [16, 16, 1];
    const TILE: [u32; 3] = [1, 1, RUN];
    const STRIDE: u32 = Self::BLOCK[2];
    const BLOCKS_PER_SM: u32 = 4;
    type Point<T: Element + Into<f64>> = [T; 3];

    #[inline(always)]
    fn widen<T: Element + Into<f64>>([x, y, z]: [T; 3]) -> [f64; 3] {
        [x.into(), y.into(), z.into()]
    }
}

#[derive(Clone, Copy, PartialEq, Eq, KernelArg)]
#[repr(u32)]
pub enum TransformKind {
    /// An affine map that keeps all coordinates within [`MAX_FIXED_POINT`].
    NearAffine,
    Affine,
    /// The matrix's third row gives the homogeneous divisor.
    Perspective,
    Map,
    PreciseMap,
}

/// The largest coordinate for which the fixed-point path is used.
pub const MAX_FIXED_POINT: f64 = (1 << 24) as f64;

/// A coordinate transform with its boundary mode.
#[derive(Clone, Copy, KernelArg)]
#[repr(C)]
pub struct Mapping<'a, D: Layout> {
    /// For each of the source's axes: the factors of the output's x, y and z, and the offset.
    pub matrix: [[f64; 4]; 3],
    pub map: Slice<'a, D, D::Point<f32>>,
    pub precise_map: Slice<'a, D, D::Point<f64>>,
    pub kind: TransformKind,
    pub mode: Mode,
    pub fill: f32,
}

impl<D: Layout> Mapping<'_, D> {
    /// The terms are summed in SciPy's order, so that positions on an edge or at a tie round as they do in SciPy.
    #[inline(always)]
    pub(super) fn product(&self, row: usize, [x, y, z]: [u32; 3]) -> f64 {
        let [by_x, by_y, by_z, offset] = self.matrix[row];
        let start = if D::AXES == 3 { offset + f64::from(z) * by_z } else { offset };
        start + f64::from(y) * by_y + f64::from(x) * by_x
    }

    /// The input coordinates of one output pixel. On the CPU, the kernels of all pixel types share one copy of this.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    #[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
    pub(super) fn position(&self, at: Thread<D>) -> [f64; 3] {
        match self.kind {
            TransformKind::Map => D::widen(self.map.read(at)),
            TransformKind::PreciseMap => D::widen(self.precise_map.read(at)),
            _ => {
                let position = D::pad(at.position(), 0);
                let [x, y, z] = along::<D, _>(0.0, |axis| self.product(axis, position));
                if D::AXES == 3 || self.kind != TransformKind::Perspective {
                    return [x, y, z];
                }
                let divisor = self.product(2, position);
                [x / divisor, y / divisor, z]
            }
        }
    }
}

/// The offset of a pixel in a thread's tile.
#[inline(always)]
pub(super) fn in_run<D: Rank>(index: u32) -> D::Of<u32> {
    D::trim(xyz(|axis| if axis == D::AXES - 1 { index } else { 0 }))
}
