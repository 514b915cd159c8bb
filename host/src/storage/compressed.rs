//! Arrays and mipmaps of block-compressed texels.

use std::marker::PhantomData;

use cutex_model::{Compression, Format, Shape};

use super::decode::decode_level;
use super::memory::{Contents, Memory, allocate};
use super::mipmap::{check_level, check_levels};
use crate::backend::Location;
use crate::error::ensure_shape;
use crate::{
    Compressed, CoordinatesFor, Cube, D2, Device, FilterFor, Kind, Layered2d, LayeredCube, MipmapTexture,
    Normalized, Rank, Result, Sampler, Texture,
};

/// The kinds that can be compressed: [`D2`], [`Layered2d`], [`Cube`] and [`LayeredCube`].
#[diagnostic::on_unimplemented(
    message = "a `{Self}` array cannot be block-compressed",
    note = "blocks cover 4 x 4 texels of an image: use `D2`, `Layered2d`, `Cube` or `LayeredCube`"
)]
pub trait CompressedKind: Kind {}
impl CompressedKind for D2 {}
impl CompressedKind for Layered2d {}
impl CompressedKind for Cube {}
impl CompressedKind for LayeredCube {}

/// An [`Array`](crate::Array) of [`Compressed`] texels, which kernels sample but do not write.
///
/// The size is in texels, and need not be a multiple of 4. The blocks are laid out as for one image in a DDS or KTX2
/// file: row by row, including the partial blocks at the edges. Layers and faces are consecutive. The CPU device stores
/// the decoded texels, which take 4 to 8 times as much memory.
///
/// ```
/// use cutex::{Bc1, CompressedArray, D2, Device, Sampler};
///
/// // One block, whose two endpoints are red.
/// let image = CompressedArray::<D2, Bc1>::from_blocks(&Device::cpu(), [4, 4], &[0, 0xf8, 0, 0xf8, 0, 0, 0, 0])?;
/// assert_eq!(image.texture(Sampler::linear())?.sample([1.0, 2.0]), [1.0, 0.0, 0.0, 1.0]);
/// # Ok::<(), cutex::Error>(())
/// ```
///
/// Plain storage cannot be read as a compressed format:
///
/// ```compile_fail,E0080
/// # use cutex::{Array2d, Bc1, Device, Sampler};
/// Array2d::<[u32; 2]>::zeroed(&Device::cpu(), [1, 1])?.texture_as::<Bc1, _>(Sampler::linear())?;
/// # Ok::<(), cutex::Error>(())
/// ```
#[doc(alias("BCn", "DXT", "cudaChannelFormatKindUnsignedBlockCompressed1"))]
#[derive(Debug)]
pub struct CompressedArray<K: CompressedKind, T: Compressed> {
    blocks: Blocks,
    marker: PhantomData<(K, T)>,
}

impl<K: CompressedKind, T: Compressed> CompressedArray<K, T> {
    /// Allocates an array and uploads compressed blocks from the host. This waits for the device.
    pub fn from_blocks(device: &Device, size: <K::Rank as Rank>::Of<usize>, blocks: &[u8]) -> Result<Self> {
        let blocks = Blocks::new(device, K::SHAPE, encoding::<T>(), K::Rank::pad(size, 1), &[blocks], false)?;
        Ok(Self { blocks, marker: PhantomData })
    }

    /// The device that the array is on.
    pub fn device(&self) -> &Device {
        &self.blocks.memory.device
    }

    /// The size in texels, x first.
    pub fn size(&self) -> <K::Rank as Rank>::Of<usize> {
        K::Rank::trim(self.blocks.memory.size())
    }

    /// Replaces all blocks with `blocks` from the host. This waits for the device.
    pub fn upload(&mut self, blocks: &[u8]) -> Result<()> {
        self.blocks.upload(0, blocks)
    }

    /// A handle with which a kernel samples the array.
    pub fn texture<F: FilterFor<T>, C: CoordinatesFor<K>>(
        &self,
        sampler: Sampler<F, C>,
    ) -> Result<Texture<'_, K, T, C>> {
        // SAFETY: the array was made for this kind and format.
        unsafe { self.blocks.memory.array_texture(sampler) }
    }
}

/// A [`Mipmap`](crate::Mipmap) of [`Compressed`] texels. Each level is laid out as a [`CompressedArray`] is.
#[derive(Debug)]
pub struct CompressedMipmap<K: CompressedKind, T: Compressed> {
    blocks: Blocks,
    marker: PhantomData<(K, T)>,
}

impl<K: CompressedKind, T: Compressed> CompressedMipmap<K, T> {
    /// Allocates a mipmap and uploads the compressed blocks of each level, largest first. This waits for the device.
    pub fn from_levels(
        device: &Device,
        size: <K::Rank as Rank>::Of<usize>,
        levels: &[impl AsRef<[u8]>],
    ) -> Result<Self> {
        let (size, levels) = (K::Rank::pad(size, 1), levels.iter().map(AsRef::as_ref).collect::<Vec<_>>());
        check_levels::<K>(size, levels.len())?;
        Ok(Self {
            blocks: Blocks::new(device, K::SHAPE, encoding::<T>(), size, &levels, true)?,
            marker: PhantomData,
        })
    }

    /// The device that the mipmap is on.
    pub fn device(&self) -> &Device {
        &self.blocks.memory.device
    }

    /// The size of level 0, in texels.
    pub fn size(&self) -> <K::Rank as Rank>::Of<usize> {
        K::Rank::trim(self.blocks.memory.size())
    }

    /// The number of levels.
    pub fn levels(&self) -> usize {
        self.blocks.memory.levels.len()
    }

    /// Replaces the blocks of one level with `blocks` from the host. This waits for the device.
    pub fn upload(&mut self, level: usize, blocks: &[u8]) -> Result<()> {
        check_level(level, self.levels())?;
        self.blocks.upload(level, blocks)
    }

    /// A handle with which a kernel samples the mipmap. The sampler must be [`normalized`](Sampler::normalized).
    pub fn texture<F: FilterFor<T>>(
        &self,
        sampler: Sampler<F, Normalized>,
    ) -> Result<MipmapTexture<'_, K, T>> {
        // SAFETY: the mipmap was made for this kind and format.
        unsafe { self.blocks.memory.mipmap_texture(sampler) }
    }
}

/// The format of the decoded texels, and their compression.
fn encoding<T: Compressed>() -> (Format, Compression) {
    (T::FORMAT, const { T::COMPRESSION.unwrap() })
}

/// The non-generic implementation that `CompressedArray` and `CompressedMipmap` share.
#[derive(Debug)]
struct Blocks {
    memory: Memory,
    format: Format,
    compression: Compression,
}

impl Blocks {
    fn new(
        device: &Device,
        shape: Shape,
        (format, compression): (Format, Compression),
        size: [usize; 3],
        levels: &[&[u8]],
        mipmapped: bool,
    ) -> Result<Self> {
        device.limits().check_array(shape, mipmapped, size)?;
        for (level, blocks) in levels.iter().enumerate() {
            let size = shape.level_size(size.map(|length| length as u32), level as u32);
            count_blocks(compression, level, size.map(|length| length as usize), blocks)?;
        }
        let stored = (format, device.is_gpu().then_some(compression));
        let memory = Memory::array(
            device,
            shape,
            stored,
            size,
            mipmapped.then_some(levels.len()),
            Contents::Unspecified,
        )?;
        let mut new = Self { memory, format, compression };
        levels.iter().enumerate().try_for_each(|(level, blocks)| new.upload(level, blocks))?;
        Ok(new)
    }

    fn upload(&mut self, level: usize, blocks: &[u8]) -> Result<()> {
        let (device, target) = (&self.memory.device, self.memory.levels[level]);
        let counts = count_blocks(self.compression, level, target.size, blocks)?;
        let mut texels;
        let (bytes, [x, y, z], element) = if device.is_gpu() {
            (blocks, counts, self.compression.block_bytes())
        } else {
            let length = target.size.iter().product::<usize>() * self.format.bytes();
            texels = allocate(device, "decoded texels", length as u128, || {
                Ok(bytemuck::try_zeroed_vec(length).ok())
            })?;
            decode_level(self.compression, self.format, target.size, blocks, &mut texels);
            (&texels[..], target.size, self.format.bytes())
        };
        let source = Location::Linear {
            address: bytes.as_ptr() as u64,
            pitch: [x * element, x * element * y],
            on_host: true,
        };
        // SAFETY: both sides are large enough for the region, whose height the driver counts in rows of blocks. The
        // wait below keeps `bytes` alive until the copy completes, and the storage is borrowed mutably.
        let queued = unsafe { device.0.queue.copy(source, target.place, [x * element, y, z]) };
        device.wait().and(queued)
    }
}

/// Returns the number of blocks along each axis of a level, after checking that `blocks` has exactly that many.
fn count_blocks(
    compression: Compression,
    level: usize,
    [x, y, z]: [usize; 3],
    blocks: &[u8],
) -> Result<[usize; 3]> {
    let (counts, each) = ([x.div_ceil(4), y.div_ceil(4), z], compression.block_bytes());
    let bytes = counts.iter().product::<usize>() * each;
    ensure_shape!(
        blocks.len() == bytes,
        "level {level} has {x} x {y} x {z} texels, which take {bytes} bytes in blocks of {each}, but {} were given",
        blocks.len()
    );
    Ok(counts)
}
