//! The API that cutex kernels use: typed textures and surfaces, thread positions, outputs, shared memory and maths. A
//! kernel is plain `no_std` Rust that is compiled once for the GPU and once for the CPU.
//!
//! Kernels live in a crate of their own. Its root contains `#![no_std]` and [`cutex_device::module!();`](module), and
//! its build script calls `cutex_build::embed()`. The command `cutex new DIR` creates a project with this setup.
//!
//! ```
//! # static MODULE: cutex_device::Module = unsafe { cutex_device::Module::new("example", "") };
//! use cutex_device::{Out2d, Texture2d, Thread2d, kernel};
//!
//! /// Moves an image by a fraction of a pixel.
//! #[kernel]
//! pub fn shift(at: Thread2d, image: Texture2d<f32>, by: [f32; 2], out: Out2d<f32>) {
//!     let [x, y] = at.center();
//!     out.set(at, image.sample([x - by[0], y - by[1]]));
//! }
//! # fn main() {}
//! ```
//!
//! The host, through the `cutex` crate, calls `shift(&device, [width, height], texture, by, buffer.out())`. Sizes,
//! indices and coordinates have x first.
//!
//! | To | Use |
//! |---|---|
//! | get the position in the launch | [`Thread`], [`Tile`] or [`Block`], as the first parameter |
//! | sample | [`Texture`], [`MipmapTexture`], or a [`Table`] of them |
//! | read by index | [`Slice`], [`LinearTexture`], [`Texture::fetch`] |
//! | write | [`Out`], [`BlockOut`], [`Surface`], [`Atomics`], [`Scatter`] |
//! | share within a block | [`Shared`], [`DynamicShared`], and the collectives of [`Block`] |
//! | compute | [`math`], [`Floats`] for any number of channels, [`Half2`], and [tensor cores](Block::multiply_matrices) |
//! | print | [`debug_print!`] |
//! | group arguments | a struct with [`#[derive(KernelArg)]`](macro@KernelArg) |
//!
//! With the `glam` feature, the vectors and matrices of `glam` 0.34 are arguments, elements, indices and coordinates.

#![no_std]
#![cfg_attr(target_arch = "nvptx64", feature(asm_experimental_arch, core_float_math))]
#![cfg_attr(target_arch = "nvptx64", feature(allow_internal_unstable), allow(internal_features))]
#![cfg_attr(rust_cuda, feature(link_llvm_intrinsics))]

#[cfg(not(target_arch = "nvptx64"))]
extern crate std;

mod arg;
mod atomic_operation;
mod atomics;
mod block;
#[cfg(not(target_arch = "nvptx64"))]
mod claims;
mod collective;
mod compressed;
#[cfg(not(target_arch = "nvptx64"))]
mod cpu;
mod floats;
mod footprint;
#[cfg(target_arch = "nvptx64")]
mod gpu;
mod half2;
mod handle;
mod interpolate;
mod kind;
#[cfg(not(target_arch = "nvptx64"))]
mod launch;
mod linear;
pub mod math;
mod mipmap;
mod out;
mod owner;
mod per_thread;
mod plan;
mod print;
mod rank;
mod repeat;
mod shared;
mod signature;
mod slice;
mod surface;
mod table;
mod texel;
mod texture;
mod thread;
mod view;
#[cfg(feature = "glam")]
mod with_glam;

// The primitive operations, which are the only code that differs between the CPU and the GPU.
#[cfg(not(target_arch = "nvptx64"))]
use cpu as arch;
#[cfg(target_arch = "nvptx64")]
use gpu as arch;

pub use arg::{Element, KernelArg};
pub use atomics::{Atomic, AtomicInteger, Atomics};
pub use block::{Block, Block1d, Block2d, Block3d, Leader};
pub use collective::{Numeric, WARP_SIZE};
pub use compressed::{Bc1, Bc2, Bc3, Bc4, Bc4Signed, Bc5, Bc5Signed, Bc6h, Bc6hSigned, Bc7, Compressed};
pub use floats::Floats;
#[cfg(feature = "glam")]
pub use glam;
pub use half::f16;
pub use half2::Half2;
pub use handle::{Handle, HandleWords};
pub use kind::{Coordinates, Cube, Flat, Kind, Layered1d, Layered2d, LayeredCube, Normalized, Texels};
#[cfg(not(target_arch = "nvptx64"))]
pub use launch::{Launcher, Module};
pub use linear::LinearTexture;
pub use mipmap::MipmapTexture;
pub use out::{BlockOut, Out, Out1d, Out2d, Out3d, Scatter};
pub use per_thread::PerThread;
pub use plan::Role;
pub use print::Printable;
pub use rank::{D1, D2, D3, Index, Rank};
pub use shared::{DynamicShared, Shared, SharedArray};
pub use slice::{Slice, Slice1d, Slice2d, Slice3d};
pub use surface::{Surface, Surface1d, Surface2d, Surface3d};
pub use table::Table;
pub use texel::{Filterable, Norm, Srgb, Storable, Texel};
pub use texture::{Texture, Texture1d, Texture2d, Texture3d, TextureCube};
pub use thread::{Thread, Thread1d, Thread2d, Thread3d, Tile, Tile1d, Tile2d, Tile3d};

/// Lets a struct, or an enum without fields, be an argument of kernels. Handles are ordinary fields.
///
/// Add `#[repr(C)]` if the PTX and the host may come from different compilers.
pub use cutex_macros::KernelArg;

/// Makes a function a kernel.
///
/// The first parameter is a [`Thread`], a [`Tile`] or a [`Block`], and sets the rank of the launch. Every
/// other parameter is a [`KernelArg`], or [`Shared`] memory marked `#[shared]`. A reference to a
/// `KernelArg` marked `#[constant]` is read directly from the GPU's constant bank, so a table that the
/// kernel indexes is not copied to local memory.
///
/// Calling the function from the host launches the kernel. The call takes a `&cutex::Device`, the extent of the launch,
/// and the arguments, and returns a `cutex::Result<()>`. Launching an `unsafe fn` kernel is also `unsafe`.
///
/// | Option | Meaning | Default |
/// |---|---|---|
/// | `block = [32, 8]` | Threads in a block along each axis, at most 1024 in all | `256`, `[32, 8]`, `[32, 4, 2]` |
/// | `tile = [1, 8]` | Elements that each thread of a [`Tile`] or [`Block`] kernel owns | 1 |
/// | `quads = true` | Four consecutive threads cover 2 x 2 elements, which suits the texture unit | `false` |
/// | `min_blocks = 2` | Limits registers so that this many blocks fit on a multiprocessor | none |
/// | `for T in [f32, [f32; 4]]` | The types or constants to compile a generic kernel for; `for (T, N) in [(f32, 3), ..]` for several | |
///
/// Two kernels in one source file cannot have the same name, even in different inline modules.
///
/// A generic kernel `blur` comes with a trait `BlurKernelType`, which the listed types implement. Its launch has one
/// more type parameter, for the device: `blur::<f32, _>(..)`. Constants are parameters of the trait:
/// `T: BlurKernelType<N>`, or `(): BlurKernelType<N>` if the kernel has no type parameter.
pub use cutex_macros::kernel;

/// Declares `MODULE`, the [`Module`] of all the crate's kernels. Invoke it once, at the root of a kernel crate whose
/// build script calls `cutex_build::embed`.
#[macro_export]
macro_rules! module {
    () => {
        /// Every kernel of this crate, as one PTX module.
        #[cfg(not(target_arch = "nvptx64"))]
        pub static MODULE: $crate::Module = {
            let ptx = include_str!(env!("CUTEX_PTX", "call `cutex_build::embed()` in this crate's build.rs"));
            // SAFETY: the build script compiled this PTX from this crate, or the user guarantees that
            // prebuilt PTX matches it.
            unsafe { $crate::Module::new(env!("CARGO_PKG_NAME"), ptx) }
        };
    };
}

mod sealed {
    pub trait Sealed {}
}

/// Items for the macros and the host library. They are not part of the stable interface.
#[doc(hidden)]
pub mod __private {
    pub use crate::arch::print::print;
    pub use crate::arg::{ArgError, ArgValidator};
    pub use crate::handle::{FromRaw, RawHandle, RawLevels};
    pub use crate::plan::{
        Cons, Cursor, Enter, Instance, KernelKind, Nil, Parameters, Plan, Words, per_axis,
    };
    pub use crate::print::Text;
    pub use crate::shared::SharedMemory;
    pub use crate::signature::{digest, label};
    pub use crate::view::{RawView, access_width};
    #[cfg(target_arch = "nvptx64")]
    pub use crate::{__entry as entry, gpu::thread::run_thread};
    #[cfg(not(target_arch = "nvptx64"))]
    pub use {
        crate::__entry as entry,
        crate::cpu::scope::Job,
        crate::cpu::texture::{Descriptor, RawLevel},
        crate::cpu::thread::run_blocks,
        crate::launch::{Kernel, Queue, Registered, Submission, launch, placeholder, run_job},
        inventory,
    };
}
