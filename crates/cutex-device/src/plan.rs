//! How a kernel is mapped to threads, and how its arguments are laid out.

use crate::Rank;
use crate::arch::scope::Scope;
use crate::sealed::Sealed;
use crate::signature::digest;

/// The first parameter of a kernel: a [`Thread`](crate::Thread), a [`Tile`](crate::Tile) or a
/// [`Block`](crate::Block).
#[diagnostic::on_unimplemented(
    message = "a kernel's first parameter says where it runs, and `{Self}` does not",
    note = "start with `at: Thread1d`, `at: Thread2d` or `at: Thread3d`, or with a `Tile` or a `Block`"
)]
pub trait Role: Sealed {
    /// The rank of the launch.
    type Rank: Rank;
    /// The type in which the host passes the extent of the launch.
    type Extent;

    #[doc(hidden)]
    const KIND: KernelKind;
}

/// Constructs a kernel's first parameter. The lifetime prevents it from escaping the call.
#[diagnostic::on_unimplemented(
    message = "a kernel's first parameter says where it runs, and `{Self}` does not"
)]
pub trait Enter<'a> {
    /// # Safety
    ///
    /// The cursor's plan has the same [`KernelKind`] and rank as this type.
    unsafe fn enter(cursor: &'a Cursor<'a>) -> Self;
}

/// The kind of a kernel's first parameter, which determines what one call of its body works on.
#[derive(Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum KernelKind {
    Thread,
    Tile,
    Block,
}

/// The launch configuration of a kernel that is fixed at compile time.
#[derive(Clone, Copy)]
pub struct Plan {
    pub(crate) kind: KernelKind,
    pub(crate) block: [u32; 3],
    pub(crate) tile: [u32; 3],
    quads: bool,
    /// The rank of the launch.
    pub axes: usize,
    /// The static shared memory per block, in bytes.
    pub shared_bytes: usize,
    /// The minimum number of blocks that must fit on a multiprocessor, or 0 for no requirement.
    pub min_blocks: u32,
    /// A hash of the plan, and of the names and types of the arguments.
    pub signature: u64,
}

/// The ABI version. Increment it whenever the layout of handles or parameters changes, so that older PTX is rejected.
const ABI: u64 = 2;

impl Plan {
    /// An all-zero `block` or `tile` selects the default.
    pub const fn new(
        kind: KernelKind,
        axes: usize,
        [block, tile]: [[u32; 3]; 2],
        quads: bool,
        shared_bytes: usize,
        min_blocks: u32,
        arguments: &[u64],
    ) -> Self {
        let block = if block[0] == 0 { [[256, 1, 1], [32, 8, 1], [32, 4, 2]][axes - 1] } else { block };
        let tile = if tile[0] == 0 { [1; 3] } else { tile };
        assert!(volume(block) <= 1024, "a block has at most 1024 threads");
        assert!(volume(tile) <= 1024, "a tile has at most 1024 elements");
        assert!(
            volume(tile) == 1 || !matches!(kind, KernelKind::Thread),
            "with `tile`, the first parameter is a `Tile` or a `Block`"
        );
        assert!(
            shared_bytes == 0 || matches!(kind, KernelKind::Block),
            "with shared memory, the first parameter is a `Block`"
        );
        assert!(
            !quads || (block[0].is_multiple_of(2) && block[1].is_multiple_of(2)),
            "`quads` needs a block that is even along x and y"
        );
        let shape = [ABI, kind as u64, axes as u64, quads as u64, shared_bytes as u64];
        let signature =
            digest(&[digest(&shape), digest(&widen(block)), digest(&widen(tile)), digest(arguments)]);
        Self { kind, block, tile, quads, axes, shared_bytes, min_blocks, signature }
    }

    /// The number of threads in a block.
    #[inline(always)]
    pub const fn threads(&self) -> u32 {
        self.block[0] * self.block[1] * self.block[2]
    }

    /// Whether the kernel's first parameter is a `Block`.
    pub const fn has_phases(&self) -> bool {
        matches!(self.kind, KernelKind::Block)
    }

    /// The elements that a block covers along each axis.
    #[inline(always)]
    pub const fn span(&self) -> [u32; 3] {
        [self.block[0] * self.tile[0], self.block[1] * self.tile[1], self.block[2] * self.tile[2]]
    }

    /// Converts a linear thread index to the thread's x, y and z within its block.
    #[inline(always)]
    pub(crate) fn local(&self, number: u32) -> [u32; 3] {
        let [width, height, _] = self.block;
        let (z, in_plane) = (number / (width * height), number % (width * height));
        if self.quads {
            let quad = in_plane / 4;
            [quad % (width / 2) * 2 + (in_plane & 1), quad / (width / 2) * 2 + (in_plane >> 1 & 1), z]
        } else {
            [in_plane % width, in_plane / width, z]
        }
    }
}

const fn volume([x, y, z]: [u32; 3]) -> u32 {
    x.saturating_mul(y).saturating_mul(z)
}

const fn widen([x, y, z]: [u32; 3]) -> [u64; 3] {
    [x as u64, y as u64, z as u64]
}

/// Pads the value of a `block` or `tile` option to three axes.
pub const fn per_axis<D: Rank>(values: D::Of<u32>) -> [u32; 3] {
    let mut padded = [1; 3];
    // SAFETY: `D::Of<u32>` is one, two or three `u32`s. (A trait's method cannot be called in a constant.)
    unsafe { padded.as_mut_ptr().cast::<D::Of<u32>>().write(values) };
    assert!(volume(padded) > 0, "a block or a tile has at least one element along each axis");
    padded
}

/// One instantiation of a kernel, for one choice of generic arguments.
pub trait Instance {
    /// The kernel's launch configuration.
    const PLAN: Plan;
    /// The size of the kernel's `Parameters`, in bytes.
    const BYTES: usize;

    /// Runs some blocks of a launch.
    ///
    /// # Safety
    ///
    /// The requirements of `run_blocks` apply.
    #[cfg(not(target_arch = "nvptx64"))]
    unsafe fn run(job: &crate::cpu::scope::Job<'_>);

    /// Runs one thread of a launch.
    ///
    /// # Safety
    ///
    /// The requirements of `run_thread` apply.
    #[cfg(target_arch = "nvptx64")]
    unsafe fn run(parameters: *const u8);
}

/// The position in the launch of one call of a kernel's body.
#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    pub(crate) plan: Plan,
    pub(crate) extent: [u32; 3],
    /// The block's index in the grid.
    pub(crate) block: [u32; 3],
    /// The thread's linear index in its block. `local` is its x, y and z there.
    pub(crate) number: u32,
    pub(crate) local: [u32; 3],
    pub(crate) scope: Scope<'a>,
}

impl Cursor<'_> {
    /// The position of the block's first element.
    #[inline(always)]
    pub(crate) fn origin(&self) -> [u32; 3] {
        let span = self.plan.span();
        [self.block[0] * span[0], self.block[1] * span[1], self.block[2] * span[2]]
    }

    /// The position of an element of the thread's tile.
    #[inline(always)]
    pub(crate) fn position(&self, offset: [u32; 3]) -> [u32; 3] {
        let origin = self.origin();
        let along = |axis: usize| {
            (origin[axis] + self.local[axis]).wrapping_add(offset[axis].wrapping_mul(self.plan.block[axis]))
        };
        [along(0), along(1), along(2)]
    }
}

/// The one parameter of a PTX entry.
#[repr(C, align(16))]
pub struct Parameters<A> {
    pub(crate) extent: [u32; 3],
    pub(crate) arguments: A,
}

/// An opaque stand-in for `Parameters` in an entry point's declaration. The real argument types may be ones that only
/// generic code can name.
#[derive(Clone, Copy)]
#[repr(C, align(16))]
pub struct Words<const COUNT: usize>([core::mem::MaybeUninit<u64>; COUNT]);

/// A heterogeneous list of arguments: the first one, and the rest.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Cons<A, Rest>(pub A, pub Rest);

/// The end of the arguments.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Nil;
