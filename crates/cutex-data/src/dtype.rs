//! The element types of arrays, and the conversions between them.

use bytemuck::{Pod, bytes_of, pod_read_unaligned};
use half::f16;
use rayon::prelude::*;

use crate::error::Error;

/// The values that are converted at a time, through a buffer on the stack.
const BATCH: usize = 1024;
/// The values in one task of a parallel conversion.
const TASK: usize = 256 * BATCH;

/// A Rust type that is one of the [`DType`]s. It is sealed.
pub trait Native: Pod + Send + Sync + sealed::Sealed {
    /// Its run-time name.
    const DTYPE: DType;
}

mod sealed {
    pub trait Sealed {}
}

macro_rules! dtypes {
    ($($variant:ident($ty:ty) = $name:literal, |$v:ident| $widen:expr, $narrow:expr;)*) => {
        /// The type of an array's elements.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum DType {
            $(#[doc = concat!("NumPy's `", $name, "`.")] $variant,)*
        }

        impl DType {
            /// NumPy's name for it.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }

            /// The bytes of one element.
            pub fn size(self) -> usize {
                match self {
                    $(Self::$variant => size_of::<$ty>(),)*
                }
            }

            fn widen(self, bytes: &[u8], values: &mut [f64]) {
                match self {
                    $(Self::$variant => bytes.chunks_exact(size_of::<$ty>()).zip(values).for_each(|(bytes, value)| {
                        let $v: $ty = pod_read_unaligned(bytes);
                        *value = $widen;
                    }),)*
                }
            }

            fn narrow(self, values: &[f64], bytes: &mut [u8]) {
                match self {
                    $(Self::$variant => bytes.chunks_exact_mut(size_of::<$ty>()).zip(values).for_each(|(bytes, &$v)| {
                        bytes.copy_from_slice(bytes_of::<$ty>(&$narrow));
                    }),)*
                }
            }
        }
    };
}

dtypes! {
    Bool(u8) = "bool", |v| f64::from(v != 0), u8::from(v >= 0.5);
    U8(u8) = "uint8", |v| f64::from(v), (v.round() as u8);
    I8(i8) = "int8", |v| f64::from(v), (v.round() as i8);
    U16(u16) = "uint16", |v| f64::from(v), (v.round() as u16);
    I16(i16) = "int16", |v| f64::from(v), (v.round() as i16);
    U32(u32) = "uint32", |v| f64::from(v), (v.round() as u32);
    I32(i32) = "int32", |v| f64::from(v), (v.round() as i32);
    U64(u64) = "uint64", |v| v as f64, (v.round() as u64);
    I64(i64) = "int64", |v| v as f64, (v.round() as i64);
    F16(f16) = "float16", |v| f64::from(v), f16::from_f64(v);
    F32(f32) = "float32", |v| f64::from(v), (v as f32);
    F64(f64) = "float64", |v| v, v;
}

macro_rules! natives {
    ($($ty:ty: $variant:ident),*) => {$(
        impl sealed::Sealed for $ty {}
        impl Native for $ty {
            const DTYPE: DType = DType::$variant;
        }
    )*};
}
natives!(u8: U8, i8: I8, u16: U16, i16: I16, u32: U32, i32: I32, u64: U64, i64: I64, f16: F16, f32: F32, f64: F64);

impl DType {
    /// The unsigned integer type of this size.
    #[doc(hidden)]
    pub fn unsigned(bytes: usize) -> Option<Self> {
        [Self::U8, Self::U16, Self::U32, Self::U64].into_iter().find(|dtype| dtype.size() == bytes)
    }

    /// The signed integer type of this size.
    #[doc(hidden)]
    pub fn signed(bytes: usize) -> Option<Self> {
        [Self::I8, Self::I16, Self::I32, Self::I64].into_iter().find(|dtype| dtype.size() == bytes)
    }

    /// The floating-point type of this size.
    #[doc(hidden)]
    pub fn float(bytes: usize) -> Option<Self> {
        [Self::F16, Self::F32, Self::F64].into_iter().find(|dtype| dtype.size() == bytes)
    }

    /// Whether it is a floating-point type.
    pub fn is_float(self) -> bool {
        Self::float(self.size()) == Some(self)
    }

    /// Whether it is a signed integer type.
    #[doc(hidden)]
    pub fn is_signed(self) -> bool {
        Self::signed(self.size()) == Some(self)
    }

    /// Calls `visit` with the values in `bytes` as `f64`, a batch at a time.
    #[doc(hidden)]
    pub fn for_each(self, bytes: &[u8], visit: &mut dyn FnMut(&[f64])) {
        let mut values = [0.0; BATCH];
        for bytes in bytes.chunks(BATCH * self.size()) {
            self.widen(bytes, &mut values);
            visit(&values[..bytes.len() / self.size()]);
        }
    }

    /// Converts the values in `bytes` to the type `to`. Integers round and saturate, and a finite value that `f32`
    /// cannot hold is an error.
    pub fn convert(self, bytes: &[u8], to: Self, out: &mut [u8]) -> Result<(), Error> {
        // A copy keeps the 64-bit integers that `f64` cannot hold.
        if self == to && bytes.len() == out.len() {
            out.copy_from_slice(bytes);
            return Ok(());
        }
        self.convert_with(bytes, &|_| (), to, out)
    }

    /// [`convert`](Self::convert), with a change that is applied to each batch of values on the way.
    #[doc(hidden)]
    pub fn convert_with(
        self,
        bytes: &[u8],
        change: &(dyn Fn(&mut [f64]) + Sync),
        to: Self,
        out: &mut [u8],
    ) -> Result<(), Error> {
        let count = bytes.len() / self.size();
        if (count * self.size(), count * to.size()) != (bytes.len(), out.len()) {
            let reason =
                format!("{} bytes of {self} do not convert to {} bytes of {to}", bytes.len(), out.len());
            return Err(Error::Mismatch { reason });
        }
        let task = |(bytes, out): (&[u8], &mut [u8])| {
            let mut values = [0.0; BATCH];
            for (bytes, out) in bytes.chunks(BATCH * self.size()).zip(out.chunks_mut(BATCH * to.size())) {
                let values = &mut values[..bytes.len() / self.size()];
                self.widen(bytes, values);
                change(values);
                let overflows = |value: &&f64| value.is_finite() && (**value as f32).is_infinite();
                if let Some(&value) = values.iter().take_while(|_| to == Self::F32).find(overflows) {
                    return Err(Error::Overflow { value });
                }
                to.narrow(values, out);
            }
            Ok(())
        };
        bytes.par_chunks(TASK * self.size()).zip(out.par_chunks_mut(TASK * to.size())).try_for_each(task)
    }

    /// Reverses the byte order of each value.
    #[doc(hidden)]
    pub fn swap_bytes(self, bytes: &mut [u8]) {
        fn swap<const N: usize>(bytes: &mut [u8]) {
            bytes.as_chunks_mut::<N>().0.iter_mut().for_each(|value| value.reverse());
        }
        match self.size() {
            2 => swap::<2>(bytes),
            4 => swap::<4>(bytes),
            8 => swap::<8>(bytes),
            _ => {}
        }
    }
}

impl std::fmt::Display for DType {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name())
    }
}
