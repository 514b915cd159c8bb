//! The cubic B-spline.

use cutex_device::math::fma;

/// The pole of the prefilter, `sqrt(3) - 2`.
pub(super) const POLE: f32 = -0.267_949_2;

/// The weights of the four taps, for a position that lies the fraction `t` past the second.
#[inline(always)]
pub(super) fn cubic_weights(t: f32) -> [f32; 4] {
    let inner = |t: f32| fma(t * t, fma(t, 0.5, -1.0), 2.0 / 3.0);
    let outer = |t: f32| t * t * (t * (1.0 / 6.0));
    [outer(1.0 - t), inner(t), inner(1.0 - t), outer(t)]
}
