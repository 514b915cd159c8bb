//! What lies beyond an image's edges, as `scipy.ndimage` defines it. Pixel `i` has its centre at `i`.

use cutex_device::KernelArg;

/// What lies beyond the edges. The names and meanings are those of `scipy.ndimage`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, KernelArg)]
#[non_exhaustive]
#[repr(u32)]
pub enum Mode {
    /// The fill value, from just past the centres of the outer pixels.
    #[default]
    Constant,
    /// Pixels of the fill value, which blend with the outer pixels: `k k | a b c | k k`.
    GridConstant,
    /// `a a | a b c | c c`.
    Nearest,
    /// `c b | a b c | b a`.
    Mirror,
    /// `b a | a b c | c b`.
    Reflect,
    /// `b c | a b c | a b`.
    GridWrap,
}

/// The greatest integer that is not above `x`, which is below 2^62 in size.
#[inline(always)]
pub(crate) fn floor(x: f64) -> i64 {
    let cut = x as i64;
    cut - i64::from(cut as f64 > x)
}

/// Brings a coordinate to within a pixel of the image. `None` stands for the fill value.
#[inline(always)]
pub(crate) fn fold_coordinate(mode: Mode, x: f64, size: u32) -> Option<f64> {
    let length = f64::from(size);
    let last = length - 1.0;
    if x >= 0.0 && x <= last {
        return Some(x);
    }
    let (period, shift) = match mode {
        Mode::Constant => return None,
        Mode::GridConstant => return (x > -1.0 && x < length).then_some(x),
        Mode::Nearest => return Some(if x < 0.0 { 0.0 } else { last }),
        Mode::Mirror if size == 1 => return Some(0.0),
        Mode::Mirror => (2.0 * last, 0.0),
        Mode::Reflect => (2.0 * length, 1.0),
        Mode::GridWrap => (length, 0.0),
    };
    let turn = x - period * (x / period) as i64 as f64;
    // Which side of a fold a coordinate is left on decides the ties of order 0.
    let folded = if x < 0.0 {
        if mode == Mode::GridWrap || turn < -last - shift { turn + period } else { -turn - shift }
    } else if turn >= length {
        period - turn - shift
    } else {
        turn
    };
    // Far coordinates round too coarsely to land within the period.
    Some(folded.max(-1.0).min(length))
}

/// The pixel that an index, at most two beyond the image, stands for. The constant modes leave it outside.
#[inline(always)]
pub(crate) fn fold_index(mode: Mode, index: i32, size: u32) -> i32 {
    let last = size as i32 - 1;
    let (low, high) = match mode {
        Mode::Constant | Mode::GridConstant => return index,
        Mode::Nearest => (0, last),
        Mode::Mirror => (-index, last - (index - last)),
        Mode::Reflect => (-1 - index, last - (index - last - 1)),
        Mode::GridWrap => (index + last + 1, index - last - 1),
    };
    let folded = if index < 0 {
        low
    } else if index > last {
        high
    } else {
        index
    };
    folded.min(last).max(0)
}
