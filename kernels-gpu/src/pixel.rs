//! Pixels as floats, and back.

use cutex_device::math::{fma, to_u32};
use cutex_device::{Filterable, Floats, Norm, Storable};

/// A pixel that can be resampled.
pub trait Pixel: Storable {
    /// Its channels as floats.
    type Floats: Floats;
    /// How the texture unit filters it.
    type Filtered: Filterable<Stored = Self, Value = Self::Floats>;
    /// The pixel value that a filtered 1 stands for.
    const FULL_SCALE: f32;

    fn widen(self) -> Self::Floats;

    /// `value * scale`. Integers round half up and saturate, as SciPy's do.
    fn narrow(value: Self::Floats, scale: f32) -> Self;
}

macro_rules! filtered {
    (, $stored:ty) => { $stored };
    ($wrap:ident, $stored:ty) => { $wrap<$stored> };
}

macro_rules! pixels {
    ($channel:ty, $($wrap:ident)?, $full:expr, |$value:ident, $scale:ident| $narrow:expr) => {
        impl Pixel for $channel {
            type Floats = f32;
            type Filtered = filtered!($($wrap)?, $channel);
            const FULL_SCALE: f32 = $full;

            #[inline(always)]
            fn widen(self) -> f32 {
                self.into()
            }

            #[inline(always)]
            fn narrow($value: f32, $scale: f32) -> Self {
                $narrow
            }
        }
        pixels!(@ $channel, $($wrap)?, 2: 0 1);
        pixels!(@ $channel, $($wrap)?, 4: 0 1 2 3);
    };
    (@ $channel:ty, $($wrap:ident)?, $count:literal: $($c:literal)*) => {
        impl Pixel for [$channel; $count] {
            type Floats = [f32; $count];
            type Filtered = filtered!($($wrap)?, [$channel; $count]);
            const FULL_SCALE: f32 = <$channel>::FULL_SCALE;

            #[inline(always)]
            fn widen(self) -> Self::Floats {
                [$(self[$c].widen()),*]
            }

            #[inline(always)]
            fn narrow(value: Self::Floats, scale: f32) -> Self {
                [$(<$channel>::narrow(value[$c], scale)),*]
            }
        }
    };
}

pixels!(f32, , 1.0, |value, scale| value * scale);
pixels!(u8, Norm, 255.0, |value, scale| to_u32(fma(value, scale, 0.5)).min(255) as u8);
pixels!(u16, Norm, 65535.0, |value, scale| to_u32(fma(value, scale, 0.5)).min(65535) as u16);
