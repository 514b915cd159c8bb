//! The types that can be kernel arguments, and how a launch validates them.

use bytemuck::Pod;
use half::f16;

use crate::plan::Plan;
use crate::signature::{digest, label};
use crate::view::RawView;

/// A type that can be an argument of a kernel: numbers, `bool`, handles, arrays and tuples of these, and
/// structs and enums with `#[derive(KernelArg)]`.
///
/// # Safety
///
/// Implement this trait only through the derive. The value must have the same meaning on the GPU, so it cannot hold a
/// host address, and the launch must be able to validate every handle in it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be an argument of a kernel",
    label = "this cannot be passed to a device",
    note = "for a struct of your own, add `#[derive(Clone, Copy, KernelArg)]`",
    note = "for a slice or a `Vec`, put the data in a `cutex::Buffer` and take a `Slice1d` or an `Out1d`",
    note = "for a table that the kernel indexes, mark a parameter `&[T; N]` as `#[constant]`",
    note = "for `Shared` memory, mark the parameter `#[shared]`"
)]
pub unsafe trait KernelArg: Copy {
    /// A hash of the type's structure, which must be the same in the PTX and on the host.
    #[doc(hidden)]
    const SIGNATURE: u64;

    #[doc(hidden)]
    #[inline]
    fn visit(&mut self, _check: &mut ArgValidator) {}
}

/// A type that buffers and shared memory can hold: a [`KernelArg`] that is [`bytemuck::Pod`].
pub trait Element: KernelArg + Pod + Send + Sync {}
impl<T: KernelArg + Pod + Send + Sync> Element for T {}

/// The state that a launch uses to validate the handles among its arguments.
pub struct ArgValidator {
    pub(crate) owner: u32,
    pub(crate) extent: [u32; 3],
    pub(crate) launch: u64,
    pub(crate) plan: &'static Plan,
    /// The shared memory per block so far: the plan's static bytes, plus the dynamic bytes of the arguments visited.
    pub(crate) shared_bytes: usize,
    pub(crate) problem: Option<ArgError>,
}

/// Why a launch rejects an argument.
#[derive(Clone, Copy, Debug)]
pub enum ArgError {
    /// The argument's storage is on another device.
    OtherDevice,
    /// The argument is an `Out` of this size, which differs from the launch's extent.
    Extent([u32; 3]),
    /// The argument is a `BlockOut` of this size, which differs from the launch's grid size.
    Grid([u32; 3]),
    /// The argument is shared memory, but the kernel's first parameter is not a `Block`.
    NoBlock,
    /// The argument is an output of another launch that is still running.
    InUse,
}

impl ArgValidator {
    pub(crate) fn require(&mut self, holds: bool, problem: ArgError) {
        if !holds {
            self.problem.get_or_insert(problem);
        }
    }

    /// Binds an output to this launch. It is rejected if a running launch already uses it, which can
    /// happen only on the CPU.
    pub(crate) fn take_output(&mut self, output: &mut RawView) {
        self.owned_by(output.owner);
        #[cfg(not(target_arch = "nvptx64"))]
        if !crate::owner::is_gpu(self.owner) {
            self.require(
                output.launch == 0 && crate::claims::claim_output(output.address, self.launch),
                ArgError::InUse,
            );
        }
        output.launch = self.launch;
    }

    /// The grid size: the number of blocks along each axis.
    pub(crate) fn grid(&self) -> [u32; 3] {
        let span = self.plan.span();
        [0, 1, 2].map(|axis| self.extent[axis].div_ceil(span[axis]))
    }

    pub(crate) fn owned_by(&mut self, owner: u32) {
        self.require(owner == self.owner, ArgError::OtherDevice);
    }
}

macro_rules! plain {
    ($($ty:ty),*) => {$(
        // SAFETY: a scalar holds no address or handle.
        unsafe impl KernelArg for $ty {
            const SIGNATURE: u64 = digest(&[label(stringify!($ty)), size_of::<$ty>() as u64]);
        }
    )*};
}
plain!(bool, u8, i8, u16, i16, u32, i32, u64, i64, usize, isize, f16, f32, f64);

// SAFETY: `visit` validates every element.
#[diagnostic::do_not_recommend]
unsafe impl<T: KernelArg, const N: usize> KernelArg for [T; N] {
    const SIGNATURE: u64 = digest(&[label("array"), T::SIGNATURE, N as u64]);

    #[inline]
    fn visit(&mut self, check: &mut ArgValidator) {
        self.iter_mut().for_each(|item| item.visit(check));
    }
}

macro_rules! tuple {
    ($($ty:ident $field:tt),*) => {
        // SAFETY: `visit` validates every field, and the signature includes each field's offset.
        #[diagnostic::do_not_recommend]
        unsafe impl<$($ty: KernelArg),*> KernelArg for ($($ty,)*) {
            const SIGNATURE: u64 =
                digest(&[label("tuple"), $($ty::SIGNATURE, core::mem::offset_of!(Self, $field) as u64),*]);

            #[inline]
            fn visit(&mut self, check: &mut ArgValidator) {
                $(self.$field.visit(check);)*
            }
        }
    };
}
tuple!(A 0, B 1);
tuple!(A 0, B 1, C 2);
tuple!(A 0, B 1, C 2, D 3);
