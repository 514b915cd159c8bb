//! Reads and writes images, volumes and CT scans a part at a time, on several threads.
//!
//! An input's format is recognized by its content, and an output's is chosen by its name. An [`Input`] is an
//! [`ArraySource`](data::ArraySource) and a [`Writer`] is an [`ArraySink`](data::ArraySink), so the jobs of `cutex-ops`
//! run from file to file. Nothing is printed: what a user should know comes back as [`Note`]s.
//!
//! ```
//! use cutex_io::data::{ArraySink, ArraySource, DType, Shape};
//! use cutex_io::{Metadata, Output};
//!
//! let folder = tempfile::tempdir()?;
//! let (path, shape) = (folder.path().join("image.tif"), Shape::new(&[2, 2], 1));
//! let writer = Output::new(&path)?.create(shape.clone(), DType::U8, Metadata::default())?;
//! writer.write(&shape.whole(), DType::U8, &[1, 2, 3, 4])?;
//! writer.finish()?;
//!
//! let input = cutex_io::open(&path)?;
//! assert_eq!((input.shape(), input.to_vec::<f32>()?), (&shape, vec![1.0, 2.0, 3.0, 4.0]));
//! # Ok::<(), cutex_io::data::BoxError>(())
//! ```

mod axes;
mod bytes;
mod error;
mod formats;
mod input;
mod input_axes;
mod metadata;
mod open;
mod output;
mod parallel;
mod placement;
mod scan;
mod series;
mod views;
mod world;

pub use cutex_data as data;
pub use error::{Error, ErrorKind, Note, Result};
pub use input::Input;
pub use metadata::{Metadata, Spacing, Unit};
pub use open::{OpenOptions, open};
pub use output::{Output, Writer, Written, remove_unfinished_outputs};
pub use scan::ScanFiles;
pub use world::IndexMap;
