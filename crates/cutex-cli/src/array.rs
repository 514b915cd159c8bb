//! An array of numbers on the host, as files hold them.

use cutex::f16;

/// The largest array that is read or written, in bytes.
pub const MAX_BYTES: u128 = 1 << 40;

pub struct HostArray {
    /// Slowest axis first, as in NumPy.
    pub shape: Vec<usize>,
    pub values: Values,
}

macro_rules! values {
    ($($variant:ident($ty:ty) = $name:literal, |$v:ident| $widen:expr, $narrow:expr;)*) => {
        pub enum Values {
            $($variant(Vec<$ty>),)*
        }

        $(impl From<Vec<$ty>> for Values {
            fn from(values: Vec<$ty>) -> Self {
                Self::$variant(values)
            }
        })*

        impl Values {
            /// NumPy's name for the type.
            pub fn type_name(&self) -> &'static str {
                match self {
                    $(Self::$variant(_) => $name,)*
                }
            }

            pub fn iter(&self) -> Box<dyn Iterator<Item = f64> + '_> {
                match self {
                    $(Self::$variant(values) => Box::new(values.iter().map(|&$v| $widen)),)*
                }
            }

            /// Floats as values of this same type. Integers round and saturate.
            pub fn like(&self, floats: &[f32]) -> Self {
                match self {
                    $(Self::$variant(_) => Self::$variant(floats.iter().map(|&$v| $narrow).collect()),)*
                }
            }
        }
    };
}

values! {
    Bool(bool) = "bool", |v| f64::from(v), v >= 0.5;
    U8(u8) = "uint8", |v| f64::from(v), v.round() as u8;
    I8(i8) = "int8", |v| f64::from(v), v.round() as i8;
    U16(u16) = "uint16", |v| f64::from(v), v.round() as u16;
    I16(i16) = "int16", |v| f64::from(v), v.round() as i16;
    U32(u32) = "uint32", |v| f64::from(v), v.round() as u32;
    I32(i32) = "int32", |v| f64::from(v), v.round() as i32;
    U64(u64) = "uint64", |v| v as f64, v.round() as u64;
    I64(i64) = "int64", |v| v as f64, v.round() as i64;
    F16(f16) = "float16", |v| f64::from(v), f16::from_f32(v);
    F32(f32) = "float32", |v| f64::from(v), v;
    F64(f64) = "float64", |v| v, f64::from(v);
}

impl Values {
    /// Fails on a finite value that `f32` would make infinite.
    pub fn to_f32(&self) -> anyhow::Result<Vec<f32>> {
        if let Self::F32(values) = self {
            return Ok(values.clone());
        }
        let narrow = |value: f64| {
            anyhow::ensure!(
                (value as f32).is_finite() || !value.is_finite(),
                "the value {value:e} is too large for float32, in which cutex computes"
            );
            Ok(value as f32)
        };
        self.iter().map(narrow).collect()
    }
}

/// A shape as people write it: `300 x 451 x 3`.
pub fn show(shape: &[usize]) -> String {
    if shape.is_empty() {
        "() (a single number)".into()
    } else {
        shape.iter().map(usize::to_string).collect::<Vec<_>>().join(" x ")
    }
}

/// An empty vector with room for an array, or the reason why there can be none.
pub fn reserve<T>(shape: &[usize]) -> anyhow::Result<Vec<T>> {
    let count = shape.iter().fold(1u128, |count, &length| count.saturating_mul(length as u128));
    let bytes = count.saturating_mul(size_of::<T>() as u128);
    anyhow::ensure!(
        bytes <= MAX_BYTES,
        "the shape {} needs {bytes} bytes, and the limit is {MAX_BYTES} (1 TiB)",
        show(shape)
    );
    let mut values = Vec::new();
    values
        .try_reserve_exact(count as usize)
        .map_err(|_| anyhow::anyhow!("out of memory: the shape {} needs {bytes} bytes", show(shape)))?;
    Ok(values)
}
