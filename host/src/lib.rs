//! Typed CUDA texture and surface objects for GPU kernels written in Rust. This crate is the host API.
//!
//! *Storage* ([`Buffer`], [`Array`], [`Mipmap`]) owns memory on a [`Device`]. A *handle* ([`Texture`], [`Surface`],
//! [`Slice`], [`Out`]) borrows storage, and is the same type that a kernel declares as its parameter. Kernels are
//! written with the `cutex-device` crate, and are launched as functions: `kernel(&device, extent, handles..)`.
//!
//! ```
//! # static MODULE: cutex::Module = unsafe { cutex::Module::new("example", "") };
//! use cutex::{Array2d, Buffer2d, Device, Sampler};
//! use cutex_device::{Out2d, Texture2d, Thread2d, kernel};
//!
//! // This belongs in a kernel crate. The command `cutex new DIR` writes a project that has one.
//! #[kernel]
//! pub fn shift(at: Thread2d, image: Texture2d<f32>, by: f32, out: Out2d<f32>) {
//!     let [x, y] = at.center();
//!     out.set(at, image.sample([x + by, y]));
//! }
//!
//! fn main() -> cutex::Result<()> {
//!     let (device, size) = (Device::cpu(), [2, 1]); // `Device::best()` takes a GPU if there is one
//!     let image = Array2d::from_slice(&device, size, &[0.0f32, 1.0])?;
//!     let mut out = Buffer2d::zeroed(&device, size)?;
//!     shift(&device, size, image.texture(Sampler::linear())?, 0.3, out.out())?;
//!     // Every device has the hardware's weights, in steps of 1/256.
//!     assert_eq!(out.to_vec()?, [77.0 / 256.0, 1.0]);
//!     Ok(())
//! }
//! ```
//!
//! Sizes, indices and coordinates have x first, and x varies fastest in memory. Work is queued in order, as on a CUDA
//! stream, and a download waits for it. Every call validates its arguments before it calls the driver, and its
//! [`Error`] includes the offending values. The CPU device enforces the [`Limits`] of an H100, so sizes that it accepts
//! are also valid on that GPU.
//!
//! | To | Use |
//! |---|---|
//! | sample, with a [`Sampler`] | [`Array::texture`], [`Mipmap::texture`], or `texture` of a [`Buffer2d`] |
//! | sample BC1 to BC7 | [`CompressedArray`], [`CompressedMipmap`] |
//! | read by index | [`Buffer::slice`], or `texture` of a [`Buffer1d`] |
//! | write | [`Buffer::out`], [`Buffer::atomics`], [`Array::surface`] |
//! | choose a texture at run time | [`HandleTable`] |
//! | copy a region, or copy asynchronously | [`Region`], [`Source::strided`], [`Pinned`] |
//! | find races | [`Device::checking_cpu`] |
//! | time work, or order two queues | [`Event`], [`Device::wait_event`] |
//! | work with other CUDA code | [`Buffer::from_owner`], [`Device::cuda_stream`], [`Handle::to_words`], [`Device::trim_pool`] |
//!
//! | Feature | Enables |
//! |---|---|
//! | `cuda` | NVIDIA GPUs, `ForeignModule` for PTX from nvcc, and `GlTexture` for OpenGL. Without it there is only the CPU device |
//! | `glam` | The vectors and matrices of `glam` 0.34, as arguments and elements |
//! | `ndarray` | Uploads from, and downloads to, the views of `ndarray` 0.17 |

mod backend;
mod choice;
mod context;
mod device;
mod error;
mod event;
#[cfg(feature = "cuda")]
mod foreign;
mod launch;
mod limits;
#[cfg(any(feature = "cuda", test))]
mod ptx;
mod sampler;
mod storage;
mod sync;
#[doc(hidden)]
pub mod testing;

pub use choice::DeviceChoice;
#[doc(inline)]
pub use cutex_device::{
    Atomic, Atomics, Bc1, Bc2, Bc3, Bc4, Bc4Signed, Bc5, Bc5Signed, Bc6h, Bc6hSigned, Bc7, BlockOut,
    Compressed, Coordinates, Cube, D1, D2, D3, DynamicShared, Element, Filterable, Flat, Half2, Handle,
    HandleWords, Kind, Layered1d, Layered2d, LayeredCube, LinearTexture, MipmapTexture, Module, Norm,
    Normalized, Out, Rank, Scatter, Slice, Srgb, Storable, Surface, Table, Texel, Texels, Texture, f16,
};
#[doc(inline)]
pub use cutex_model::Filter;
pub use device::{Device, Usage};
pub use error::{Error, Result};
pub use event::Event;
#[cfg(feature = "cuda")]
pub use foreign::{ForeignArg, ForeignKernel, ForeignModule};
pub use limits::Limits;
pub use sampler::{
    AddressMode, Axis, Border, BorderColor, Clamp, FilterFor, Filtered, Mirror, Sampler, Unfiltered, Wrap,
};
pub use storage::array::{Array, Array1d, Array2d, Array3d, ArrayCube, CoordinatesFor};
pub use storage::borrowed::ReadOnlyBuffer;
pub use storage::buffer::{Buffer, Buffer1d, Buffer2d, Buffer3d};
pub use storage::compressed::{CompressedArray, CompressedKind, CompressedMipmap};
pub use storage::host_data::{Source, Target};
pub use storage::mipmap::Mipmap;
#[cfg(feature = "cuda")]
pub use storage::opengl::{GlKind, GlTexture, MappedGlTexture};
pub use storage::pinned::Pinned;
pub use storage::region::{Region, RegionMut};
pub use storage::table::HandleTable;

mod sealed {
    pub trait Sealed {}
}
