//! Linear and pitched memory.

use std::marker::PhantomData;

use cutex_device::__private::{FromRaw, RawView, access_width};
use cutex_model::{SamplerState, Shape};

use super::memory::{Contents, Memory};
use super::objects::assert_uncompressed;
use super::raw_region::RawRegion;
use super::region::copies;
use crate::error::ensure_shape;
use crate::limits::{MAX_AXIS_LENGTH, XYZ, check_alignment, check_size};
use crate::{
    Atomic, Atomics, BlockOut, Coordinates, D1, D2, D3, Device, Element, FilterFor, LinearTexture, Out, Rank,
    Region, Result, Sampler, Scatter, Slice, Source, Storable, Texel, Texture,
};

/// Addressable memory on a device, with one, two or three axes of at most 2^31 - 1 elements.
///
/// With more than one axis the rows are padded (pitched), so that a 2D buffer of any width can back a texture. The
/// memory is freed after the queued work completes. On a GPU with memory pools, neither allocating nor dropping a
/// buffer waits for that work.
#[doc(alias("cudaMalloc", "cudaMallocPitch", "cudaMalloc3D"))]
#[derive(Debug)]
pub struct Buffer<D: Rank, T: Element> {
    memory: Memory,
    marker: PhantomData<(D, T)>,
}

/// Linear memory.
pub type Buffer1d<T> = Buffer<D1, T>;
/// Pitched memory for an image.
pub type Buffer2d<T> = Buffer<D2, T>;
/// Pitched memory for a volume.
pub type Buffer3d<T> = Buffer<D3, T>;

/// The width in bytes of the widest load or store that kernels use for a `T`. Elements must be aligned to it.
const fn access<T>() -> usize {
    const { assert!(size_of::<T>() > 0, "the elements of a buffer have at least one byte") };
    access_width::<T>()
}

/// Fails unless every row is aligned for accesses of this width.
fn check_access(memory: &Memory, axes: usize, width: usize) -> Result<()> {
    let (address, pitch) = memory.linear();
    check_alignment("the buffer's address", address, width)?;
    pitch[..axes - 1].iter().try_for_each(|&pitch| check_alignment("the buffer's pitch", pitch as u64, width))
}

/// Reinterprets elements of `stored` bytes as elements of `element` bytes, which are accessed `width` bytes at a time.
fn view_as(memory: &Memory, axes: usize, [stored, element]: [usize; 2], width: usize) -> Result<RawView> {
    check_access(memory, axes, width)?;
    let bytes = memory.size()[0] * stored;
    ensure_shape!(
        bytes.is_multiple_of(element),
        "a row has {bytes} bytes, which is no whole number of {element}-byte elements"
    );
    check_size("a buffer", XYZ, [bytes / element, 1, 1], [MAX_AXIS_LENGTH; 3])?;
    let mut view = memory.view();
    view.size[0] = (bytes / element) as u32;
    Ok(view)
}

impl<D: Rank, T: Element> Buffer<D, T> {
    /// Allocates a buffer of zeros.
    pub fn zeroed(device: &Device, size: D::Of<usize>) -> Result<Self> {
        Self::new(device, size, Contents::Zeros)
    }

    /// Allocates a buffer with unspecified elements, for work that writes all of them. This saves the time of zeroing.
    #[doc(alias("empty", "uninit", "cudaMallocAsync"))]
    pub fn for_overwrite(device: &Device, size: D::Of<usize>) -> Result<Self> {
        Self::new(device, size, Contents::Unspecified)
    }

    fn new(device: &Device, size: D::Of<usize>, contents: Contents) -> Result<Self> {
        debug_assert!(device.limits().pitch_alignment.is_multiple_of(access::<T>()));
        let memory = Memory::buffer(device, D::AXES, size_of::<T>(), D::pad(size, 1), contents)?;
        Ok(Self { memory, marker: PhantomData })
    }

    /// Allocates a buffer and uploads elements from the host, with x varying fastest.
    pub fn from_slice<'s>(
        device: &Device,
        size: D::Of<usize>,
        source: impl Into<Source<'s, T>>,
    ) -> Result<Self> {
        let source = source.into().checked::<D>(size)?;
        let mut buffer = Self::for_overwrite(device, size)?;
        buffer.upload(source)?;
        Ok(buffer)
    }

    /// Wraps `memory`, which must have the rank `D` and elements of `T`. Fails if it is misaligned for `T`.
    pub(super) fn over(memory: Memory) -> Result<Self> {
        check_access(&memory, D::AXES, access::<T>())?;
        Ok(Self { memory, marker: PhantomData })
    }

    copies!(D);

    /// Synchronizes the buffer's device, and transfers the buffer to another queue of the same hardware: see
    /// [`Device::new_queue`]. Nothing is copied. The errors include those of [`Device::synchronize`].
    pub fn move_to(&mut self, device: &Device) -> Result<()> {
        self.memory.move_to(device, Device::synchronize)
    }

    /// Like [`move_to`](Self::move_to), except that the other queue waits and the host does not. A kernel panic is then
    /// reported on the other queue, as after [`Device::wait_event`].
    pub fn move_to_async(&mut self, device: &Device) -> Result<()> {
        self.memory.move_to(device, |before| device.wait_event(&before.record_as(false)?))
    }

    /// The address of the first element on the device, for other libraries.
    pub fn address(&self) -> u64 {
        self.memory.address()
    }

    /// The strides in bytes between elements, rows and planes, for other libraries.
    pub fn pitch(&self) -> D::Of<usize> {
        let [row, plane] = self.memory.linear().1;
        D::trim([size_of::<T>(), row, plane])
    }

    /// A handle with which a kernel reads any element.
    pub fn slice(&self) -> Slice<'_, D, T> {
        // SAFETY: the handle has this buffer's type, and borrows it.
        unsafe { Slice::from_raw(self.memory.view()) }
    }

    /// A handle with which each thread writes its own element.
    pub fn out(&mut self) -> Out<'_, D, T> {
        // SAFETY: the handle has this buffer's type, and borrows it mutably.
        unsafe { Out::from_raw(self.memory.view()) }
    }

    /// A handle with which each block writes its own element.
    pub fn block_out(&mut self) -> BlockOut<'_, D, T> {
        // SAFETY: the handle has this buffer's type, and borrows it mutably.
        unsafe { BlockOut::from_raw(self.memory.view()) }
    }

    /// A handle with which a kernel writes any element, in `unsafe` code.
    pub fn scatter(&mut self) -> Scatter<'_, D, T> {
        // SAFETY: the handle has this buffer's type, and borrows it mutably.
        unsafe { Scatter::from_raw(self.memory.view()) }
    }

    /// A handle with which a kernel changes any element atomically.
    pub fn atomics(&mut self) -> Atomics<'_, D, T>
    where
        T: Atomic,
    {
        // SAFETY: the handle has this buffer's type, and borrows it mutably.
        unsafe { Atomics::from_raw(self.memory.view()) }
    }

    /// Like [`slice`](Self::slice), for the region at `origin`. The handle's indices are relative to `origin`.
    pub fn slice_at(&self, origin: D::Of<usize>, size: D::Of<usize>) -> Result<Slice<'_, D, T>> {
        // SAFETY: the view lies within this buffer, has its type, and the handle borrows it.
        Ok(unsafe { Slice::from_raw(self.view_at(origin, size)?) })
    }

    /// Like [`out`](Self::out), for the region at `origin`. The extent of the launch must equal `size`.
    pub fn out_at(&mut self, origin: D::Of<usize>, size: D::Of<usize>) -> Result<Out<'_, D, T>> {
        // SAFETY: the view lies within this buffer, has its type, and the handle borrows it mutably.
        Ok(unsafe { Out::from_raw(self.view_at(origin, size)?) })
    }

    fn view_at(&self, origin: D::Of<usize>, size: D::Of<usize>) -> Result<RawView> {
        let address = self.region(origin, size)?.place().linear().0;
        Ok(RawView { address, size: D::pad(size, 1).map(|length| length as u32), ..self.memory.view() })
    }

    /// Like [`slice`](Self::slice), with each row reinterpreted as elements of `U`, such as `[f32; 4]` for vector loads
    /// of `f32`.
    pub fn slice_as<U: Element>(&self) -> Result<Slice<'_, D, U>> {
        // SAFETY: the view covers the same bytes, every bit pattern is a valid `U`, and the handle borrows the buffer.
        Ok(unsafe { Slice::from_raw(self.view_as::<U>()?) })
    }

    /// Like [`out`](Self::out), with each row reinterpreted as elements of `U`, such as `[f32; 4]` for vector stores of
    /// `f32`.
    pub fn out_as<U: Element>(&mut self) -> Result<Out<'_, D, U>> {
        // SAFETY: the view covers the same bytes, every bit pattern is a valid `T`, and the handle borrows them
        // mutably.
        Ok(unsafe { Out::from_raw(self.view_as::<U>()?) })
    }

    /// Like [`scatter`](Self::scatter), with each row reinterpreted as elements of `U`, such as single channels of
    /// pixels.
    pub fn scatter_as<U: Element>(&mut self) -> Result<Scatter<'_, D, U>> {
        // SAFETY: the view covers the same bytes, every bit pattern is a valid `T`, and the handle borrows them
        // mutably.
        Ok(unsafe { Scatter::from_raw(self.view_as::<U>()?) })
    }

    fn view_as<U>(&self) -> Result<RawView> {
        view_as(&self.memory, D::AXES, [size_of::<T>(), size_of::<U>()], access::<U>())
    }

    fn check_texture(&self, what: &'static str, limit: [usize; 3]) -> Result<()> {
        check_size(what, XYZ, self.memory.size(), limit)?;
        check_alignment(
            "the address of a texture's memory",
            self.address(),
            self.device().limits().address_alignment,
        )
    }
}

impl<T: Storable> Buffer<D1, T> {
    /// A texture that is read by integer index. The hardware does not filter linear memory, so use an
    /// [`Array1d`](crate::Array1d) if you need a sampler.
    pub fn texture(&self) -> Result<LinearTexture<'_, T>> {
        self.texture_as()
    }

    /// [`texture`](Self::texture), with the texels read as [`Norm`](crate::Norm) or [`Srgb`](crate::Srgb).
    pub fn texture_as<V: Texel<Stored = T>>(&self) -> Result<LinearTexture<'_, V>> {
        const { assert_uncompressed::<V>() };
        self.check_texture("a texture over a 1D buffer", [self.device().limits().linear_texture, 1, 1])?;
        let raw = self.memory.texture(Shape::D1, V::FORMAT, SamplerState::POINT, false)?;
        // SAFETY: the texture object has this format, and the handle borrows the buffer that owns it.
        Ok(unsafe { LinearTexture::from_raw(raw) })
    }
}

impl<T: Storable> Buffer<D2, T> {
    /// A texture over the buffer's own memory, with no copy.
    #[doc(alias("cudaCreateTextureObject", "cudaResourceTypePitch2D"))]
    pub fn texture<F: FilterFor<T>, C: Coordinates>(
        &self,
        sampler: Sampler<F, C>,
    ) -> Result<Texture<'_, D2, T, C>> {
        self.texture_as(sampler)
    }

    /// [`texture`](Self::texture), with the texels read as [`Norm`](crate::Norm) or [`Srgb`](crate::Srgb).
    pub fn texture_as<V: Texel<Stored = T>, C: Coordinates>(
        &self,
        sampler: Sampler<impl FilterFor<V>, C>,
    ) -> Result<Texture<'_, D2, V, C>> {
        const { assert_uncompressed::<V>() };
        let (limits, pitch) = (self.device().limits(), self.pitch()[1]);
        let [width, height] = limits.pitched_texture;
        self.check_texture(
            "a texture over a 2D buffer",
            [width.min(limits.pitch / size_of::<T>()), height, 1],
        )?;
        check_alignment("the pitch of a texture's memory", pitch as u64, limits.pitch_alignment)?;
        check_size("the pitch of a texture's memory, in bytes,", XYZ, [pitch, 1, 1], [limits.pitch, 1, 1])?;
        let state = sampler.state(V::FORMAT, Shape::D2, None)?;
        let raw = self.memory.texture(Shape::D2, V::FORMAT, state, !V::FORMAT.channel.is_integer())?;
        // SAFETY: the texture objects have this type, and the handle borrows the buffer that owns them.
        Ok(unsafe { Texture::from_raw(raw) })
    }
}

impl Buffer<D1, u8> {
    /// Views the bytes as a contiguous region of `size` elements, each of `element` bytes.
    pub(super) fn as_dense_box(&self, size: [usize; 3], element: usize) -> RawRegion<'_> {
        assert_eq!(self.size(), size.iter().product::<usize>() * element);
        RawRegion::dense(&self.memory, size, element)
    }
}

impl<'a, D: Rank, T: Element> From<&'a Buffer<D, T>> for Region<'a, D, T> {
    fn from(buffer: &'a Buffer<D, T>) -> Self {
        Self::whole(&buffer.memory, 0)
    }
}
