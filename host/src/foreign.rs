//! Kernels that were written in CUDA C++.

use std::ffi::c_void;

use crate::backend::cuda::{CudaQueue, RawModule};
use crate::ptx::Ptx;
use crate::{Device, Error, Result};

/// A PTX module from another compiler, such as `nvcc --ptx`, loaded on a GPU. Dropping it may wait for the device.
///
/// Its kernels take cutex's textures and surfaces as `cudaTextureObject_t` and `cudaSurfaceObject_t`, which
/// [`Handle::cuda_object`](crate::Handle::cuda_object) returns. They take buffers as pointers, which
/// [`Buffer::address`](crate::Buffer::address) returns.
#[derive(Debug)]
pub struct ForeignModule {
    device: Device,
    raw: RawModule,
    /// Each entry's name, and the sizes of its parameters.
    entries: Vec<(String, Vec<usize>)>,
}

/// One kernel of a [`ForeignModule`].
#[derive(Clone, Copy, Debug)]
pub struct ForeignKernel<'a> {
    module: &'a ForeignModule,
    entry: &'a (String, Vec<usize>),
    function: usize,
    shared_bytes: usize,
}

/// An argument of a [`ForeignKernel`]: any [`bytemuck::NoUninit`] value.
pub trait ForeignArg {
    #[doc(hidden)]
    fn bytes(&self, _: Token) -> &[u8];
}

pub struct Token(());

impl<T: bytemuck::NoUninit> ForeignArg for T {
    fn bytes(&self, _: Token) -> &[u8] {
        bytemuck::bytes_of(self)
    }
}

const NAME: &str = "of foreign PTX";

fn cuda(device: &Device) -> Result<&CudaQueue> {
    CudaQueue::of(&*device.0.queue)
        .ok_or_else(|| Error::Module { module: NAME.into(), reason: "the CPU device cannot run PTX".into() })
}

impl ForeignModule {
    /// JIT-compiles and loads PTX. A module with global texture or surface references is rejected.
    ///
    /// # Safety
    ///
    /// The PTX comes from a compiler that you trust, because the driver's JIT compiler parses it inside this process.
    pub unsafe fn load(device: &Device, ptx: &str) -> Result<Self> {
        let parsed = Ptx::parse(ptx).map_err(|reason| Error::Module { module: NAME.into(), reason })?;
        let entries = parsed.functions.into_iter().filter(|function| function.is_entry);
        let entries = entries.map(|function| (function.name.to_owned(), function.parameters)).collect();
        Ok(Self { raw: cuda(device)?.context.compile(NAME, ptx)?, device: device.clone(), entries })
    }

    /// Looks up a kernel by its PTX entry name. Declare a C++ kernel `extern "C"` to prevent name mangling.
    pub fn kernel(&self, name: &str) -> Result<ForeignKernel<'_>> {
        let entry = self.entries.iter().find(|(entry, _)| entry == name).ok_or_else(|| {
            let names: Vec<_> = self.entries.iter().map(|(entry, _)| entry).collect();
            Error::Launch { kernel: name.to_owned(), reason: format!("the module has only {names:?}") }
        })?;
        let function = cuda(&self.device)?.context.find_function(&self.raw, name)?;
        Ok(ForeignKernel { module: self, entry, function, shared_bytes: 0 })
    }
}

impl ForeignKernel<'_> {
    /// Sets the dynamic shared memory of each block, in bytes.
    pub fn with_shared_memory(self, bytes: usize) -> Result<Self> {
        cuda(&self.module.device)?.context.allow_shared_memory(self.function, bytes)?;
        Ok(Self { shared_bytes: bytes, ..self })
    }

    /// Queues a launch of `grid` blocks of `block` threads. The number and the sizes of the arguments are checked.
    ///
    /// # Safety
    ///
    /// The arguments have the types that the kernel expects, and their objects and addresses refer to live storage on
    /// this device. The kernel stays within that storage, has no data race, and writes only to storage that could be
    /// borrowed mutably at this call.
    pub unsafe fn launch(
        &self,
        grid: [u32; 3],
        block: [u32; 3],
        arguments: &[&dyn ForeignArg],
    ) -> Result<()> {
        let (name, expected) = self.entry;
        let bytes = || arguments.iter().map(|argument| argument.bytes(Token(())));
        if !bytes().map(<[u8]>::len).eq(expected.iter().copied()) {
            let given: Vec<_> = bytes().map(<[u8]>::len).collect();
            let reason = format!("it takes arguments of {expected:?} bytes, and was given {given:?}");
            return Err(Error::Launch { kernel: name.clone(), reason });
        }
        let mut parameters: Vec<*mut c_void> =
            bytes().map(|bytes| bytes.as_ptr().cast_mut().cast()).collect();
        // SAFETY: the function was loaded on this device, and the caller guarantees the rest.
        unsafe {
            cuda(&self.module.device)?.launch_function(
                self.function,
                grid,
                block,
                self.shared_bytes,
                &mut parameters,
            )
        }
    }
}

impl Drop for ForeignModule {
    fn drop(&mut self) {
        if let Ok(cuda) = cuda(&self.device)
            && self.device.wait().is_ok()
        {
            // SAFETY: this device compiled the module, its kernels borrow `self`, and their launches have completed.
            unsafe { cuda.context.unload(&self.raw) }
        }
    }
}
