//! The checks that run before each access to memory on which threads can race.
//!
//! A write between phases is always an error. Race detection runs only on the checking device.

use super::races::{Access, AccessKind};
use super::running::{self, is_between_phases, needs_checks};
use crate::atomic_operation::Operation;
use crate::view::{Checked, Space};

#[inline(always)]
#[track_caller]
pub(crate) fn read(memory: Checked, address: u64, index: [u32; 3]) {
    if needs_checks() {
        check(memory, address, index[0], index[1], index[2], AccessKind::Read);
    }
}

/// # Safety
///
/// `address` points to a `T`, and `T` has no padding.
#[inline(always)]
#[track_caller]
pub(crate) unsafe fn write<T>(memory: Checked, address: u64, index: [u32; 3], value: &T) {
    if needs_checks() {
        // Passing a copy means that the value is spilled to memory only on this cold path.
        // SAFETY: as the caller promises. The copy is only compared.
        unsafe { check_write(memory, address, index[0], index[1], index[2], core::ptr::read(value)) };
    }
}

#[inline(always)]
#[track_caller]
pub(crate) fn atomic(space: Space, address: u64, index: [u32; 3], operation: Operation) {
    if !needs_checks() {
        return;
    }
    let kind = match operation {
        Operation::Load => AccessKind::AtomicLoad,
        Operation::Swap => AccessKind::AtomicSwap,
        _ => AccessKind::AtomicUpdate,
    };
    if space == Space::Shared {
        check(Checked::Shared, address, index[0], 0, 0, kind);
    } else if kind == AccessKind::AtomicLoad {
        assert!(
            !is_between_phases(),
            "an atomic is loaded outside a phase, where the threads of a GPU may each get another value: load it in \
             `block.map`, and call `block.broadcast`"
        );
    } else {
        refuse_between_phases("an atomic operation changes a buffer");
    }
}

/// # Safety
///
/// `address` points to a `T`, and `T` has no padding.
#[cold]
#[inline(never)]
#[track_caller]
unsafe fn check_write<T>(memory: Checked, address: u64, x: u32, y: u32, z: u32, value: T) {
    // SAFETY: as the caller promises. The bytes are not read between phases. Within a phase this is reached only on the
    // checking device, which runs on one host thread.
    let bytes = |start: *const T| unsafe { core::slice::from_raw_parts(start.cast::<u8>(), size_of::<T>()) };
    let is_same = !is_between_phases() && bytes(address as _) == bytes(&value);
    check(memory, address, x, y, z, if is_same { AccessKind::Rewrite } else { AccessKind::Write });
}

#[cold]
#[inline(never)]
#[track_caller]
fn check(memory: Checked, address: u64, x: u32, y: u32, z: u32, kind: AccessKind) {
    match (memory, kind) {
        // On a GPU, a thread that has run ahead into the next phase could already be writing this element.
        (Checked::Shared, AccessKind::Read | AccessKind::AtomicLoad) => assert!(
            !is_between_phases(),
            "shared memory is read outside a phase: move this into `block.each`, or call `block.read`"
        ),
        (Checked::Shared, _) => refuse_between_phases("shared memory is written"),
        (_, AccessKind::Read) => {}
        (Checked::Scatter(_), _) => refuse_between_phases("a `Scatter` is written"),
        (Checked::Surface(_), _) => refuse_between_phases("a surface is written"),
    }
    let fault = running::with(|running| {
        let access = Access { thread: running.job.running.get(), is_whole_block: is_between_phases(), kind };
        running.races.as_ref()?.borrow_mut().record(memory, address, [x, y, z], access).err()
    });
    if let Some(message) = fault.flatten() {
        panic!("{message}");
    }
}

#[track_caller]
fn refuse_between_phases(what: &str) {
    assert!(
        !is_between_phases(),
        "{what} outside a phase, which a GPU would do once in every thread: move this into `block.once` or `block.each`"
    );
}
