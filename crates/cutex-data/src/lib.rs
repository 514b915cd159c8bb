//! Arrays on the host whose type and shape are known only at run time.
//!
//! The jobs of `cutex-ops` read from an [`ArraySource`] and write to an [`ArraySink`], a [`Part`] at a time. `cutex-io`
//! implements both traits for files, and [`HostArray`] implements them for memory. Both crates export this one as `data`.
//!
//! ```
//! use cutex_data::{ArraySource, HostArray, Part, Shape, read_vec};
//!
//! let array = HostArray::new(Shape::new(&[2, 3], 1), vec![1u16, 2, 3, 4, 5, 6])?;
//! assert_eq!(read_vec::<f32>(&array, &Part::new(0..1, 1..2))?, [4.0, 5.0, 6.0]);
//! # Ok::<(), cutex_data::BoxError>(())
//! ```

mod checks;
mod dtype;
mod error;
mod host_array;
#[doc(hidden)]
pub mod matrix;
mod shape;
mod stream;

pub use dtype::{DType, Native};
pub use error::{BoxError, Error};
#[doc(hidden)]
pub use host_array::DynArray;
pub use host_array::HostArray;
pub use shape::{MAX_BYTES, Part, Shape};
pub use stream::{ArraySink, ArraySource, Chunking, read_as, read_vec};

/// Allocates `count` zeros. It returns an error where `vec!` would abort the program.
#[doc(hidden)]
pub fn zeros<T: bytemuck::Pod>(count: usize) -> Result<Vec<T>, Error> {
    bytemuck::allocation::try_zeroed_vec(count)
        .map_err(|()| Error::OutOfMemory { bytes: count as u128 * size_of::<T>() as u128 })
}
