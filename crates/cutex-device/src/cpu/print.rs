//! Printing, with Rust's `Debug` formatting.

use core::fmt::Write;
use std::string::String;

use crate::print::{Format, Printable, Text, Values, Visit};

struct Line {
    text: String,
    /// The part of the format string that has not been written yet.
    rest: &'static str,
}

impl Visit for Line {
    fn visit<P: Printable>(&mut self, value: P) {
        let (before, after) = self.rest.split_once("{}").unwrap_or_default();
        // Writing to a string cannot fail.
        let _ = write!(self.text, "{before}{value:?}");
        self.rest = after;
    }
}

/// Prints one line.
pub fn print<T: Text, V: Values>(_: T, values: V) {
    // Validates the format at compile time, so that a CPU-only build rejects the same calls as a GPU build.
    let _ = const { Format::new(T::TEXT, V::FORMS) };
    let mut line = Line { text: String::new(), rest: T::TEXT };
    values.each(&mut line);
    std::println!("{}{}", line.text, line.rest);
}
