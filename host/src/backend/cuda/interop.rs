//! The driver's calls for arrays that another library or OpenGL owns.

use std::ffi::c_uint;
use std::ptr::null_mut;

use cust::sys::{CUgraphicsResource, CUresult};
use cutex_model::{Format, Shape};

use super::call::{call, check};
use super::{CudaQueue, array};
use crate::Result;
use crate::backend::Level;

/// `CU_GRAPHICS_REGISTER_FLAGS_SURFACE_LDST`.
const WITH_SURFACES: c_uint = 4;

unsafe extern "C" {
    /// cust has no binding for this function. `forward.rs` defines it.
    fn cuGraphicsGLRegisterImage(
        resource: *mut CUgraphicsResource,
        texture: c_uint,
        target: c_uint,
        flags: c_uint,
    ) -> CUresult;
}

impl CudaQueue {
    /// Checks an array's shape and format. Returns the array's size, and whether it supports surfaces.
    ///
    /// # Safety
    ///
    /// The array is live in this context.
    pub unsafe fn describe_array(&self, handle: u64, shape: Shape, format: Format) -> Result<(Level, bool)> {
        let _current = self.context.enter()?;
        // SAFETY: as the caller promises.
        unsafe { array::describe(handle, shape, format) }
    }

    /// # Safety
    ///
    /// The mipmap is live in this context.
    pub unsafe fn mipmap_level(&self, mipmap: u64, index: usize) -> Result<u64> {
        let _current = self.context.enter()?;
        // SAFETY: as the caller promises.
        unsafe { array::level(mipmap, index) }
    }

    /// # Safety
    ///
    /// The texture outlives the resource.
    pub unsafe fn register_gl(&self, texture: u32, target: u32) -> Result<CUgraphicsResource> {
        let (_current, mut resource) = (self.context.enter()?, null_mut());
        // SAFETY: as the caller promises. The driver checks the name and the target.
        check("cuGraphicsGLRegisterImage", unsafe {
            cuGraphicsGLRegisterImage(&mut resource, texture, target, WITH_SURFACES)
        })?;
        Ok(resource)
    }

    /// Maps the resource, so that later work on this stream waits for OpenGL's work, and returns the array of level 0.
    ///
    /// # Safety
    ///
    /// This context registered the resource, and its OpenGL context is current.
    pub unsafe fn map_gl(&self, mut resource: CUgraphicsResource) -> Result<u64> {
        let (_current, mut mipmap) = (self.context.enter()?, null_mut());
        // SAFETY: as the caller promises. The array is taken from the mapped mipmap, because only then does it have all
        // the layers of the texture.
        unsafe {
            call!(cuGraphicsMapResources(1, &mut resource, self.stream))?;
            call!(cuGraphicsResourceGetMappedMipmappedArray(&mut mipmap, resource))
                .and_then(|()| array::level(mipmap as u64, 0))
                .inspect_err(|_| drop(self.unmap_gl(resource)))
        }
    }

    /// Unmaps the resource, so that OpenGL's later work waits for the work on this stream.
    ///
    /// # Safety
    ///
    /// The conditions of [`map_gl`](Self::map_gl) hold, and no further work is queued on the array that it returned.
    pub unsafe fn unmap_gl(&self, mut resource: CUgraphicsResource) -> Result<()> {
        let _current = self.context.enter()?;
        // SAFETY: as the caller promises.
        unsafe { call!(cuGraphicsUnmapResources(1, &mut resource, self.stream)) }
    }

    /// # Safety
    ///
    /// This context registered the resource, and no pending or future work uses it.
    pub unsafe fn unregister_gl(&self, resource: CUgraphicsResource) -> Result<()> {
        let _current = self.context.enter()?;
        // SAFETY: as the caller promises.
        unsafe { call!(cuGraphicsUnregisterResource(resource)) }
    }
}
