//! Splines of order 1 and 3, through plain loads and through the texture unit.

use cutex_device::math::fma;
use cutex_device::{Floats, Slice, Texture};

use super::bspline::cubic_weights;
use super::edge::{Taps, floor, fold_coordinate};
use super::mapping::Space;
use super::pixel::{Filtered, Pixel};
use crate::Mode;
use crate::tools::{along, reciprocal, rolled, unroll, xyz};

/// The storage of a spline's coefficients: a buffer or a texture.
pub trait Coefficients<D: Space>: Copy {
    type Value: Floats;
    /// The factor from a stored value to a pixel value. The texture unit normalizes integers.
    const SCALE: f32;
    const IS_TEXTURE: bool;

    fn size(self) -> [u32; 3];

    /// # Safety
    ///
    /// The index is in range.
    unsafe fn at(self, index: [u32; 3]) -> Self::Value;

    /// # Safety
    ///
    /// `cell` and the next one are in range.
    unsafe fn linear(self, cell: [u32; 3], t: [f32; 3]) -> Self::Value;

    /// # Safety
    ///
    /// `cell` and the next three are in range. The position lies between the middle two.
    unsafe fn cubic(self, cell: [u32; 3], t: [f32; 3]) -> Self::Value;
}

impl<D: Space, P: Pixel> Coefficients<D> for Slice<'_, D, P> {
    type Value = P::Floats;
    const SCALE: f32 = 1.0;
    const IS_TEXTURE: bool = false;

    #[inline(always)]
    fn size(self) -> [u32; 3] {
        D::pad(Slice::size(self), 1)
    }

    #[inline(always)]
    unsafe fn at(self, index: [u32; 3]) -> P::Floats {
        // SAFETY: as the caller promises.
        unsafe { D::read::<P, 1>(self, index)[0] }.to_floats()
    }

    #[inline(always)]
    unsafe fn linear(self, [x, y, z]: [u32; 3], [a, b, c]: [f32; 3]) -> P::Floats {
        // A neighbour whose weight is zero is skipped, so that a NaN there does not spread.
        let mix = |near: P::Floats, far: P::Floats, t: f32| {
            let (near, both) = (near.scale(1.0 - t), near.lerp(far, t));
            // Choosing between the arrays, and not their values, would put both in local memory with rust-cuda.
            P::Floats::from_fn(|i| {
                let (near, both) = (near.channel(i), both.channel(i));
                if t == 0.0 { near } else { both }
            })
        };
        macro_rules! row {
            ($y:expr, $z:expr) => {{
                // SAFETY: as the caller promises.
                let [left, right] = unsafe { D::read(self, [x, $y, $z]) };
                mix(left.to_floats(), right.to_floats(), a)
            }};
        }
        let near = mix(row!(y, z), row!(y + 1, z), b);
        if D::AXES == 2 { near } else { mix(near, mix(row!(y, z + 1), row!(y + 1, z + 1), b), c) }
    }

    #[inline(always)]
    unsafe fn cubic(self, cell: [u32; 3], t: [f32; 3]) -> P::Floats {
        let ([x, y, z], [across, down, deep]) = (cell, xyz(|axis| cubic_weights(t[axis])));
        let mut sum = P::Floats::splat(0.0);
        unroll!(k in 4 => if D::AXES == 3 || k == 0 {
            let mut plane = P::Floats::splat(0.0);
            unroll!(j in 4 => {
                // SAFETY: as the caller promises.
                let run: [P; 4] = unsafe { D::read(self, [x, y + j as u32, z + k as u32]) };
                let at = |i: usize| run[i].to_floats();
                let left = at(0).scale(across[0]).add_scaled(at(1), across[1]);
                plane = plane.add_scaled(left.add_scaled(at(2), across[2]).add_scaled(at(3), across[3]), down[j]);
            });
            sum = if D::AXES == 2 { plane } else { sum.add_scaled(plane, deep[k]) };
        });
        sum
    }
}

/// A texture with a linear filter, over pixels of the type `P`.
pub struct Hardware<'a, D: Space, P: Filtered>(pub Texture<'a, D, P::Texel>);

impl<D: Space, P: Filtered> Clone for Hardware<'_, D, P> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<D: Space, P: Filtered> Copy for Hardware<'_, D, P> {}

impl<D: Space, P: Filtered> Coefficients<D> for Hardware<'_, D, P> {
    type Value = P::Floats;
    const SCALE: f32 = P::FULL_SCALE;
    const IS_TEXTURE: bool = true;

    #[inline(always)]
    fn size(self) -> [u32; 3] {
        D::pad(self.0.size(), 1)
    }

    #[inline(always)]
    unsafe fn at(self, index: [u32; 3]) -> P::Floats {
        self.0.sample(D::trim(xyz(|axis| index[axis] as f32 + 0.5)))
    }

    #[inline(always)]
    unsafe fn linear(self, cell: [u32; 3], t: [f32; 3]) -> P::Floats {
        self.0.sample(D::trim(xyz(|axis| cell[axis] as f32 + (t[axis] + 0.5))))
    }

    /// Each pair of taps takes one linear fetch, at the position where the hardware's two weights are in the same ratio
    /// as the pair's.
    #[inline(always)]
    unsafe fn cubic(self, cell: [u32; 3], t: [f32; 3]) -> P::Floats {
        let [(x, a), (y, b), (z, c)] = xyz(
            #[inline(always)]
            |axis| {
                let ([w0, w1, w2, w3], first) = (cubic_weights(t[axis]), cell[axis] as f32);
                let (near, far) = (w0 + w1, w2 + w3);
                let both = reciprocal(near * far);
                ([first + fma(w1 * far, both, 0.5), first + fma(w3 * near, both, 2.5)], far)
            },
        );
        macro_rules! plane {
            ($z:expr) => {{
                macro_rules! row {
                    ($y:expr) => {
                        self.0.sample(D::trim([x[0], $y, $z])).lerp(self.0.sample(D::trim([x[1], $y, $z])), a)
                    };
                }
                row!(y[0]).lerp(row!(y[1]), b)
            }};
        }
        if D::AXES == 2 { plane!(0.0) } else { plane!(z[0]).lerp(plane!(z[1]), c) }
    }
}

/// Sets the taps along each axis, for a position at the boundary. Returning them would cost the GPU a copy in local memory.
#[cfg_attr(target_arch = "nvptx64", inline(always))]
#[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
fn fold_taps<D: Space, const TAPS: u32>(
    taps: &mut [Taps; 3],
    first: [i32; 3],
    t: [f32; 3],
    mode: Mode,
    size: [u32; 3],
) {
    unroll!(axis in 3 => if axis < D::AXES {
        let t = t[axis];
        taps[axis].weights = if TAPS == 2 { [1.0 - t, t, 0.0, 0.0] } else { cubic_weights(t) };
        taps[axis].fold(mode, first[axis], TAPS, size[axis]);
    });
}

/// A spline that has `TAPS` coefficients along each axis: 2 for order 1, and 4 for order 3.
#[derive(Clone, Copy)]
pub struct Spline<C, const TAPS: u32>(pub C);

impl<C, const TAPS: u32> Spline<C, TAPS> {
    /// The number of taps before the cell that contains a position.
    pub const BEFORE: i32 = TAPS as i32 / 2 - 1;
    /// The distance beyond the edge at which the influence of the image falls below the precision of `f32`.
    pub const REACH: f64 = if TAPS == 2 { 1.0 } else { 15.0 };

    /// # Safety
    ///
    /// All taps, from `first`, are in range.
    #[inline(always)]
    pub unsafe fn inside<D: Space>(self, first: [u32; 3], t: [f32; 3]) -> C::Value
    where
        C: Coefficients<D>,
    {
        // SAFETY: as the caller promises.
        unsafe { if TAPS == 2 { self.0.linear(first, t) } else { self.0.cubic(first, t) } }.scale(C::SCALE)
    }

    /// The value at any position, in range or not.
    #[inline(always)]
    pub fn anywhere<D: Space>(self, position: [f64; 3], mode: Mode, fill: f32) -> C::Value
    where
        C: Coefficients<D>,
    {
        let size = self.0.size();
        let [Some(x), Some(y), Some(z)] = along::<D, _>(
            Some(0.0),
            #[inline(always)]
            |axis| fold_coordinate(mode, position[axis], size[axis], Self::REACH),
        ) else {
            return C::Value::splat(fill);
        };
        let cell = along::<D, _>(0, |axis| floor([x, y, z][axis]));
        let t = along::<D, _>(0.0, |axis| ([x, y, z][axis] - f64::from(cell[axis])) as f32);
        let first = xyz(|axis| cell[axis] - Self::BEFORE);
        let [a, b, c] =
            along::<D, _>(true, |axis| (first[axis] as u32) < size[axis].saturating_sub(TAPS - 1));
        if a & b & c {
            // SAFETY: that was just checked.
            return unsafe { self.inside(xyz(|axis| first[axis] as u32), t) };
        }
        // The arrays are passed as copies, so that they are spilled to local memory only on this path.
        self.on_edge(xyz(|axis| first[axis]), xyz(|axis| t[axis]), mode, fill)
    }

    /// The value where some taps must be folded back into range. It is rare, so the CPU does not inline it.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    #[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
    fn on_edge<D: Space>(self, first: [i32; 3], t: [f32; 3], mode: Mode, fill: f32) -> C::Value
    where
        C: Coefficients<D>,
    {
        let size = self.0.size();
        let mut taps = [Taps { indices: [0; 4], weights: [1.0, 0.0, 0.0, 0.0], fill: 0.0 }; 3];
        fold_taps::<D, TAPS>(&mut taps, first, t, mode, size);
        let ([across, down, deep], mut sum) = (&taps, C::Value::splat(0.0));
        for row in rolled(TAPS.pow(D::AXES as u32 - 1), size[0]) {
            let (j, k) = ((row % TAPS) as usize, (row / TAPS % TAPS) as usize);
            unroll!(i in 4 => if i < TAPS as usize {
                let weight = across.weights[i] * down.weights[j] * deep.weights[k];
                // SAFETY: folded indices are in range.
                let value = unsafe { self.0.at([across.indices[i], down.indices[j], deep.indices[k]]) };
                sum = sum.add_scaled(if weight == 0.0 { C::Value::splat(0.0) } else { value }, weight);
            });
        }
        let filled = 1.0 - (1.0 - across.fill) * (1.0 - down.fill) * (1.0 - deep.fill);
        let sum = sum.scale(C::SCALE);
        if filled == 0.0 { sum } else { sum.add_scaled(C::Value::splat(fill), filled) }
    }
}
