//! The maths that kernels get.

use cutex_device::math::*;
use cutex_device::{Half2, Out1d, Slice1d, Thread1d, kernel};

#[kernel]
pub fn rounding(at: Thread1d, input: Slice1d<f32>, out: Out1d<[f32; 9]>) {
    let x = input.read(at);
    let integers = [to_i32(x) as f32, to_u32(x) as f32];
    out.set(
        at,
        [
            floor(x),
            ceil(x),
            trunc(x),
            round(x),
            round_ties_even(x),
            from_f16(to_f16(x)),
            fma(x, x, -1.0),
            integers[0],
            integers[1],
        ],
    );
}

#[kernel]
pub fn functions(at: Thread1d, input: Slice1d<f32>, out: Out1d<[f32; 16]>) {
    let x = input.read(at);
    let angles = [sin(x), cos(x), tan(x), asin(x), acos(x), atan(x), atan2(x, 0.5), tanh(x)];
    let [a, b, c, d, e, f, g, h] = angles;
    out.set(
        at,
        [
            a,
            b,
            c,
            d,
            e,
            f,
            g,
            h,
            exp(x),
            exp2(x),
            ln(x),
            log2(x),
            pow(x, 1.5),
            hypot(x, 2.0),
            sqrt(x),
            x * x + x / 3.0,
        ],
    );
}

#[kernel]
pub fn approximations(at: Thread1d, input: Slice1d<f32>, out: Out1d<[f32; 7]>) {
    let x = input.read(at);
    out.set(
        at,
        [
            fast::sin(x),
            fast::cos(x),
            fast::exp2(x),
            fast::log2(x),
            fast::sqrt(x),
            fast::rsqrt(x),
            fast::recip(x),
        ],
    );
}

#[kernel]
pub fn functions_of_two(at: Thread1d, input: Slice1d<[f32; 2]>, out: Out1d<[f32; 3]>) {
    let [x, y] = input.read(at);
    out.set(at, [atan2(x, y), pow(x, y), hypot(x, y)]);
}

#[kernel]
pub fn sine(at: Thread1d, input: Slice1d<f32>, out: Out1d<f32>) {
    out.set(at, sin(input.read(at)));
}

#[kernel]
pub fn doubles(at: Thread1d, input: Slice1d<f64>, out: Out1d<[f64; 22]>) {
    use double::*;
    let x = input.read(at);
    #[rustfmt::skip]
    out.set(at, [
        fma(x, x, -1.0), sqrt(x), floor(x), ceil(x), trunc(x), round_ties_even(x), round(x), to_i64(x) as f64,
        sin(x), cos(x), tan(x), asin(x), acos(x), atan(x), tanh(x),
        exp(x), exp2(x), ln(x), log2(x), atan2(x, 0.5), pow(x, 1.5), hypot(x, 2.0),
    ]);
}

#[kernel]
pub fn half_pairs(at: Thread1d, input: Slice1d<[Half2; 3]>, out: Out1d<[Half2; 8]>) {
    input.prefetch(at.position() + 100);
    let [a, b, c] = input.read(at);
    let narrowed = Half2::from_f32([a.to_f32()[0] * 1.1, a.to_f32()[1] * 1.1]);
    out.set(at, [a + b, a - b, a * b, a.fma(b, c), a.splat_low(), a.splat_high(), a.swap(), narrowed]);
}
