//! The conversion of detector counts to line integrals.

use cutex_device::math::{from_f16, ln};
use cutex_device::{Element, Out3d, Slice2d, Slice3d, Thread3d, f16, kernel};

/// Transmission is clamped to at least this value.
pub(super) const MIN_TRANSMISSION: f32 = 1e-6;
/// The number of columns on each side of a dead pixel that are searched for live ones.
const SEARCH_RADIUS: i32 = 8;

/// `-ln((counts - dark) / (flat - dark))`, where `field` has each pixel's dark and flat. A pixel for which that is
/// undefined takes the mean of its nearest live neighbours in the row.
#[kernel(block = [64, 1, 4])]
pub fn line_integrals(
    at: Thread3d,
    counts: Slice3d<f32>,
    field: Slice2d<[f32; 2]>,
    first_row: u32,
    out: Out3d<f32>,
) {
    let [column, row, view] = at.position();
    let live = |offset: i32| {
        let column = column.wrapping_add_signed(offset);
        let [dark, flat] = field.get([column, first_row + row])?;
        let transmission = (counts.get([column, row, view])? - dark) / (flat - dark);
        ((flat > dark) & (transmission > 0.0) & transmission.is_finite()).then_some(transmission)
    };
    let (mut transmission, mut distance) = (live(0), 1);
    while transmission.is_none() && distance <= SEARCH_RADIUS {
        transmission = match (live(-distance), live(distance)) {
            (Some(left), Some(right)) => Some(0.5 * left + 0.5 * right),
            (left, right) => left.or(right),
        };
        distance += 1;
    }
    // If no neighbour is live either, a working pixel without counts above its dark value is treated as opaque, and any
    // other pixel as air.
    let [dark, flat] = field.read([column, first_row + row]);
    let unknown = if (flat > dark) & (counts.read(at) <= dark) { MIN_TRANSMISSION } else { 1.0 };
    out.set(at, -ln(transmission.unwrap_or(unknown).max(MIN_TRANSMISSION)));
}

/// A type in which detectors store their counts.
pub trait Count: Element {
    fn to_f32(self) -> f32;
}

macro_rules! counts {
    ($($integer:ty),*) => {
        $(impl Count for $integer {
            #[inline(always)]
            fn to_f32(self) -> f32 {
                self as f32
            }
        })*

        /// Converts to `f32` on the device, so that the host uploads a file's values as they are stored.
        #[kernel(block = [128, 1, 2], for T in [$($integer,)* f16])]
        pub fn convert<T: Count>(at: Thread3d, values: Slice3d<T>, out: Out3d<f32>) {
            out.set(at, values.read(at).to_f32());
        }
    };
}
counts!(u8, i8, u16, i16, u32, i32);

impl Count for f16 {
    #[inline(always)]
    fn to_f32(self) -> f32 {
        from_f16(self)
    }
}
