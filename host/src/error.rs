//! The error type.

/// The result of a call to cutex.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure, with the values that caused it. The device remains usable after every variant except
/// [`Driver`](Self::Driver), although after a [`Panic`](Self::Panic) on a GPU it needs a call to
/// [`recover`](crate::Device::recover).
///
/// The variants and their numeric fields are stable. The wording of the messages is not.
#[derive(Clone, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No GPU can be used.
    #[error("CUDA is not available: {reason}")]
    #[non_exhaustive]
    Unavailable {
        /// A description of the cause.
        reason: String,
    },

    /// A string is not a valid device name.
    #[error("{name:?} is not a device: expected auto, cpu, cuda or cuda:N")]
    #[non_exhaustive]
    UnknownDevice {
        /// The string that was given.
        name: String,
    },

    /// A size is 0 along some axis.
    #[error("{what} cannot be empty, but its size along {axis} is 0")]
    #[non_exhaustive]
    ZeroSize {
        /// A description of the storage or region that would be empty.
        what: &'static str,
        /// The name of the axis.
        axis: &'static str,
    },

    /// A size exceeds the device's limit.
    #[error("{what} is too large: its size along {axis} is {size}, and the device's limit is {limit}")]
    #[non_exhaustive]
    TooLarge {
        /// A description of what is too large.
        what: &'static str,
        /// The name of the axis.
        axis: &'static str,
        /// The requested size.
        size: usize,
        /// The largest size that is allowed.
        limit: usize,
    },

    /// The device does not have enough free memory.
    #[error("out of memory: {what} needs {bytes} bytes, and {device} has {free} free")]
    #[non_exhaustive]
    OutOfMemory {
        /// A description of what was being allocated.
        what: &'static str,
        /// The number of bytes requested.
        bytes: u128,
        /// The name of the device.
        device: String,
        /// The number of bytes that are free on the device.
        free: u64,
    },

    /// Borrowed memory does not have the alignment that the hardware requires.
    #[error(
        "{what} is {value}, but needs an alignment of {alignment} bytes: copy the data into a cutex buffer"
    )]
    #[non_exhaustive]
    Misaligned {
        /// A description of the address or pitch that is misaligned.
        what: &'static str,
        /// The address or the pitch.
        value: u64,
        /// The number of bytes that `value` must be a multiple of.
        alignment: usize,
    },

    /// Sizes, strides or mipmap levels are inconsistent.
    #[error("{reason}")]
    #[non_exhaustive]
    Shape {
        /// A description of the mismatch.
        reason: String,
    },

    /// A sampler's settings are invalid for its texture.
    #[error("this sampler cannot be used: {reason}")]
    #[non_exhaustive]
    Sampler {
        /// A description of the invalid setting.
        reason: String,
    },

    /// One operation was given storage, handles or events from two different devices.
    #[error(
        "{what} belongs to another device: make both with one `Device` or its clones, or download and upload the data"
    )]
    #[non_exhaustive]
    OtherDevice {
        /// A description of what belongs to the other device.
        what: String,
    },

    /// The PTX is missing, stale or invalid.
    #[error("cannot load the module {module}: {reason}")]
    #[non_exhaustive]
    Module {
        /// The package name of the kernel crate.
        module: String,
        /// A description of the cause.
        reason: String,
    },

    /// A kernel launch was rejected.
    #[error("cannot launch the kernel `{kernel}`: {reason}")]
    #[non_exhaustive]
    Launch {
        /// The kernel's name.
        kernel: String,
        /// A description of the cause.
        reason: String,
    },

    /// A kernel panicked or failed a bounds check. Its outputs are incomplete.
    #[error("the kernel `{kernel}` panicked{}", match (.thread, .message) {
        (Some(thread), Some(message)) => format!(" in the thread at {thread:?}: {message}"),
        _ => " on the GPU: run it on the CPU device to see the message and the thread".to_owned(),
    })]
    #[non_exhaustive]
    Panic {
        /// The kernel's name.
        kernel: String,
        /// The thread's position, on the CPU.
        thread: Option<Vec<u32>>,
        /// The panic's message, on the CPU.
        message: Option<String>,
    },

    /// A call to the CUDA driver failed. If the error is sticky, as after a fault in a kernel, the message says so.
    #[error("{call} failed: {description} (CUDA error {code}){}", if is_sticky(*.code) {
        "; CUDA stays unusable until the program is started again"
    } else {
        ""
    })]
    #[non_exhaustive]
    Driver {
        /// The name of the driver function.
        call: &'static str,
        /// The `CUresult` that it returned.
        code: u32,
        /// The driver's description of that code.
        description: String,
    },

    /// The device, its driver or another library's storage does not support the operation.
    #[error("{reason}")]
    #[non_exhaustive]
    Unsupported {
        /// A description of what is missing.
        reason: String,
    },
}

/// Whether the error makes all later CUDA calls in the process fail too. Such errors are uncorrectable memory or link
/// errors, kernel faults and timeouts, and the termination of an MPS client.
fn is_sticky(code: u32) -> bool {
    matches!(code, 214 | 220 | 226 | 700 | 702 | 710 | 714..=719 | 721 | 810 | 911)
}

/// Formats the same message as `Display`, so that `unwrap` and a `main` that returns the error show it.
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
