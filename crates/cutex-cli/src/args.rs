//! Parsers for the flag values that several commands share.

use cutex_ops::Weights;

/// A usage error that the argument parser cannot detect. The program exits with status 2.
#[derive(Debug)]
pub struct Usage(pub String);

impl std::fmt::Display for Usage {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Usage {}

/// Returns a [`Usage`] error unless a condition holds.
macro_rules! usage {
    ($holds:expr, $($message:tt)*) => {
        anyhow::ensure!($holds, $crate::args::Usage(format!($($message)*)))
    };
}
pub(crate) use usage;

pub fn finite(text: &str) -> Result<f64, &'static str> {
    text.trim().parse().ok().filter(|value: &f64| value.is_finite()).ok_or("expected a finite number")
}

pub fn positive(text: &str) -> Result<f64, &'static str> {
    finite(text).ok().filter(|&value| value > 0.0).ok_or("expected a number above 0")
}

pub fn count(text: &str) -> Result<usize, &'static str> {
    text.trim().parse().ok().filter(|&count| count > 0).ok_or("expected a whole number above 0")
}

/// The lengths of some axes, slowest first.
#[derive(Clone)]
pub struct Lengths(pub Vec<usize>);

pub fn lengths(text: &str) -> Result<Lengths, &'static str> {
    let lengths: Result<_, _> = text.split([',', 'x', 'X']).map(count).collect();
    lengths.map(Lengths).map_err(|_| "expected whole numbers above 0, with commas between them")
}

pub fn weights(exact: bool) -> Weights {
    if exact { Weights::Exact } else { Weights::Hardware }
}

/// Names the weights in the summary line.
pub fn name_weights(weights: Weights) -> &'static str {
    match weights {
        Weights::Exact => "exact weights",
        Weights::Half => "half weights",
        _ => "hardware weights",
    }
}
