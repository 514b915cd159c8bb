//! The errors of shapes and conversions.

/// The error of a source or a sink. Downcast it to the error type of the implementation.
pub type BoxError = Box<dyn std::error::Error + Send + Sync>;

/// Why an array cannot be held, addressed or converted.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An axis has the length 0.
    #[error("its shape is {shape}, so it has no values")]
    #[non_exhaustive]
    Empty {
        /// The array's shape.
        shape: crate::Shape,
    },

    /// The array has more than [`MAX_BYTES`](crate::MAX_BYTES).
    #[error("the shape {shape} needs {bytes} bytes, and the limit is {} (16 TiB)", crate::MAX_BYTES)]
    #[non_exhaustive]
    TooLarge {
        /// The array's shape.
        shape: crate::Shape,
        /// The bytes that it needs.
        bytes: u128,
    },

    /// A part lies outside its array, or a buffer does not have the size of its part.
    #[error("{reason}")]
    #[non_exhaustive]
    Mismatch {
        /// What does not fit, with the numbers.
        reason: String,
    },

    /// The host has too little memory.
    #[error("out of memory: it takes {bytes} bytes at once")]
    #[non_exhaustive]
    OutOfMemory {
        /// The size of the allocation that failed.
        bytes: u128,
    },

    /// A finite value would become infinite as an `f32`.
    #[error("the value {value:e} is too large for float32, in which cutex computes")]
    #[non_exhaustive]
    Overflow {
        /// The value.
        value: f64,
    },
}
