//! Turns the libraries' errors into Python's ordinary exceptions.

use pyo3::PyErr;
use pyo3::exceptions::{PyMemoryError, PyOSError, PyRuntimeError, PyValueError};

pub type Result<T, E = Error> = std::result::Result<T, E>;

pub struct Error(PyErr);

/// Returns a `ValueError`, or another exception, unless a condition holds.
macro_rules! ensure {
    ($holds:expr, $exception:ident: $($message:tt)*) => {
        let holds: bool = $holds;
        if !holds {
            return Err(pyo3::exceptions::$exception::new_err(format!($($message)*)).into());
        }
    };
    ($holds:expr, $($message:tt)*) => {
        $crate::error::ensure!($holds, PyValueError: $($message)*)
    };
}
pub(crate) use ensure;

/// Looks up a name in `choices`, or returns a `ValueError` that lists the valid names.
pub fn choose<T: Copy>(what: &str, name: &str, choices: &[(&str, T)]) -> Result<T> {
    let found = choices.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
    found.map(|&(_, value)| value).ok_or_else(|| {
        let names: Vec<_> = choices.iter().map(|(known, _)| format!("'{known}'")).collect();
        PyValueError::new_err(format!("{what} is '{name}', and must be one of {}", names.join(", "))).into()
    })
}

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        error.0
    }
}

impl From<PyErr> for Error {
    fn from(error: PyErr) -> Self {
        Self(error)
    }
}

impl From<cutex::Error> for Error {
    fn from(error: cutex::Error) -> Self {
        use cutex::Error::*;
        Self(match error {
            OutOfMemory { .. } => PyMemoryError::new_err(error.to_string()),
            UnknownDevice { .. } | ZeroSize { .. } | TooLarge { .. } | Misaligned { .. } | Shape { .. } => {
                PyValueError::new_err(error.to_string())
            }
            _ => PyRuntimeError::new_err(error.to_string()),
        })
    }
}

impl From<cutex_ops::Error> for Error {
    fn from(error: cutex_ops::Error) -> Self {
        use cutex_ops::Error::{Device, Read, Write};
        match error {
            Device(error) => error.into(),
            Read(cause) | Write(cause) => cause
                .downcast_ref::<cutex_io::Error>()
                .map_or_else(|| Self(PyValueError::new_err(cause.to_string())), |error| error.clone().into()),
            _ if error.kind() == cutex_ops::ErrorKind::Memory => {
                Self(PyMemoryError::new_err(error.to_string()))
            }
            _ => Self(PyValueError::new_err(error.to_string())),
        }
    }
}

impl From<cutex_io::Error> for Error {
    fn from(error: cutex_io::Error) -> Self {
        use cutex_io::ErrorKind::{Damaged, Io, WouldOverwrite};
        let of_system = |kind| std::io::Error::new(kind, error.to_string()).into();
        Self(match error.kind() {
            Io(kind) => of_system(kind),
            WouldOverwrite => of_system(std::io::ErrorKind::AlreadyExists),
            Damaged => PyOSError::new_err(error.to_string()),
            _ => PyValueError::new_err(error.to_string()),
        })
    }
}

impl From<cutex_ops::data::Error> for Error {
    fn from(error: cutex_ops::data::Error) -> Self {
        let is_memory = matches!(error, cutex_ops::data::Error::OutOfMemory { .. });
        Self(if is_memory {
            PyMemoryError::new_err(error.to_string())
        } else {
            PyValueError::new_err(error.to_string())
        })
    }
}

/// The error of a source or a sink.
impl From<cutex_ops::data::BoxError> for Error {
    fn from(error: cutex_ops::data::BoxError) -> Self {
        error
            .downcast::<cutex_io::Error>()
            .map_or_else(|other| Self(PyValueError::new_err(other.to_string())), |error| (*error).into())
    }
}
