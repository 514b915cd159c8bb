//! The kernel metadata that the host library needs, and the path by which a launch is submitted to it.

use core::sync::atomic::{AtomicU64, AtomicUsize, Ordering};

use crate::arg::{ArgError, ArgValidator};
use crate::cpu::running;
use crate::cpu::scope::Job;
use crate::cpu::thread::Dispatch;
use crate::plan::{Cons, Instance, Nil, Parameters, Plan};
use crate::{KernelArg, Rank};

/// The kernels of one crate, as one PTX module. [`module!`](crate::module) declares it.
///
/// A device loads each kernel when it is first launched, or earlier through `Device::load`.
pub struct Module {
    name: &'static str,
    ptx: &'static str,
}

impl Module {
    /// # Safety
    ///
    /// `ptx` is empty, or was compiled from the kernels that name this module.
    #[doc(hidden)]
    pub const unsafe fn new(name: &'static str, ptx: &'static str) -> Self {
        Self { name, ptx }
    }

    /// The name of the package.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The PTX. A build without the `cuda` feature may leave it empty.
    pub fn ptx(&self) -> &'static str {
        self.ptx
    }

    #[doc(hidden)]
    pub fn kernels(&'static self) -> impl Iterator<Item = &'static Kernel> {
        inventory::iter::<Registered>()
            .map(|entry| entry.0)
            .filter(move |kernel| core::ptr::eq(kernel.module, self))
    }
}

impl core::fmt::Debug for Module {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_struct("Module").field("name", &self.name).finish_non_exhaustive()
    }
}

/// The host's description of one entry point of a module.
#[allow(missing_docs)]
pub struct Kernel {
    pub module: &'static Module,
    /// The kernel's name in the Rust source.
    pub name: &'static str,
    /// The entry point's name in the PTX.
    pub entry: &'static str,
    pub arguments: &'static [&'static str],
    pub plan: Plan,
    pub parameter_bytes: usize,
    /// Runs some of the blocks on the CPU.
    run: unsafe fn(&Job<'_>),
    slot: AtomicUsize,
}

impl Kernel {
    #[allow(missing_docs)]
    pub const fn new<I: Instance>(
        module: &'static Module,
        [name, entry]: [&'static str; 2],
        arguments: &'static [&'static str],
    ) -> Self {
        assert!(I::BYTES <= 4096, "a kernel's arguments take at most 4 KB: put the rest in a buffer");
        Self {
            module,
            name,
            entry,
            arguments,
            plan: I::PLAN,
            parameter_bytes: I::BYTES,
            run: I::dispatch,
            slot: AtomicUsize::new(0),
        }
    }

    /// A small index that is unique to this kernel within the process, so that a device can look it up without hashing.
    #[inline]
    pub fn slot(&self) -> usize {
        static NEXT: AtomicUsize = AtomicUsize::new(1);
        if self.slot.load(Ordering::Relaxed) == 0 {
            let fresh = NEXT.fetch_add(1, Ordering::Relaxed);
            // If another thread assigned an index first, that index is kept.
            let _ = self.slot.compare_exchange(0, fresh, Ordering::Relaxed, Ordering::Relaxed);
        }
        self.slot.load(Ordering::Relaxed)
    }
}

/// Runs a range of a launch's blocks. With `checks_races`, the range must cover the whole launch.
///
/// # Safety
///
/// The job's parameters have the kernel's types and have been validated, and no other job of the launch
/// runs any of the same blocks.
pub unsafe fn run_job(kernel: &Kernel, job: &Job<'_>, checks_races: bool) {
    // SAFETY: as the caller promises.
    running::enter(&kernel.plan, job, checks_races, || unsafe { (kernel.run)(job) });
}

/// A kernel's entry in the registry of all linked kernels.
pub struct Registered(pub &'static Kernel);
inventory::collect!(Registered);

/// A launch that is ready to be submitted to a device.
#[allow(missing_docs)]
pub struct Submission {
    pub kernel: &'static Kernel,
    pub extent: [usize; 3],
    /// The first argument that failed its check, and why.
    pub refused: Option<(usize, ArgError)>,
    pub parameters: *const u8,
    pub launch: u64,
    /// The shared memory per block, in bytes.
    pub shared_bytes: usize,
}

/// Seals [`Launcher`], which another of cutex's crates implements.
pub trait Queue {}

#[diagnostic::do_not_recommend]
impl<Q: Queue> Queue for &Q {}

/// Where kernels are launched: a `cutex::Device`, or a reference to one. Only cutex implements it.
#[diagnostic::on_unimplemented(
    message = "kernels are launched on a `cutex::Device`, not on `{Self}`",
    note = "a launch reads `kernel(&device, extent, arguments..)`"
)]
pub trait Launcher: Queue {
    /// What a failed launch returns.
    type Error;

    #[doc(hidden)]
    fn owner(&self) -> u32;

    /// # Safety
    ///
    /// The parameters have the kernel's types, and were validated against this launcher's `owner` and the extent.
    #[doc(hidden)]
    unsafe fn submit(&self, submission: &Submission) -> Result<(), Self::Error>;
}

#[diagnostic::do_not_recommend]
impl<L: Launcher> Launcher for &L {
    type Error = L::Error;

    #[inline]
    fn owner(&self) -> u32 {
        L::owner(self)
    }

    #[inline]
    unsafe fn submit(&self, submission: &Submission) -> Result<(), L::Error> {
        // SAFETY: the caller's promise holds for the same launcher.
        unsafe { L::submit(self, submission) }
    }
}

pub trait Arguments: Copy {
    /// Validates the arguments, which are numbered from `index`, and returns the first that has a problem.
    fn check(&mut self, check: &mut ArgValidator, index: usize) -> Option<(usize, ArgError)>;
}

impl Arguments for Nil {
    #[inline]
    fn check(&mut self, _: &mut ArgValidator, _: usize) -> Option<(usize, ArgError)> {
        None
    }
}

impl<A: KernelArg, Rest: Arguments> Arguments for Cons<A, Rest> {
    #[inline]
    fn check(&mut self, check: &mut ArgValidator, index: usize) -> Option<(usize, ArgError)> {
        self.0.visit(check);
        match check.problem {
            Some(problem) => Some((index, problem)),
            None => self.1.check(check, index + 1),
        }
    }
}

/// A placeholder for a value of any type, in code that is type-checked but never run.
pub fn placeholder<T>() -> T {
    unreachable!()
}

/// Converts an extent to `u32`, saturating. This is a separate non-generic function so that it is not
/// compiled again for each kernel.
#[inline]
fn narrowed(extent: [usize; 3]) -> [u32; 3] {
    extent.map(|length| u32::try_from(length).unwrap_or(u32::MAX))
}

/// Validates the arguments and submits the launch to the device.
///
/// # Safety
///
/// `kernel` takes arguments of the type `A` and has the rank `D`.
#[inline]
pub unsafe fn launch<D: Rank, L: Launcher, A: Arguments>(
    device: &L,
    kernel: &'static Kernel,
    extent: D::Of<usize>,
    mut arguments: A,
) -> Result<(), L::Error> {
    static LAUNCHES: AtomicU64 = AtomicU64::new(1);
    let launch = LAUNCHES.fetch_add(1, Ordering::Relaxed);
    let extent = D::pad(extent, 1);
    // The device rejects an extent that does not fit in `u32`.
    let narrow = narrowed(extent);
    let (owner, plan) = (device.owner(), &kernel.plan);
    let mut check =
        ArgValidator { owner, extent: narrow, launch, plan, shared_bytes: plan.shared_bytes, problem: None };
    let refused = arguments.check(&mut check, 0);
    let parameters = Parameters { extent: narrow, arguments };
    // SAFETY: the caller guarantees the types, and the arguments were validated above.
    let outcome = unsafe {
        device.submit(&Submission {
            kernel,
            extent,
            refused,
            parameters: (&raw const parameters).cast(),
            launch,
            shared_bytes: check.shared_bytes,
        })
    };
    if !crate::owner::is_gpu(device.owner()) {
        crate::claims::release_outputs(launch);
    }
    outcome
}
