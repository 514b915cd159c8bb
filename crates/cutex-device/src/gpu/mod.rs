//! The GPU implementation of the primitive operations, as PTX instructions. `cpu` has the same items.
//!
//! Everything here uses `asm!`, which both rustc's back end and rust-cuda support. LLVM's texture
//! intrinsics do not work on handles.

pub mod atomic;
pub mod check;
pub mod collective;
pub mod half2;
pub mod math;
pub mod memory;
pub mod print;
pub mod scope;
pub mod surface;
pub mod texture;
pub mod thread;

/// Does nothing, because the launch has already validated every handle.
#[inline(always)]
pub fn assert_accessible(_owner: u32) {}

#[inline(always)]
pub fn out_of_range(_axes: usize, _index: [u32; 3], _size: [u32; 3]) -> ! {
    panic!()
}

// Panics compile to `trap` without calling this handler, but a library must still define one. With rust-cuda,
// `cuda_std` provides it.
#[cfg(not(rust_cuda))]
#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    // SAFETY: `trap` aborts the kernel, so it never returns.
    unsafe { core::arch::asm!("trap;", options(noreturn)) }
}

/// Defines a kernel's PTX entry point.
#[doc(hidden)]
#[macro_export]
#[allow_internal_unstable(asm_experimental_arch)]
macro_rules! __entry {
    ($name:ident, $instance:ty) => {
        $crate::__kernel_function!($name, $instance, |parameters| (&raw const parameters).cast());
    };
    // Both compilers copy a parameter to local memory if it is indexed, so this entry point takes the parameter's
    // address in inline PTX.
    ($name:ident, $instance:ty, constants) => {
        $crate::__kernel_function!($name, $instance, |_parameters| {
            let address: u64;
            ::core::arch::asm!(
                concat!("mov.u64 {0}, ", stringify!($name), "_param_0; cvta.param.u64 {0}, {0};"),
                out(reg64) address,
                options(pure, nomem, nostack),
            );
            address as *const u8
        });
    };
}

/// Defines the entry point's function in the form that rustc's back end requires.
#[cfg(not(rust_cuda))]
#[doc(hidden)]
#[macro_export]
macro_rules! __kernel_function {
    ($name:ident, $instance:ty, |$parameters:ident| $address:expr) => {
        #[doc(hidden)]
        #[unsafe(no_mangle)]
        #[allow(improper_ctypes_definitions, non_snake_case)]
        pub unsafe extern "ptx-kernel" fn $name(
            $parameters: $crate::__private::Words<{ <$instance as $crate::__private::Instance>::BYTES / 8 }>,
        ) {
            unsafe { <$instance as $crate::__private::Instance>::run($address) }
        }
    };
}

/// Defines the entry point's function in the form that rust-cuda requires. Without `nvvm_internal::kernel`, rust-cuda
/// silently emits no entry point.
#[cfg(rust_cuda)]
#[doc(hidden)]
#[macro_export]
macro_rules! __kernel_function {
    ($name:ident, $instance:ty, |$parameters:ident| $address:expr) => {
        #[doc(hidden)]
        #[unsafe(no_mangle)]
        #[nvvm_internal::kernel]
        #[allow(improper_ctypes_definitions, non_snake_case)]
        pub unsafe extern "C" fn $name(
            $parameters: $crate::__private::Words<{ <$instance as $crate::__private::Instance>::BYTES / 8 }>,
        ) {
            unsafe { <$instance as $crate::__private::Instance>::run($address) }
        }
    };
}
