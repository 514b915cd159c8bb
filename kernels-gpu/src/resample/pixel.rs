//! Conversions between pixels and the floats that are interpolated.

use cutex_device::math::{fma, from_f16, to_f16, to_i32, to_u32};
use cutex_device::{Element, Filterable, Floats, Norm, Storable, f16};

/// A pixel that can be resampled.
pub trait Pixel: Element {
    /// One of its channels.
    type Channel: Pixel<Floats = f32>;
    /// Its channels as floats.
    type Floats: Floats;
    /// The pixel value that a texture fetch returns as 1.0.
    const FULL_SCALE: f32;

    fn to_floats(self) -> Self::Floats;

    /// `value * scale`. Integers round half away from zero and saturate, as SciPy's do.
    fn narrow(value: Self::Floats, scale: f32) -> Self;
}

/// A pixel that the texture unit can filter, which has 1, 2 or 4 channels.
pub trait Filtered: Pixel + Storable {
    type Texel: Filterable<Stored = Self, Value = Self::Floats>;
}

macro_rules! pixels {
    ($channel:ty, $($wrap:ident)?, $full:expr, $widen:expr, |$value:ident, $scale:ident| $narrow:expr) => {
        impl Pixel for $channel {
            type Channel = Self;
            type Floats = f32;
            const FULL_SCALE: f32 = $full;

            #[inline(always)]
            fn to_floats(self) -> f32 {
                $widen(self)
            }

            #[inline(always)]
            fn narrow($value: f32, $scale: f32) -> Self {
                $narrow
            }
        }
        pixels!(@array $channel, 2: 0 1);
        pixels!(@array $channel, 3: 0 1 2);
        pixels!(@array $channel, 4: 0 1 2 3);
        pixels!(@filtered $($wrap)?, $channel);
        pixels!(@filtered $($wrap)?, [$channel; 2]);
        pixels!(@filtered $($wrap)?, [$channel; 4]);
    };
    (@filtered , $pixel:ty) => {
        impl Filtered for $pixel {
            type Texel = Self;
        }
    };
    (@filtered $wrap:ident, $pixel:ty) => {
        impl Filtered for $pixel {
            type Texel = $wrap<Self>;
        }
    };
    (@array $channel:ty, $count:literal: $($c:literal)*) => {
        impl Pixel for [$channel; $count] {
            type Channel = $channel;
            type Floats = [f32; $count];
            const FULL_SCALE: f32 = <$channel>::FULL_SCALE;

            #[inline(always)]
            fn to_floats(self) -> Self::Floats {
                [$(self[$c].to_floats()),*]
            }

            #[inline(always)]
            fn narrow(value: Self::Floats, scale: f32) -> Self {
                [$(<$channel>::narrow(value[$c], scale)),*]
            }
        }
    };
}

pixels!(f32, , 1.0, f32::from, |value, scale| value * scale);
pixels!(f16, , 1.0, from_f16, |value, scale| to_f16(value * scale));
pixels!(u8, Norm, 255.0, f32::from, |value, scale| to_u32(fma(value, scale, 0.5)).min(255) as u8);
pixels!(u16, Norm, 65535.0, f32::from, |value, scale| to_u32(fma(value, scale, 0.5)).min(65535) as u16);
pixels!(i16, Norm, 32767.0, f32::from, |value, scale| {
    to_i32(fma(value, scale, 0.5f32.copysign(value))).clamp(-32768, 32767) as i16
});
