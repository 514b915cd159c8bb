//! Surface reads and writes. Threads may race on a texel, so it is accessed with relaxed atomics of up to 4 bytes each.

use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicU8, AtomicU16, AtomicU32};

use super::check;
use super::texture::Descriptor;
use crate::handle::RawHandle;
use crate::rank::within;
use crate::view::Checked;
use crate::{Kind, Rank, Storable};

/// # Safety
///
/// `raw` is a live surface of this type.
#[inline(always)]
unsafe fn locate<K: Kind, T>(raw: &RawHandle, index: [u32; 3]) -> Option<*mut u8> {
    // SAFETY: as the caller promises.
    let level = &unsafe { Descriptor::of(raw, raw.object) }.first;
    let [x, y, z] = index.map(|i| i as usize);
    within::<K::Rank>(index, level.size).then(|| {
        (level.address as usize + x * size_of::<T>() + y * level.pitch[0] + z * level.pitch[1]) as *mut u8
    })
}

/// # Safety
///
/// `raw` is a live surface of this type.
#[inline(always)]
#[track_caller]
pub(crate) unsafe fn write<K: Kind, T: Storable>(raw: &RawHandle, index: [u32; 3], texel: T) {
    // SAFETY: as the caller promises.
    let Some(at) = (unsafe { locate::<K, T>(raw, index) }) else { return };
    // SAFETY: `locate` returned the address of an in-bounds texel.
    unsafe { check::write(Checked::Surface(K::Rank::AXES), at as u64, index, &texel) };
    for (i, piece) in bytemuck::bytes_of(&texel).chunks(4).enumerate() {
        // SAFETY: the texel is in bounds and aligned to its size, and every access to it uses atomics of
        // these same sizes.
        unsafe {
            match *piece {
                [a] => AtomicU8::from_ptr(at).store(a, Relaxed),
                [a, b] => AtomicU16::from_ptr(at.cast()).store(u16::from_ne_bytes([a, b]), Relaxed),
                _ => AtomicU32::from_ptr(at.add(4 * i).cast())
                    .store(bytemuck::pod_read_unaligned(piece), Relaxed),
            }
        }
    }
}

/// # Safety
///
/// `raw` is a live surface of this type.
#[inline(always)]
#[track_caller]
pub(crate) unsafe fn read<K: Kind, T: Storable>(raw: &RawHandle, index: [u32; 3]) -> T {
    let mut texel = T::zeroed();
    // SAFETY: as the caller promises.
    let Some(at) = (unsafe { locate::<K, T>(raw, index) }) else { return texel };
    check::read(Checked::Surface(K::Rank::AXES), at as u64, index);
    for (i, piece) in bytemuck::bytes_of_mut(&mut texel).chunks_mut(4).enumerate() {
        // SAFETY: as in `write`.
        unsafe {
            match piece.len() {
                1 => piece[0] = AtomicU8::from_ptr(at).load(Relaxed),
                2 => piece.copy_from_slice(&AtomicU16::from_ptr(at.cast()).load(Relaxed).to_ne_bytes()),
                _ => piece
                    .copy_from_slice(&AtomicU32::from_ptr(at.add(4 * i).cast()).load(Relaxed).to_ne_bytes()),
            }
        }
    }
    texel
}
