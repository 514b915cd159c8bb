//! Loads and stores, as wide as an element's size allows.

use core::arch::asm;
use core::mem::MaybeUninit;

use crate::Element;
use crate::repeat::repeat;
use crate::view::{Space, access_width as width};

/// Emits one access of `$width` bytes. `$make` is the macro that generates the instruction.
macro_rules! by_width {
    ($width:expr, $make:ident!($($before:tt)*)) => {
        match $width {
            1 => $make!($($before)*, ".u8", "{0}", 0),
            2 => $make!($($before)*, ".u16", "{0}", 0),
            4 => $make!($($before)*, ".b32", "{0}", 0),
            8 => $make!($($before)*, ".v2.b32", "{{{0}, {1}}}", 0 1),
            _ => $make!($($before)*, ".v4.b32", "{{{0}, {1}, {2}, {3}}}", 0 1 2 3),
        }
    };
}

/// # Safety
///
/// `address` points to a `T`, and is aligned to [`width`].
#[inline(always)]
pub(crate) unsafe fn load<T: Copy>(space: Space, address: u64) -> T {
    // SAFETY: as the caller promises.
    unsafe { load_after::<T, 0>(space, address) }
}

/// Loads `N` consecutive elements, starting at `address`.
///
/// # Safety
///
/// `address` points to `N` elements, and is aligned to [`width`].
#[inline(always)]
pub(crate) unsafe fn load_run<T: Element, const N: usize>(space: Space, address: u64) -> [T; N] {
    let mut run = [T::zeroed(); N];
    // libnvvm would hoist each `address + offset` out of a loop and keep it in a register, so rust-cuda
    // builds use immediate offsets. rustc does not hoist them, and ptxas schedules its explicit additions
    // better than immediate offsets.
    macro_rules! with_offsets {
        ($($index:literal)*) => {$(
            if const { cfg!(rust_cuda) && N > $index } {
                // SAFETY: as the caller promises.
                run[$index] = unsafe { load_after::<T, $index>(space, address) };
            }
        )*};
    }
    with_offsets!(0 1 2 3 4 5 6 7);
    repeat!(index in N => {
        if !cfg!(rust_cuda) || index >= 8 {
            // SAFETY: as the caller promises.
            run[index] = unsafe { load(space, address + (index * size_of::<T>()) as u64) };
        }
    });
    run
}

/// Loads the element that is `INDEX` elements after `address`. The offset is an immediate in the instruction.
///
/// # Safety
///
/// That element exists, and is aligned to [`width`].
#[inline(always)]
unsafe fn load_after<T: Copy, const INDEX: usize>(space: Space, address: u64) -> T {
    let mut value = MaybeUninit::<T>::uninit();
    repeat!(piece in size_of::<T>() / width::<T>() => {
        let at = address + (piece * width::<T>()) as u64;
        let mut words = [0u32; 4];
        macro_rules! ld {
            ($space:literal, $class:ident $at:expr, ($($option:ident)*), $ty:literal, $list:literal, $($i:literal)*) => {
                asm!(concat!("ld", $space, $ty, " ", $list, ", [{at}+{offset}];"), $(out(reg32) words[$i],)* at = in($class) $at, offset = const INDEX * size_of::<T>(), options($($option),*))
            };
        }
        // SAFETY: as the caller promises. With `nomem`, a load could be hoisted above its bounds check.
        unsafe {
            match space {
                Space::ReadOnly => {
                    by_width!(width::<T>(), ld!(".global.nc", reg64 at, (pure readonly nostack)))
                }
                Space::Global => by_width!(width::<T>(), ld!(".global", reg64 at, (readonly nostack))),
                Space::Shared => by_width!(width::<T>(), ld!(".shared", reg32 at as u32, (readonly nostack))),
            }
            put_words(value.as_mut_ptr(), piece, words);
        }
    });
    // SAFETY: every piece is written.
    unsafe { value.assume_init() }
}

/// # Safety
///
/// `address` points to a writable `T` and is aligned to [`width`], and `T` has no padding.
#[inline(always)]
pub(crate) unsafe fn store<T: Copy>(space: Space, address: u64, value: T) {
    repeat!(piece in size_of::<T>() / width::<T>() => {
        let at = address + (piece * width::<T>()) as u64;
        // SAFETY: the piece lies within the value.
        let words = unsafe { get_words(&value, piece) };
        macro_rules! st {
            ($space:literal, $class:ident $at:expr, $ty:literal, $list:literal, $($i:literal)*) => {
                asm!(concat!("st", $space, $ty, " [{at}], ", $list, ";"), $(in(reg32) words[$i],)* at = in($class) $at, options(nostack))
            };
        }
        // SAFETY: as the caller promises.
        unsafe {
            match space {
                Space::Shared => by_width!(width::<T>(), st!(".shared", reg32 at as u32)),
                _ => by_width!(width::<T>(), st!(".global", reg64 at)),
            }
        }
    });
}

#[inline(always)]
pub(crate) fn prefetch(address: u64) {
    // SAFETY: a prefetch is only a hint, which changes nothing and cannot fault.
    unsafe { asm!("prefetch.global.L1 [{}];", in(reg64) address, options(nomem, nostack)) };
}

/// Reads one [`width`]-byte piece of a value into 32-bit registers.
///
/// # Safety
///
/// The piece lies within the value, and has no padding.
#[inline(always)]
pub(super) unsafe fn get_words<T>(value: *const T, piece: usize) -> [u32; 4] {
    // SAFETY: as the caller promises.
    unsafe {
        let at = value.cast::<u8>().add(piece * width::<T>());
        let word = |i: usize| if 4 * i < width::<T>() { at.cast::<u32>().add(i).read_unaligned() } else { 0 };
        match width::<T>() {
            1 => [at.read().into(), 0, 0, 0],
            2 => [at.cast::<u16>().read_unaligned().into(), 0, 0, 0],
            _ => [word(0), word(1), word(2), word(3)],
        }
    }
}

/// Writes one piece of a value from registers.
///
/// # Safety
///
/// The piece lies within the value.
#[inline(always)]
pub(super) unsafe fn put_words<T>(value: *mut T, piece: usize, words: [u32; 4]) {
    // SAFETY: as the caller promises.
    unsafe {
        let at = value.cast::<u8>().add(piece * width::<T>());
        match width::<T>() {
            1 => at.write(words[0] as u8),
            2 => at.cast::<u16>().write_unaligned(words[0] as u16),
            bytes => {
                for (i, word) in words.into_iter().enumerate().take(bytes / 4) {
                    at.cast::<u32>().add(i).write_unaligned(word);
                }
            }
        }
    }
}
