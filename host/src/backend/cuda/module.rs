//! The modules and kernels that a context has loaded.

use std::sync::{Mutex, PoisonError, RwLock};

use cust::sys;
use cutex_device::__private::Kernel;

use crate::sync::lock;
use crate::{Error, Module, Result, ptx};

/// A `CUmodule`.
#[derive(Debug)]
pub struct RawModule(pub(super) usize);

/// The modules of one context.
#[derive(Default)]
pub struct Modules {
    /// This lock is held during JIT compilation. The other locks are not, so other queues can keep launching.
    pub(super) loaded: Mutex<Vec<LoadedModule>>,
    /// The `CUfunction` of each kernel, indexed by `Kernel::slot`, or 0 if the kernel is not loaded.
    functions: RwLock<Vec<usize>>,
    /// The names of the kernels that can report each panic number, indexed by that number minus 1.
    panic_kernels: Mutex<Vec<String>>,
}

pub(super) struct LoadedModule {
    pub(super) module: &'static Module,
    /// JIT compilation takes a large fraction of a second per kernel, so kernels are compiled on demand, in several
    /// `CUmodule`s.
    pub(super) parts: Vec<RawModule>,
    pub(super) prepared: ptx::Prepared,
}

impl Modules {
    #[inline]
    pub(super) fn function(&self, kernel: &Kernel) -> Option<usize> {
        let functions = self.functions.read().unwrap_or_else(PoisonError::into_inner);
        functions.get(kernel.slot()).copied().filter(|&function| function != 0)
    }

    pub(super) fn set_function(&self, kernel: &Kernel, function: usize) {
        let mut functions = self.functions.write().unwrap_or_else(PoisonError::into_inner);
        let length = functions.len().max(kernel.slot() + 1);
        functions.resize(length, 0);
        functions[kernel.slot()] = function;
    }

    /// Checks a module's PTX against the host's kernel descriptors, and assigns its panic numbers.
    pub(super) fn prepare(&self, module: &'static Module) -> Result<LoadedModule> {
        let expected: Vec<_> = module.kernels().map(ptx::Expected::from).collect();
        let numbered = lock(&self.panic_kernels).len();
        let prepared = ptx::prepare(module.ptx(), &expected, numbered)
            .map_err(|reason| Error::Module { module: module.name().to_owned(), reason })?;
        lock(&self.panic_kernels).extend_from_slice(&prepared.panic_kernels);
        Ok(LoadedModule { module, parts: Vec::new(), prepared })
    }

    pub fn culprit(&self, number: u32) -> String {
        lock(&self.panic_kernels).get(number as usize - 1).cloned().unwrap_or_default()
    }

    /// # Safety
    ///
    /// The context is current. No kernel of the modules is running, and none will.
    pub unsafe fn unload(&mut self) {
        for raw in lock(&self.loaded).drain(..).flat_map(|loaded| loaded.parts) {
            // SAFETY: as the caller promises.
            unsafe { sys::cuModuleUnload(raw.0 as _) };
        }
    }
}
