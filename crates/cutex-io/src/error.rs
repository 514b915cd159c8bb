//! Errors and notes.
//!
//! Within the crate an error is an `anyhow::Error`, which collects context on its way up. The public functions turn it
//! into an [`Error`].

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

/// The result of reading or writing.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a file cannot be read or written. Its message names the file and the cause.
#[derive(Clone)]
pub struct Error {
    kind: ErrorKind,
    path: PathBuf,
    message: String,
}

/// The kinds of [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// An operating system error, or a missing file that another file refers to.
    Io(std::io::ErrorKind),
    /// The file is cut short, or breaks the rules of its format.
    Damaged,
    /// The file is valid but uses a feature that cutex lacks, or the output's format cannot hold the array.
    Unsupported,
    /// The array is larger than a limit, the memory or the disk.
    TooLarge,
    /// The file does not have the dataset that was asked for, or has several to choose from.
    Dataset,
    /// The files of a folder or a pattern are not one series of planes.
    Series,
    /// The output would replace an input, a read-only file, or something that is not a regular file.
    WouldOverwrite,
    /// A part lies outside its array, or a buffer has the wrong size.
    InvalidArgument,
}

impl Error {
    /// What kind of error it is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The path that was given for the input or the output.
    pub fn path(&self) -> &Path {
        &self.path
    }

    fn new(action: &str, path: &Path, error: &anyhow::Error) -> Self {
        // Some crates repeat an error's cause in its own message.
        let mut causes: Vec<_> = error.chain().map(ToString::to_string).collect();
        causes.dedup_by(|cause, message| message.ends_with(cause.as_str()));
        let message = format!("cannot {action} {}: {}", path.display(), causes.join(": "));
        Self {
            kind: error.chain().find_map(kind_of).unwrap_or(ErrorKind::Damaged),
            path: path.into(),
            message,
        }
    }
}

fn kind_of(cause: &(dyn std::error::Error + 'static)) -> Option<ErrorKind> {
    use cutex_data::Error as Data;
    if let Some(Refusal(kind, _)) = cause.downcast_ref() {
        return Some(*kind);
    }
    if let Some(error) = cause.downcast_ref::<std::io::Error>() {
        return error.raw_os_error().map(|_| ErrorKind::Io(error.kind()));
    }
    Some(match cause.downcast_ref()? {
        Data::TooLarge { .. } | Data::OutOfMemory { .. } => ErrorKind::TooLarge,
        Data::Mismatch { .. } => ErrorKind::InvalidArgument,
        _ => ErrorKind::Unsupported,
    })
}

impl std::fmt::Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.message)
    }
}

/// Prints the message, so that `unwrap` and a `main` that returns the error show it.
impl std::fmt::Debug for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// Runs a decoder. If a damaged file makes it panic, that becomes an error like any other.
pub(crate) fn reading<T>(path: &Path, read: impl FnOnce() -> anyhow::Result<T>) -> Result<T> {
    let outcome = catch_unwind(AssertUnwindSafe(read)).unwrap_or_else(|_| anyhow::bail!("it is damaged"));
    outcome.map_err(|error| Error::new("read", path, &error))
}

pub(crate) fn writing<T>(path: &Path, write: impl FnOnce() -> anyhow::Result<T>) -> Result<T> {
    write().map_err(|error| Error::new("write", path, &error))
}

/// A cause whose kind is not [`ErrorKind::Damaged`].
#[derive(Debug)]
pub(crate) struct Refusal(pub ErrorKind, pub String);

impl std::fmt::Display for Refusal {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.1)
    }
}

impl std::error::Error for Refusal {}

/// Returns an error of a kind.
macro_rules! refuse {
    ($kind:ident $(($inner:expr))?, $($message:tt)*) => {
        return Err($crate::error::Refusal($crate::error::ErrorKind::$kind $(($inner))?, format!($($message)*)).into())
    };
}
pub(crate) use refuse;

/// Returns an error of a kind unless a condition holds.
macro_rules! require {
    ($holds:expr, $($refusal:tt)*) => {
        let holds: bool = $holds;
        if !holds {
            $crate::error::refuse!($($refusal)*);
        }
    };
}
pub(crate) use require;

/// A warning for the user about something that was assumed, changed or left out. `Display` gives its text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note(pub(crate) String);

impl std::fmt::Display for Note {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}
