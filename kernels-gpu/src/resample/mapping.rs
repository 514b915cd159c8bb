//! Where each output pixel comes from.

use cutex_device::{D2, D3, Element, KernelArg, Rank, Slice, Thread};

use super::spline::Space;
use crate::Mode;
use crate::tools::{along, xyz};

/// The ranks that are resampled.
pub trait Layout: Space {
    /// A block is compact along every axis, and so is its source at any angle.
    const BLOCK: Self::Of<u32>;
    /// A thread takes [`RUN`] pixels along the last axis.
    const TILE: Self::Of<u32>;
    /// The pixels from each of those to the next.
    const STRIDE: u32;
    /// Blocks on a multiprocessor. It allows 64 registers: left alone, the rare paths would take more.
    const RESIDENT: u32;

    /// An element of a map of coordinates.
    type Point<T: Element + Into<f64>>: Element;

    fn widen<T: Element + Into<f64>>(point: Self::Point<T>) -> [f64; 3];
}

pub const RUN: u32 = 8;

impl Layout for D2 {
    const BLOCK: [u32; 2] = [32, 4];
    const TILE: [u32; 2] = [1, RUN];
    const STRIDE: u32 = Self::BLOCK[1];
    const RESIDENT: u32 = 8;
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
    const RESIDENT: u32 = 4;
    type Point<T: Element + Into<f64>> = [T; 3];

    #[inline(always)]
    fn widen<T: Element + Into<f64>>([x, y, z]: [T; 3]) -> [f64; 3] {
        [x.into(), y.into(), z.into()]
    }
}

#[derive(Clone, Copy, PartialEq, Eq, KernelArg)]
#[repr(u32)]
pub enum Form {
    /// An affine map that keeps all coordinates within [`NEAR`].
    NearAffine,
    Affine,
    /// The matrix's third row gives the divisor.
    Perspective,
    Map,
    PreciseMap,
}

/// The coordinates that fixed point holds with room to spare.
pub const NEAR: f64 = (1 << 24) as f64;

/// A transform, and what lies beyond the edges.
#[derive(Clone, Copy, KernelArg)]
#[repr(C)]
pub struct Mapping<'a, D: Layout> {
    /// For each of the source's axes: the factors of the output's x, y and z, and the offset.
    pub matrix: [[f64; 4]; 3],
    pub map: Slice<'a, D, D::Point<f32>>,
    pub precise_map: Slice<'a, D, D::Point<f64>>,
    pub form: Form,
    pub mode: Mode,
    pub fill: f32,
}

impl<D: Layout> Mapping<'_, D> {
    /// The terms are summed in SciPy's order, so that edges and ties fall as they do there.
    #[inline(always)]
    pub(super) fn product(&self, row: usize, [x, y, z]: [u32; 3]) -> f64 {
        let [by_x, by_y, by_z, offset] = self.matrix[row];
        let start = if D::AXES == 3 { offset + f64::from(z) * by_z } else { offset };
        start + f64::from(y) * by_y + f64::from(x) * by_x
    }

    /// The source of one pixel.
    #[inline(always)]
    pub(super) fn place(&self, at: Thread<D>) -> [f64; 3] {
        match self.form {
            Form::Map => D::widen(self.map.read(at)),
            Form::PreciseMap => D::widen(self.precise_map.read(at)),
            _ => {
                let position = D::pad(at.position(), 0);
                let [x, y, z] = along::<D, _>(0.0, |axis| self.product(axis, position));
                if D::AXES == 3 || self.form != Form::Perspective {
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
