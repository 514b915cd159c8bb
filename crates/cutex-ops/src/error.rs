//! The errors of operations and jobs.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use cutex_data::BoxError;

/// The result of an operation.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an operation failed. Its output is then unchanged, unless the device failed. A job that fails may have written
/// some parts of its output.
#[derive(Clone, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The device rejected a call, or failed.
    #[error(transparent)]
    Device(#[from] cutex::Error),

    /// An argument is invalid.
    #[error("{reason}")]
    #[non_exhaustive]
    Invalid {
        /// A message that says what is wrong, with the offending values.
        reason: String,
        /// The kind of mistake.
        kind: ErrorKind,
    },

    /// A job's source failed.
    #[error("{0}")]
    Read(Cause),

    /// A job's sink failed.
    #[error("{0}")]
    Write(Cause),

    /// The job's observer cancelled it.
    #[error("the job was cancelled")]
    Cancelled,
}

/// The kinds of [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The device rejected a call, or failed.
    Device,
    /// A source failed.
    Read,
    /// A sink failed.
    Write,
    /// The job was cancelled.
    Cancelled,
    /// An array has the wrong size or rank, or a range lies outside it.
    Shape,
    /// A size is outside the stated limits.
    Limit,
    /// An argument has an invalid value.
    Argument,
    /// The data has a type or a value that the job cannot compute with.
    Data,
    /// The scan's geometry is impossible, or is incompatible with the volume.
    Geometry,
    /// The angles are all the same, or appear to be in radians.
    Angles,
    /// The method does not apply to this geometry, but another one does.
    Method,
    /// The flat and dark frames are inconsistent: the flats are missing, or are no brighter than the darks.
    FlatField,
    /// The rotation axis cannot be found from the data.
    CenterNotFound,
    /// The job does not fit its memory budget, or the host's memory.
    Memory,
}

/// The error of a source or a sink. It dereferences to that error, which can then be downcast.
#[derive(Clone, Debug)]
pub struct Cause(Arc<AssertUnwindSafe<BoxError>>);

impl std::ops::Deref for Cause {
    type Target = dyn std::error::Error + Send + Sync;

    fn deref(&self) -> &Self::Target {
        &*self.0.0
    }
}

impl std::fmt::Display for Cause {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.0.fmt(f)
    }
}

impl Error {
    /// Creates an [`Invalid`](Self::Invalid) error, such as for an [`Operator`](crate::tomo::Operator) of your own.
    pub fn new(kind: ErrorKind, reason: impl Into<String>) -> Self {
        Self::Invalid { reason: reason.into(), kind }
    }

    /// What kind of error it is.
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::Device(_) => ErrorKind::Device,
            Self::Invalid { kind, .. } => *kind,
            Self::Read(_) => ErrorKind::Read,
            Self::Write(_) => ErrorKind::Write,
            Self::Cancelled => ErrorKind::Cancelled,
        }
    }

    pub(crate) fn read(error: BoxError) -> Self {
        Self::Read(Cause(Arc::new(AssertUnwindSafe(error))))
    }

    pub(crate) fn write(error: BoxError) -> Self {
        Self::Write(Cause(Arc::new(AssertUnwindSafe(error))))
    }

    // An implementation of `From` would break the type inference of callers' `?`.
    pub(crate) fn data(error: cutex_data::Error) -> Self {
        let kind = match error {
            cutex_data::Error::TooLarge { .. } => ErrorKind::Limit,
            cutex_data::Error::OutOfMemory { .. } => ErrorKind::Memory,
            cutex_data::Error::Overflow { .. } => ErrorKind::Data,
            _ => ErrorKind::Shape,
        };
        Self::Invalid { reason: error.to_string(), kind }
    }
}

/// Formats the error as its message, so that `unwrap` and a `main` that returns the error show readable text.
impl std::fmt::Debug for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        std::fmt::Display::fmt(self, f)
    }
}

/// Builds an [`Error::Invalid`] from a kind and a format string.
macro_rules! invalid {
    ($kind:ident, $($reason:tt)*) => {
        $crate::Error::Invalid { reason: format!($($reason)*), kind: $crate::ErrorKind::$kind }
    };
}
pub(crate) use invalid;

/// Returns early with an [`Error::Invalid`] of the given kind unless a condition holds.
macro_rules! ensure {
    ($holds:expr, $($error:tt)*) => {
        let holds: bool = $holds;
        if !holds {
            return Err($crate::error::invalid!($($error)*));
        }
    };
}
pub(crate) use ensure;
