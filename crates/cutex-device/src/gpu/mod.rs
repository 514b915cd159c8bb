//! The leaf operations on the GPU, as PTX instructions. `cpu` has the same items.
//!
//! Everything here is `asm!`, which rustc's back end and rust-cuda's both take. LLVM's texture intrinsics do not
//! work on handles.

pub mod atomic;
pub mod check;
pub mod collective;
pub mod half2;
pub mod math;
pub mod memory;
pub mod print;
pub mod surface;
pub mod texture;
pub mod thread;

/// The launch has checked every handle.
#[inline(always)]
pub fn assert_reachable(_owner: u32) {}

#[inline(always)]
pub fn out_of_range(_axes: usize, _index: [u32; 3], _size: [u32; 3]) -> ! {
    panic!()
}

// Panics compile to `trap` without calling this, but a library needs a handler. With rust-cuda it is cuda_std's.
#[cfg(not(rust_cuda))]
#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    // SAFETY: it ends the kernel.
    unsafe { core::arch::asm!("trap;", options(noreturn)) }
}

/// A PTX entry.
#[doc(hidden)]
#[macro_export]
#[allow_internal_unstable(asm_experimental_arch)]
macro_rules! __entry {
    ($name:ident, $instance:ty) => {
        $crate::__kernel_function!($name, $instance, |parameters| (&raw const parameters).cast());
    };
    // Both compilers copy a parameter to local memory if it is indexed, so this entry takes the address in PTX.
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

/// The function of an entry, as rustc's back end wants it.
#[cfg(not(rust_cuda))]
#[doc(hidden)]
#[macro_export]
macro_rules! __kernel_function {
    ($name:ident, $instance:ty, |$parameters:ident| $address:expr) => {
        #[unsafe(no_mangle)]
        #[allow(improper_ctypes_definitions, non_snake_case)]
        pub unsafe extern "ptx-kernel" fn $name(
            $parameters: $crate::__private::Words<{ <$instance as $crate::__private::Instance>::BYTES / 8 }>,
        ) {
            unsafe { <$instance as $crate::__private::Instance>::run($address) }
        }
    };
}

/// The function of an entry, as rust-cuda wants it. Without the attribute it silently emits none.
#[cfg(rust_cuda)]
#[doc(hidden)]
#[macro_export]
macro_rules! __kernel_function {
    ($name:ident, $instance:ty, |$parameters:ident| $address:expr) => {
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
