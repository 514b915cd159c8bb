//! Filters that the hardware lacks, built from its fetches.

use crate::math::{floor, fma};
use crate::{Coordinates, Filterable, Flat, Floats, Texture};

/// Two fetch coordinates along one axis, and the weight of the second fetch.
#[derive(Clone, Copy)]
struct AxisTaps {
    places: [f32; 2],
    weight: f32,
}

impl<K: Flat, T: Filterable, C: Coordinates> Texture<'_, K, T, C> {
    /// Linear interpolation with `f32` weights instead of the hardware's 8-bit weights. It takes 2, 4 or 8 fetches for
    /// 1, 2 or 3 axes, and uses the sampler's address modes but ignores its filter.
    #[inline(always)]
    pub fn sample_exact(self, coordinate: K::Coordinate) -> T::Value {
        self.blend::<false>(coordinate)
    }

    /// Evaluates the cubic B-spline whose coefficients are the texels. It takes 2, 4 or 8 linear fetches for 1, 2 or 3
    /// axes, so it has the hardware's 8-bit weights. It uses the sampler's address modes but ignores its filter.
    ///
    /// The spline smooths the texels. For a spline that interpolates given values, prefilter them first.
    #[inline(always)]
    pub fn sample_cubic(self, coordinate: K::Coordinate) -> T::Value {
        self.blend::<true>(coordinate)
    }

    #[inline(always)]
    fn blend<const CUBIC: bool>(self, coordinate: K::Coordinate) -> T::Value {
        let (place, layer) = K::split(coordinate);
        let size = self.raw.size;
        let pairs = [
            pair::<C, CUBIC>(place[0], size[0]),
            pair::<C, CUBIC>(place[1], size[1]),
            pair::<C, CUBIC>(place[2], size[2]),
        ];
        let near = self.plane::<CUBIC>(pairs, 0, layer);
        if K::SHAPE.axes() < 3 {
            near
        } else {
            near.lerp(self.plane::<CUBIC>(pairs, 1, layer), pairs[2].weight)
        }
    }

    #[inline(always)]
    fn plane<const CUBIC: bool>(self, [x, y, z]: [AxisTaps; 3], k: usize, layer: u32) -> T::Value {
        let upper = self.row::<CUBIC>(x, [y.places[0], z.places[k]], layer);
        if K::SHAPE.axes() < 2 {
            upper
        } else {
            upper.lerp(self.row::<CUBIC>(x, [y.places[1], z.places[k]], layer), y.weight)
        }
    }

    #[inline(always)]
    fn row<const CUBIC: bool>(self, x: AxisTaps, [y, z]: [f32; 2], layer: u32) -> T::Value {
        let object = |raw: &crate::handle::RawHandle| if CUBIC { raw.linear } else { raw.point };
        let left = self.sample_through(object, [x.places[0], y, z], layer);
        left.lerp(self.sample_through(object, [x.places[1], y, z], layer), x.weight)
    }
}

#[inline(always)]
fn pair<C: Coordinates, const CUBIC: bool>(coordinate: f32, size: u32) -> AxisTaps {
    let from_centre = if C::NORMALIZED { fma(coordinate, size as f32, -0.5) } else { coordinate - 0.5 };
    let index = floor(from_centre);
    let t = from_centre - index;
    let (places, weight) = if CUBIC {
        // Each fetch is placed between two taps, so that the linear filter weights them in the ratio of
        // their B-spline weights.
        let weight = fma(fma(fma(t, -1.0 / 3.0, 0.5), t, 0.5), t, 1.0 / 6.0);
        ([index + (0.5 - outer_share(1.0 - t)), index + (1.5 + outer_share(t))], weight)
    } else {
        ([index + 0.5, index + 1.5], t)
    };
    let step = 1.0 / size as f32;
    AxisTaps { places: if C::NORMALIZED { [places[0] * step, places[1] * step] } else { places }, weight }
}

/// The last tap's fraction of the combined weight of the last two taps, `t^3 / (1 + 3t + 3t^2 - 2t^3)`. This polynomial
/// approximation avoids the division, and its error is far below the hardware's weight resolution of 1/256.
#[inline(always)]
fn outer_share(t: f32) -> f32 {
    t * t * fma(fma(fma(t, 0.178_217_25, -0.401_390_22), t, 0.358_164_1), t, 0.065_322_39)
}
