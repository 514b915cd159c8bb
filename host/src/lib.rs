//! Typed CUDA texture and surface objects for GPU kernels written in Rust: the host's side.
//!
//! *Storage* ([`Buffer`], [`Array`], [`Mipmap`]) owns memory on a [`Device`]. A *handle* ([`Texture`], [`Surface`],
//! [`Slice`], [`Out`]) borrows storage, and is the very type that a kernel names. Kernels are written with the
//! `cutex-device` crate, and are launched as functions: `kernel(&device, extent, handles..)`.
//!
//! ```
//! use cutex::{Array2d, Device, Sampler};
//!
//! let device = Device::cpu(); // or `Device::best()`
//! let image = Array2d::from_slice(&device, [2, 1], &[0.0f32, 1.0])?;
//! let texture = image.texture(Sampler::linear())?;
//! // A handle goes to a kernel. On the CPU device it works in host code too, with the hardware's 8-bit weights.
//! assert_eq!(texture.sample([0.8, 0.5]), 77.0 / 256.0);
//! # Ok::<(), cutex::Error>(())
//! ```
//!
//! | Feature | Gives |
//! |---|---|
//! | `cuda` | NVIDIA GPUs. Without it there is only the CPU device |
//! | `ndarray` | Uploads from, and downloads to, `ndarray` views |

mod backend;
mod choice;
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

pub use choice::DeviceChoice;
pub use cutex_device::{
    Atomic, Atomics, Coordinates, Cube, D1, D2, D3, Element, Filterable, Flat, Handle, KernelArg, Kind,
    Layered1d, Layered2d, LayeredCube, LinearTexture, MipmapTexture, Module, Norm, Normalized, Out, Rank,
    Scatter, Slice, Srgb, Storable, Surface, Table, Texel, Texels, Texture, f16,
};
pub use cutex_model::Filter;
pub use device::{Device, Usage};
pub use error::{Error, Result};
pub use event::Event;
#[cfg(feature = "cuda")]
pub use foreign::{ForeignArg, ForeignKernel, ForeignModule};
pub use limits::Limits;
pub use sampler::{
    AddressMode, Axis, Border, Clamp, Color, Filtered, Mirror, Sampler, Suits, Unfiltered, Wrap,
};
pub use storage::array::{Addresses, Array, Array1d, Array2d, Array3d, ArrayCube};
pub use storage::buffer::{Buffer, Buffer1d, Buffer2d, Buffer3d};
pub use storage::host_data::{Source, Target};
pub use storage::mipmap::Mipmap;
pub use storage::pinned::Pinned;
pub use storage::region::{Region, RegionMut};
pub use storage::table::HandleTable;

mod sealed {
    pub trait Sealed {}
}
