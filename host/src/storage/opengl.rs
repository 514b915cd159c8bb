//! Textures that OpenGL owns.

use std::ffi::c_void;
use std::ops::Deref;

use super::foreign_array::cuda_queue;
use crate::{Array, D2, D3, Device, Error, Kind, Layered2d, Rank, RegionMut, Result, Storable, Surface};

/// The kinds that a [`GlTexture`] can have: [`D2`], [`D3`] and [`Layered2d`].
#[diagnostic::on_unimplemented(
    message = "an OpenGL texture of the kind `{Self}` cannot be mapped",
    note = "use `D2`, `D3` or `Layered2d`"
)]
pub trait GlKind: Kind {
    /// The texture's target: `GL_TEXTURE_2D`, `GL_TEXTURE_3D` or `GL_TEXTURE_2D_ARRAY`.
    const TARGET: u32;
}

impl GlKind for D2 {
    const TARGET: u32 = 0x0de1;
}

impl GlKind for D3 {
    const TARGET: u32 = 0x806f;
}

impl GlKind for Layered2d {
    const TARGET: u32 = 0x8c1a;
}

/// Level 0 of an OpenGL texture, which kernels can sample and write while it is [mapped](Self::map).
///
/// `T` is the texel as it is stored: `[u8; 4]` for `GL_RGBA8`, `GL_SRGB8_ALPHA8` and `GL_RGBA8UI`, `f32` for `GL_R32F`,
/// `[f16; 2]` for `GL_RG16F`, and so on. A `GlTexture` cannot leave the thread of its OpenGL context. Dropping it waits
/// for the device.
///
/// ```no_run
/// # use cutex::{D2, Device, GlTexture};
/// # let (device, name) = (Device::cuda(0)?, 1);
/// // SAFETY: the context is current, and OpenGL draws with the texture only between frames.
/// let mut shared = unsafe { GlTexture::<D2, [u8; 4]>::register(&device, name) }?;
/// let mut frame = shared.map()?;
/// let surface = frame.surface()?; // an argument for a kernel
/// frame.unmap()?; // OpenGL's next commands see what the kernel wrote
/// # Ok::<(), cutex::Error>(())
/// ```
#[doc(alias("cudaGraphicsGLRegisterImage", "cudaGraphicsResource_t"))]
#[derive(Debug)]
pub struct GlTexture<K: GlKind, T: Storable> {
    device: Device,
    /// The driver's `CUgraphicsResource`.
    resource: *mut c_void,
    /// The mapped array is stored here and not in the guard, so that the texture can be unmapped even if a guard is
    /// leaked.
    mapped: Option<Array<K, T>>,
}

impl<K: GlKind, T: Storable> GlTexture<K, T> {
    /// Registers the OpenGL texture `name` with CUDA. It is an error if its kind or format differs from `K` or `T`.
    ///
    /// # Safety
    ///
    /// The texture's OpenGL context is current on this thread now, and whenever this value is mapped, unmapped or
    /// dropped. Until this value is dropped, the texture is neither deleted nor given new storage. While the texture is
    /// mapped, neither OpenGL nor another `GlTexture` uses it.
    pub unsafe fn register(device: &Device, name: u32) -> Result<Self> {
        // SAFETY: as the caller promises.
        let resource = unsafe { cuda_queue(device)?.register_gl(name, K::TARGET) }.map_err(|error| {
            let reason = format!(
                "cannot share the OpenGL texture {name}: {error}. Its context must be current and on this GPU, and it \
                 must be a complete texture with the target {:#x}, in a format that is neither compressed nor signed normalized",
                K::TARGET
            );
            Error::Unsupported { reason }
        })?;
        let mut texture = Self { device: device.clone(), resource: resource.cast(), mapped: None };
        // The format can be queried only while the texture is mapped, so map it once to check it.
        texture.map()?.unmap()?;
        Ok(texture)
    }

    /// Maps the texture for CUDA until the guard is dropped. The device's later work waits for OpenGL's earlier work.
    #[doc(alias("cudaGraphicsMapResources", "cudaGraphicsSubResourceGetMappedArray"))]
    pub fn map(&mut self) -> Result<MappedGlTexture<'_, K, T>> {
        self.unmap()?;
        let (queue, resource) = (cuda_queue(&self.device)?, self.resource.cast());
        // SAFETY: the resource is registered, and the caller of `register` keeps its context current. The array stays
        // valid until it is unmapped, which is queued after all work that uses it.
        unsafe {
            let array = Array::from_owner(&self.device, queue.map_gl(resource)? as _, ());
            self.mapped = Some(array.inspect_err(|_| drop(queue.unmap_gl(resource)))?);
        }
        Ok(MappedGlTexture(self))
    }

    fn unmap(&mut self) -> Result<()> {
        if self.mapped.take().is_none() {
            return Ok(());
        }
        // SAFETY: as in `map`. Every handle borrowed the array, which is now gone.
        unsafe { cuda_queue(&self.device)?.unmap_gl(self.resource.cast()) }
    }
}

impl<K: GlKind, T: Storable> Drop for GlTexture<K, T> {
    fn drop(&mut self) {
        let _ = self.unmap();
        // If the wait fails, the context is lost, and there is no resource left to unregister.
        if let Ok(queue) = self.device.wait().and_then(|()| cuda_queue(&self.device)) {
            // SAFETY: the resource is registered, and its work is done.
            let _ = unsafe { queue.unregister_gl(self.resource.cast()) };
        }
    }
}

/// A guard for a [`GlTexture`] that is mapped for CUDA. It dereferences to `&Array`, and has its own methods for
/// writing.
///
/// Dropping the guard unmaps the texture. OpenGL's later commands wait for the queued work, but the host does not.
#[derive(Debug)]
pub struct MappedGlTexture<'a, K: GlKind, T: Storable>(&'a mut GlTexture<K, T>);

impl<K: GlKind, T: Storable> MappedGlTexture<'_, K, T> {
    /// A handle with which a kernel writes the texture.
    pub fn surface(&mut self) -> Result<Surface<'_, K, T>> {
        self.array_mut().surface()
    }

    /// A rectangular region to copy into.
    pub fn region_mut(
        &mut self,
        origin: <K::Rank as Rank>::Of<usize>,
        size: <K::Rank as Rank>::Of<usize>,
    ) -> Result<RegionMut<'_, K::Rank, T>> {
        self.array_mut().region_mut(origin, size)
    }

    /// Unmaps the texture as dropping the guard does, but returns any error.
    #[doc(alias = "cudaGraphicsUnmapResources")]
    pub fn unmap(self) -> Result<()> {
        self.0.unmap()
    }

    /// This is private, because a caller could swap the array out and keep it after the texture is unmapped.
    fn array_mut(&mut self) -> &mut Array<K, T> {
        self.0.mapped.as_mut().expect("a guard's texture is mapped")
    }
}

impl<K: GlKind, T: Storable> Deref for MappedGlTexture<'_, K, T> {
    type Target = Array<K, T>;

    fn deref(&self) -> &Array<K, T> {
        self.0.mapped.as_ref().expect("a guard's texture is mapped")
    }
}

impl<K: GlKind, T: Storable> Drop for MappedGlTexture<'_, K, T> {
    fn drop(&mut self) {
        let _ = self.0.unmap();
    }
}
