//! The primitives of collectives: shuffles, votes and counting barriers.
//!
//! The optimizer may duplicate these instructions into divergent branches. The `.sync` forms allow that, but the
//! `.aligned` forms do not, so the tensor core instruction is preceded by a vote that checks for convergence.

use core::arch::{asm, global_asm};
use core::marker::PhantomData;

use super::memory::{get_words, load, put_words, store};
use super::thread::Slots;
use crate::collective::{LARGEST_VALUE, Shuffle, lanes};
use crate::plan::Cursor;
use crate::repeat::repeat;
use crate::view::{Space, access_width as width};
use crate::{Element, Half2, WARP_SIZE};

// One value for each of up to 32 warps. The array is allocated only in kernels that use it.
global_asm!(".shared .align 16 .b8 cutex_warp_values[{}];", const LARGEST_VALUE * WARP_SIZE as usize);

/// The member mask: one bit for each lane that exists in the thread's warp.
#[inline(always)]
fn members(cursor: &Cursor<'_>) -> u32 {
    u32::MAX >> (WARP_SIZE - lanes(cursor.number, cursor.plan.threads()))
}

/// Computes a new value for this thread, from its index in the block and its values in `a` and `b`.
#[inline(always)]
pub fn zip_with_index<A, B, T>(
    cursor: &Cursor<'_>,
    a: &Slots<A>,
    b: &Slots<B>,
    make: impl Fn(u32, &A, &B) -> T,
) -> Slots<T> {
    Slots(make(cursor.number, &a.0, &b.0))
}

/// `amount` maps the thread's index to its shuffle operand, which must be below 32.
#[inline(always)]
pub(crate) fn shuffle<T: Element>(
    cursor: &Cursor<'_>,
    values: &Slots<T>,
    mode: Shuffle,
    amount: impl Fn(u32) -> u32,
) -> Slots<T> {
    let (amount, members) = (amount(cursor.number), members(cursor));
    // A lane whose source lane is above `last` keeps its own value.
    let last = lanes(cursor.number, cursor.plan.threads()) - 1;
    macro_rules! shfl {
        ($mode:literal, $word:expr, $bound:expr) => {{
            let result: u32;
            asm!(
                concat!("shfl.sync.", $mode, ".b32 {}, {}, {}, {}, {};"),
                out(reg32) result, in(reg32) $word, in(reg32) amount, in(reg32) $bound, in(reg32) members,
                options(nostack),
            );
            result
        }};
    }
    let mut result = values.0;
    repeat!(piece in size_of::<T>() / width::<T>() => {
        // SAFETY: the piece lies within the value, and any bit pattern is a valid `T`. Every lane that has not exited
        // reaches this shuffle.
        unsafe {
            let mut words = get_words(&values.0, piece);
            repeat!(word in width::<T>().div_ceil(4) => {
                words[word] = match mode {
                    Shuffle::Index => shfl!("idx", words[word], last),
                    Shuffle::Up => shfl!("up", words[word], 0u32),
                    Shuffle::Down => shfl!("down", words[word], last),
                    Shuffle::Xor => shfl!("bfly", words[word], last),
                };
            });
            put_words(&mut result, piece, words);
        }
    });
    Slots(result)
}

#[inline(always)]
pub fn ballot<T>(cursor: &Cursor<'_>, values: &Slots<T>, vote: impl Fn(&T) -> bool) -> Slots<u32> {
    let votes: u32;
    // SAFETY: the vote accesses no memory, and every lane that has not exited reaches it.
    unsafe {
        asm!(
            "{{ .reg .pred %vote; setp.ne.u32 %vote, {1}, 0; vote.sync.ballot.b32 {0}, %vote, {2}; }}",
            out(reg32) votes, in(reg32) u32::from(vote(&values.0)), in(reg32) members(cursor),
            options(nostack),
        );
    }
    Slots(votes)
}

/// Prevents the optimizer from duplicating the surrounding code into branches on which a warp diverges.
///
/// rustc does not duplicate code in this way. rust-cuda does, unless the code contains a convergent intrinsic, and
/// `asm!` does not count as one.
#[inline(always)]
fn keep_convergent(#[allow(unused_variables, reason = "only rust-cuda needs it")] cursor: &Cursor<'_>) {
    #[cfg(rust_cuda)]
    {
        unsafe extern "C" {
            #[link_name = "llvm.nvvm.bar.warp.sync"]
            fn sync_warp(members: u32);
        }
        // SAFETY: the intrinsic only synchronizes the warp, and every lane that has not exited reaches it.
        unsafe { sync_warp(members(cursor)) };
    }
}

/// The block size must be a multiple of the warp size.
#[inline(always)]
pub fn multiply_matrices<const N: usize>(
    cursor: &Cursor<'_>,
    a: &Slots<[Half2; 2]>,
    b: &Slots<[Half2; N]>,
    sums: &mut Slots<[[[f32; 2]; 2]; N]>,
) {
    keep_convergent(cursor);
    let voters = ballot(cursor, a, |_| true).0;
    let active: u32;
    // SAFETY: the instruction only reads the warp's active mask.
    unsafe { asm!("activemask.b32 {};", out(reg32) active, options(nomem, nostack)) };
    // `mma` is undefined unless all 32 lanes execute it together. A lane that has exited has panicked, so the result is
    // never used. Lanes in two copies of the vote also synchronize there, but then continue separately, which the
    // active mask detects.
    if voters & active != u32::MAX {
        assert!(voters != u32::MAX, "the lanes of a warp have parted ways before a matrix product");
        return;
    }
    repeat!(n in N => {
        let [[p, q], [r, s]] = sums.0[n];
        let [mut p, mut q, mut r, mut s] = [p.to_bits(), q.to_bits(), r.to_bits(), s.to_bits()];
        // SAFETY: the instruction accesses only registers, and all 32 lanes execute it together.
        unsafe {
            asm!(
                "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {{{0}, {1}, {2}, {3}}}, {{{4}, {5}}}, {{{6}}}, {{{0}, {1}, {2}, {3}}};",
                inout(reg32) p, inout(reg32) q, inout(reg32) r, inout(reg32) s,
                in(reg32) a.0[0].to_bits(), in(reg32) a.0[1].to_bits(), in(reg32) b.0[n].to_bits(),
                options(nostack),
            );
        }
        sums.0[n] = [[f32::from_bits(p), f32::from_bits(q)], [f32::from_bits(r), f32::from_bits(s)]];
    });
}

/// A barrier that returns the number of threads that vote `true`.
#[inline(always)]
fn counting_barrier(cursor: &Cursor<'_>, vote: bool) -> u32 {
    // If a warp's lanes wait in different copies of this barrier, the code that ptxas 13.0 generates returns a wrong
    // count to some of them.
    keep_convergent(cursor);
    let count: u32;
    // SAFETY: the instruction only synchronizes. It uses barrier 1 and phases use barrier 0, because `barrier.red` and
    // `barrier.sync` must never be mixed on one barrier.
    unsafe {
        asm!(
            "{{ .reg .pred %vote; setp.ne.u32 %vote, {1}, 0; barrier.red.popc.u32 {0}, 1, %vote; }}",
            out(reg32) count, in(reg32) u32::from(vote),
            options(nostack),
        );
    }
    count
}

/// A barrier that panics if any thread of the block has panicked or returned. Without that thread's value, a loop on a
/// collective's result might never end.
#[inline(always)]
fn checked_barrier(cursor: &Cursor<'_>) {
    assert!(counting_barrier(cursor, true) == cursor.plan.threads());
}

#[inline(always)]
pub fn count(cursor: &Cursor<'_>, votes: &Slots<bool>) -> u32 {
    checked_barrier(cursor);
    counting_barrier(cursor, votes.0)
}

/// At most one value from each warp, which the whole block can read.
pub struct Exchange<T>(PhantomData<T>);

#[inline(always)]
fn address_of_warp<T>(warp: u32) -> u64 {
    const { assert!(size_of::<T>() <= LARGEST_VALUE, "a block combines values of at most 16 bytes") };
    let start: u32;
    // SAFETY: the instruction only takes the constant address of the array.
    unsafe { asm!("mov.u32 {}, cutex_warp_values;", out(reg32) start, options(pure, nomem, nostack)) };
    u64::from(start + warp % WARP_SIZE * size_of::<T>() as u32)
}

/// Publishes the chosen threads' values to the block. At most one thread per warp may be chosen.
#[inline(always)]
pub fn exchange<T: Element>(
    cursor: &Cursor<'_>,
    values: &Slots<T>,
    is_chosen: impl Fn(u32) -> bool,
) -> Exchange<T> {
    if is_chosen(cursor.number) {
        // SAFETY: the array has an aligned slot for each warp.
        unsafe { store(Space::Shared, address_of_warp::<T>(cursor.number / WARP_SIZE), values.0) };
    }
    checked_barrier(cursor);
    Exchange(PhantomData)
}

impl<T: Element> Exchange<T> {
    #[inline(always)]
    pub fn of_warp(&self, warp: u32) -> T {
        // SAFETY: the array has an aligned slot for each warp, and any bit pattern is a valid `T`.
        unsafe { load(Space::Shared, address_of_warp::<T>(warp)) }
    }

    /// Keeps the next exchange from overwriting values that another thread has yet to read.
    #[inline(always)]
    pub fn finish(self) {
        super::thread::barrier();
    }
}

impl<T: Copy> Slots<T> {
    /// Sets the value of every thread in one warp.
    #[inline(always)]
    pub fn set_warp(&mut self, cursor: &Cursor<'_>, warp: u32, value: T) {
        if cursor.number / WARP_SIZE == warp {
            self.0 = value;
        }
    }
}

#[inline(always)]
pub fn begin_uniform_read() {}

#[inline(always)]
pub fn end_uniform_read(cursor: &Cursor<'_>) {
    checked_barrier(cursor);
}
