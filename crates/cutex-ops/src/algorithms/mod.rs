//! Reduction, prefix sums and sorting over a whole buffer. Each gives bit-identical results on every device and in
//! every run, apart from the sign and payload of a NaN that a sum produces.
//!
//! ```
//! use cutex::{Buffer1d, Device};
//! use cutex_ops::algorithms::{Reduction, exclusive_sum, reduce, sort_pairs};
//!
//! let device = Device::best();
//! let mut keys = Buffer1d::from_slice(&device, 3, &[2.5f32, -1.0, 0.5])?;
//! let mut values = Buffer1d::from_slice(&device, 3, &[1u32, 2, 3])?;
//! assert_eq!(reduce(&keys, Reduction::Max)?, 2.5);
//!
//! sort_pairs(&mut keys, &mut values)?;
//! let mut offsets = Buffer1d::for_overwrite(&device, 3)?;
//! exclusive_sum(&values, &mut offsets)?;
//! assert_eq!((values.to_vec()?, offsets.to_vec()?), (vec![2, 3, 1], vec![0, 2, 5]));
//! # Ok::<(), cutex_ops::Error>(())
//! ```

mod number;
mod reduce;
mod scan;
mod sort;

#[doc(inline)]
pub use cutex_kernels::Reduction;
pub use number::Number;
pub use reduce::{reduce, reduce_into};
pub use scan::{exclusive_sum, inclusive_sum};
pub use sort::{sort, sort_pairs};
