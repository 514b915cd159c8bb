//! Printing from a kernel.

use core::fmt::Debug;

use crate::plan::{Cons, Nil};

/// Prints a line to standard output from a kernel, for debugging: `debug_print!("{} at {}", value, at.position())`.
///
/// Each `{}` takes a number, a `bool` or an array of these, and one line has at most 32 numbers. A GPU's output appears
/// when the host next synchronizes with it, in an unspecified order, with C's notation for floats and 0 or 1 for a
/// `bool`. The GPU's print buffer holds about a megabyte, and drops older output when it is full. Between phases, the
/// CPU prints once per block and a GPU prints once per thread.
#[doc(alias("printf", "println"))]
#[macro_export]
macro_rules! debug_print {
    ($text:literal $(, $value:expr)* $(,)?) => {{
        struct Text;
        impl $crate::__private::Text for Text {
            const TEXT: &'static str = $text;
        }
        $crate::__private::print(Text, $crate::__values!($($value),*))
    }};
}

/// Nests values as `Cons(a, Cons(b, Nil))`.
#[doc(hidden)]
#[macro_export]
macro_rules! __values {
    () => { $crate::__private::Nil };
    ($first:expr $(, $rest:expr)*) => { $crate::__private::Cons($first, $crate::__values!($($rest),*)) };
}

/// The maximum number of arguments that CUDA's `printf` accepts.
pub const MAX_PRINTF_ARGS: usize = 32;

/// A format string as a type, so that the GPU's `printf` format can be built from it at compile time.
pub trait Text {
    /// The string.
    const TEXT: &'static str;
}

/// What [`debug_print!`](crate::debug_print) prints: a number, a `bool`, or an array of these.
#[diagnostic::on_unimplemented(
    message = "`debug_print!` takes numbers, `bool` and arrays of these, not `{Self}`"
)]
pub trait Printable: Debug + Copy + SealedPrintable {
    /// The `printf` conversion specifier for each number, and the length if the type is an array.
    #[doc(hidden)]
    const FORM: (&'static str, Option<usize>);

    /// The number at `index`, as the 64-bit argument that its conversion specifier expects.
    #[doc(hidden)]
    fn word(self, index: usize) -> u64;
}

pub trait SealedPrintable {}

macro_rules! printable {
    ($($($ty:ty),* => $conversion:literal, |$value:ident| $word:expr;)*) => {$($(
        impl SealedPrintable for $ty {}
        impl Printable for $ty {
            const FORM: (&'static str, Option<usize>) = ($conversion, None);

            #[inline(always)]
            fn word(self, _index: usize) -> u64 {
                let $value = self;
                $word
            }
        }

        impl<const N: usize> SealedPrintable for [$ty; N] {}
        impl<const N: usize> Printable for [$ty; N] {
            const FORM: (&'static str, Option<usize>) = ($conversion, Some(N));

            #[inline(always)]
            fn word(self, index: usize) -> u64 {
                self[index].word(0)
            }
        }
    )*)*};
}
printable! {
    bool, u8, u16, u32, u64, usize => "%llu", |value| value as u64;
    i8, i16, i32, i64, isize => "%lld", |value| value as i64 as u64;
    f32 => "%.9g", |value| f64::from(value).to_bits();
    crate::f16 => "%.5g", |value| f64::from(crate::math::from_f16(value)).to_bits();
    f64 => "%.17g", |value| value.to_bits();
}

/// The values of one line.
pub trait Values: Copy {
    /// The `FORM` of each value, as a linked list.
    const FORMS: Option<&'static Forms>;

    /// Calls `visit` for each value in order.
    fn each(self, visit: &mut impl Visit);
}

pub trait Visit {
    fn visit<P: Printable>(&mut self, value: P);
}

pub struct Forms {
    form: (&'static str, Option<usize>),
    rest: Option<&'static Forms>,
}

impl Values for Nil {
    const FORMS: Option<&'static Forms> = None;

    #[inline(always)]
    fn each(self, _: &mut impl Visit) {}
}

impl<A: Printable, Rest: Values> Values for Cons<A, Rest> {
    const FORMS: Option<&'static Forms> = Some(&Forms { form: A::FORM, rest: Rest::FORMS });

    #[inline(always)]
    fn each(self, visit: &mut impl Visit) {
        visit.visit(self.0);
        self.1.each(visit);
    }
}

/// A format string for `printf`, padded with NUL bytes.
pub struct Format {
    pub bytes: [u8; 512],
    length: usize,
}

impl Format {
    /// Builds the format string. Compilation fails if the values do not match the placeholders in `text`.
    pub const fn new(text: &str, mut forms: Option<&Forms>) -> Self {
        let mut format = Self { bytes: [0; _], length: 0 };
        let (mut rest, mut numbers) = (text.as_bytes(), 0);
        while let [first, after @ ..] = rest {
            rest = after;
            match (*first, after, forms) {
                (b'{', [b'}', after @ ..], Some(Forms { form: (conversion, length), rest: later })) => {
                    numbers += format.push_value(conversion, *length);
                    (rest, forms) = (after, *later);
                }
                (b'{' | b'}', ..) => {
                    panic!("in `debug_print!`, each brace is part of a `{{}}` that has a value")
                }
                (b'%', ..) => format.push(b"%%"),
                (byte, ..) => format.push(&[byte]),
            }
        }
        assert!(forms.is_none(), "`debug_print!` has more values than `{{}}`");
        assert!(numbers <= MAX_PRINTF_ARGS, "`debug_print!` takes at most 32 numbers");
        format.push(b"\n");
        format
    }

    /// Appends the conversion specifiers for one value, and returns how many there are.
    const fn push_value(&mut self, conversion: &str, length: Option<usize>) -> usize {
        let Some(length) = length else {
            self.push(conversion.as_bytes());
            return 1;
        };
        self.push(b"[");
        let mut index = 0;
        while index < length {
            self.push(if index == 0 { b"" } else { b", " });
            self.push(conversion.as_bytes());
            index += 1;
        }
        self.push(b"]");
        length
    }

    const fn push(&mut self, mut text: &[u8]) {
        while let [byte, rest @ ..] = text {
            assert!(self.length + 1 < self.bytes.len(), "the text of this `debug_print!` is too long");
            self.bytes[self.length] = *byte;
            self.length += 1;
            text = rest;
        }
    }
}
