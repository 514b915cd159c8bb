//! Arithmetic on what a filtered texture returns.

use crate::sealed::Sealed;
use crate::{Element, math};

/// `f32`, `[f32; 2]`, `[f32; 3]` or `[f32; 4]`. It provides arithmetic for kernels that are generic over
/// the number of channels.
pub trait Floats: Element + Sealed {
    /// The number of channels.
    const CHANNELS: usize;

    /// Builds a value by calling `channel` with each channel index.
    fn from_fn(channel: impl FnMut(usize) -> f32) -> Self;

    /// One channel.
    ///
    /// # Panics
    ///
    /// If there is no such channel.
    fn channel(self, index: usize) -> f32;

    /// `value` in every channel.
    #[inline(always)]
    fn splat(value: f32) -> Self {
        Self::from_fn(|_| value)
    }

    /// `self * factor`.
    #[inline(always)]
    fn scale(self, factor: f32) -> Self {
        Self::from_fn(|c| self.channel(c) * factor)
    }

    /// `self + other * factor`, rounded once.
    #[inline(always)]
    fn add_scaled(self, other: Self, factor: f32) -> Self {
        Self::from_fn(|c| math::fma(other.channel(c), factor, self.channel(c)))
    }

    /// Linear interpolation between `self` at `t = 0` and `other` at `t = 1`.
    #[inline(always)]
    fn lerp(self, other: Self, t: f32) -> Self {
        self.scale(1.0 - t).add_scaled(other, t)
    }
}

impl Floats for f32 {
    const CHANNELS: usize = 1;

    #[inline(always)]
    fn from_fn(mut channel: impl FnMut(usize) -> f32) -> Self {
        channel(0)
    }

    #[inline(always)]
    fn channel(self, index: usize) -> f32 {
        [self][index]
    }
}

macro_rules! vector {
    ($count:literal: $($c:literal)*) => {
        impl Floats for [f32; $count] {
            const CHANNELS: usize = $count;

            #[inline(always)]
            fn from_fn(mut channel: impl FnMut(usize) -> f32) -> Self {
                [$(channel($c)),*]
            }

            #[inline(always)]
            fn channel(self, index: usize) -> f32 {
                self[index]
            }
        }
    };
}
vector!(2: 0 1);
vector!(3: 0 1 2);
vector!(4: 0 1 2 3);
