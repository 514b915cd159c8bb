//! What can go wrong.

/// The result of a call to cutex.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure, with the numbers that caused it. After any but [`Driver`](Self::Driver) the device still works.
#[derive(Clone, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields are")]
pub enum Error {
    /// No GPU can be used.
    #[error("CUDA is not available: {reason}")]
    #[non_exhaustive]
    Unavailable { reason: String },

    /// Text does not name a device.
    #[error("{name:?} is not a device: expected auto, cpu, cuda or cuda:N")]
    #[non_exhaustive]
    UnknownDevice { name: String },

    /// A size is 0.
    #[error("{what} cannot be empty, but its size along {axis} is 0")]
    #[non_exhaustive]
    ZeroSize { what: &'static str, axis: &'static str },

    /// A size is past the device's limit.
    #[error("{what} is too large: its size along {axis} is {size}, and the device's limit is {limit}")]
    #[non_exhaustive]
    TooLarge { what: &'static str, axis: &'static str, size: usize, limit: usize },

    /// The device lacks the memory.
    #[error("out of memory: {what} needs {bytes} bytes, and {device} has {free} free")]
    #[non_exhaustive]
    OutOfMemory { what: &'static str, bytes: u128, device: String, free: u64 },

    /// Borrowed memory is not aligned as the hardware needs.
    #[error(
        "{what} is {value}, but needs an alignment of {alignment} bytes: copy the data into a cutex buffer"
    )]
    #[non_exhaustive]
    Misaligned { what: &'static str, value: u64, alignment: usize },

    /// Sizes, strides or levels do not fit together.
    #[error("{reason}")]
    #[non_exhaustive]
    Shape { reason: String },

    /// A sampler does not suit its texture.
    #[error("this sampler cannot be used: {reason}")]
    #[non_exhaustive]
    Sampler { reason: String },

    /// Things of two devices met in one operation.
    #[error("{what} belongs to another device: make both with one `Device`, or with clones of it")]
    #[non_exhaustive]
    OtherDevice { what: String },

    /// The PTX is missing, stale or invalid.
    #[error("cannot load the module {module}: {reason}")]
    #[non_exhaustive]
    Module { module: String, reason: String },

    /// A launch was refused.
    #[error("cannot launch the kernel `{kernel}`: {reason}")]
    #[non_exhaustive]
    Launch { kernel: String, reason: String },

    /// A kernel panicked or failed a bounds check. Its outputs are incomplete.
    #[error("the kernel `{kernel}` panicked{}", match (.thread, .message) {
        (Some(thread), Some(message)) => format!(" in the thread at {thread:?}: {message}"),
        _ => " on the GPU: run it on the CPU device to see the message and the thread".to_owned(),
    })]
    #[non_exhaustive]
    Panic { kernel: String, thread: Option<Vec<u32>>, message: Option<String> },

    /// The CUDA driver refused a call.
    #[error("{call} failed: {description} (CUDA error {code})")]
    #[non_exhaustive]
    Driver { call: &'static str, code: u32, description: String },
}

/// The message, so that `unwrap` and a `main` that returns the error show it.
impl std::fmt::Debug for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        std::fmt::Display::fmt(self, f)
    }
}

/// Returns an [`Error::Shape`] unless a condition holds.
macro_rules! ensure_shape {
    ($holds:expr, $($reason:tt)*) => {
        if !$holds {
            return Err($crate::Error::Shape { reason: format!($($reason)*) });
        }
    };
}
pub(crate) use ensure_shape;
