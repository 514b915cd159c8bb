//! Printing, through the driver's `vprintf`.

use crate::print::{Format, MAX_PRINTF_ARGS, Printable, Text, Values, Visit};

unsafe extern "C" {
    fn vprintf(format: *const u8, arguments: *const u64) -> i32;
}

struct Arguments {
    words: [u64; MAX_PRINTF_ARGS],
    count: usize,
}

impl Visit for Arguments {
    #[inline(always)]
    fn visit<P: Printable>(&mut self, value: P) {
        for index in 0..P::FORM.1.unwrap_or(1) {
            self.words[self.count] = value.word(index);
            self.count += 1;
        }
    }
}

/// Prints one line.
#[inline(always)]
pub fn print<T: Text, V: Values>(_: T, values: V) {
    let format = const { &Format::new(T::TEXT, V::FORMS).bytes };
    let mut arguments = Arguments { words: [0; _], count: 0 };
    values.each(&mut arguments);
    // SAFETY: the format is a constant that ends in NUL, and it has a 64-bit conversion for each word.
    unsafe { vprintf(format.as_ptr(), arguments.words.as_ptr()) };
}
