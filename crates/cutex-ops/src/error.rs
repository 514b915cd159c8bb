//! What can go wrong.

/// The result of an operation.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an operation failed. Its output is then unchanged, unless the device failed.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The device refused or failed.
    #[error(transparent)]
    Device(#[from] cutex::Error),

    /// An argument makes no sense.
    #[error("{reason}")]
    #[non_exhaustive]
    Invalid {
        /// What is wrong, with the numbers.
        reason: String,
    },
}
