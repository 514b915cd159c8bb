//! Compiles PTX modules, once for each context, and looks up their kernels.

use std::ffi::{CStr, CString, c_void};
use std::ptr::null_mut;

use cust::sys::CUfunction_attribute::*;
use cust::sys::{self, CUjit_option};
use cutex_device::__private::{Kernel, Submission};

use super::call::call;
use super::module::RawModule;
use super::state::CudaContext;
use crate::sync::lock;
use crate::{Error, Module, Result};

impl CudaContext {
    #[inline]
    pub(super) fn function(&self, kernel: &'static Kernel) -> Result<usize> {
        if let Some(function) = self.modules.function(kernel) {
            return Ok(function);
        }
        self.load_module(kernel.module, Some(kernel))?;
        let reason = "it is missing from its module's list of kernels, which the linker builds".to_owned();
        self.modules.function(kernel).ok_or_else(|| Error::Launch { kernel: kernel.name.to_owned(), reason })
    }

    /// Validates a module, and compiles either the kernel `only` or all of its kernels.
    pub(super) fn load_module(&self, module: &'static Module, only: Option<&Kernel>) -> Result<()> {
        let mut modules = lock(&self.modules.loaded);
        let loaded = match modules.iter().position(|other| std::ptr::eq(other.module, module)) {
            Some(index) => &mut modules[index],
            None => modules.push_mut(self.modules.prepare(module)?),
        };
        let kernels: Vec<_> = (module.kernels())
            .filter(|kernel| self.modules.function(kernel).is_none())
            .filter(|kernel| only.is_none_or(|only| loaded.prepared.together(only.entry, kernel.entry)))
            .collect();
        if kernels.is_empty() {
            return Ok(());
        }
        let entries: Vec<_> = kernels.iter().map(|kernel| kernel.entry).collect();
        let raw =
            loaded.parts.push_mut(self.compile(module.name(), &loaded.prepared.with_entries(&entries))?);
        let find = |kernel: &&Kernel| self.find_function(raw, kernel.entry);
        // Kernels that share a global variable must come from the same `CUmodule`, so store none unless all are found.
        let functions = kernels.iter().map(find).collect::<Result<Vec<_>>>()?;
        kernels
            .iter()
            .zip(functions)
            .for_each(|(kernel, function)| self.modules.set_function(kernel, function));
        Ok(())
    }

    /// JIT-compiles PTX. On failure, the error includes the driver's log.
    pub fn compile(&self, name: &str, text: &str) -> Result<RawModule> {
        let refuse = |reason: String| Error::Module { module: name.to_owned(), reason };
        let text =
            CString::new(text.trim_end_matches('\0')).map_err(|_| refuse("its PTX has a NUL byte".into()))?;
        let _current = self.enter()?;
        let (mut module, mut log) = (null_mut(), [0u8; 4096]);
        let mut options =
            [CUjit_option::CU_JIT_ERROR_LOG_BUFFER, CUjit_option::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES];
        let mut values = [log.as_mut_ptr().cast::<c_void>(), (log.len() - 1) as _];
        // SAFETY: the text ends in NUL, and the log is as long as the options say.
        let result = unsafe {
            call!(cuModuleLoadDataEx(
                &mut module,
                text.as_ptr().cast(),
                2,
                options.as_mut_ptr(),
                values.as_mut_ptr()
            ))
        };
        let log = CStr::from_bytes_until_nul(&log).unwrap_or_default().to_string_lossy();
        result.map_err(|error| refuse(format!("{error}\n{log}").trim_end().to_owned()))?;
        Ok(RawModule(module as usize))
    }

    pub fn find_function(&self, module: &RawModule, entry: &str) -> Result<usize> {
        let _current = self.enter()?;
        let (mut function, name) = (null_mut(), CString::new(entry).unwrap_or_default());
        // SAFETY: the module is loaded, and the name ends in NUL.
        unsafe { call!(cuModuleGetFunction(&mut function, module.0 as _, name.as_ptr())) }?;
        Ok(function as usize)
    }

    /// Opts a kernel in to more dynamic shared memory than the default. Fails if that and its static shared memory
    /// together exceed the device's limit.
    pub(super) fn check_shared_memory(&self, submission: &Submission, function: usize) -> Result<()> {
        let fixed = self.function_attribute(function, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)?;
        let (wanted, limit) = (submission.shared_bytes, self.description.limits.shared_memory);
        if wanted + fixed > limit {
            let reason = format!(
                "it needs {wanted} bytes of shared memory, and {fixed} more for its collectives and panics; the device's \
                 limit is {limit}"
            );
            return Err(Error::Launch { kernel: submission.kernel.name.to_owned(), reason });
        }
        // Always request the maximum, so that one host thread cannot lower a limit that another has just raised.
        self.allow_shared_memory(function, limit - fixed)
    }

    /// Raises a function's limit on dynamic shared memory to at least `bytes`. The function belongs to this context.
    pub fn allow_shared_memory(&self, function: usize, bytes: usize) -> Result<()> {
        let attribute = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
        // Never lower the limit, because an earlier user of the function may need more.
        if bytes <= self.function_attribute(function, attribute)? {
            return Ok(());
        }
        let _current = self.enter()?;
        // SAFETY: the function is loaded.
        unsafe { call!(cuFuncSetAttribute(function as _, attribute, bytes.min(i32::MAX as usize) as i32)) }
    }

    fn function_attribute(&self, function: usize, attribute: sys::CUfunction_attribute) -> Result<usize> {
        let _current = self.enter()?;
        let mut value = 0;
        // SAFETY: the function is loaded.
        unsafe { call!(cuFuncGetAttribute(&mut value, attribute, function as _)) }?;
        Ok(value as usize)
    }

    /// # Safety
    ///
    /// This context compiled the module, none of its kernels is running, and neither it nor its functions are used
    /// again.
    pub unsafe fn unload(&self, module: &RawModule) {
        let _current = self.enter();
        // SAFETY: as the caller promises.
        unsafe { sys::cuModuleUnload(module.0 as _) };
    }
}
