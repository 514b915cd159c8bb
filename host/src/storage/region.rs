//! Rectangular regions of storage, and the copies into, out of and between them.

use std::marker::PhantomData;

use super::host_data::{HostSlice, TargetData};
use super::memory::{Memory, allocate};
use super::raw_region::RawRegion;
use crate::backend::Location;
use crate::{Device, Element, Rank, Result, Source, Target};

/// A rectangular region of storage, to copy from.
#[derive(Clone, Copy, Debug)]
pub struct Region<'a, D: Rank, T: Element> {
    raw: RawRegion<'a>,
    marker: PhantomData<(D, &'a T)>,
}

/// A rectangular region of storage, to copy into.
#[derive(Debug)]
pub struct RegionMut<'a, D: Rank, T: Element>(Region<'a, D, T>);

impl<'a, D: Rank, T: Element> Region<'a, D, T> {
    /// A whole level of storage whose rank is `D` and whose elements are `T`.
    pub(super) fn whole(memory: &'a Memory, level: usize) -> Self {
        Self { raw: RawRegion::whole(memory, level, D::AXES, size_of::<T>()), marker: PhantomData }
    }

    pub(super) fn place(&self) -> Location {
        self.raw.place
    }

    /// The size in elements.
    pub fn size(&self) -> D::Of<usize> {
        D::trim(self.raw.size)
    }

    /// A subregion, whose `origin` is relative to this region.
    pub fn region(self, origin: D::Of<usize>, size: D::Of<usize>) -> Result<Self> {
        Ok(Self { raw: self.raw.region(D::pad(origin, 0), D::pad(size, 1))?, marker: PhantomData })
    }

    /// Copies the elements to the host. This waits for the device, unless the target is pinned.
    pub fn download<'t>(&self, target: impl Into<Target<'t, T>>) -> Result<()> {
        let Target { data, layout } = target.into();
        let (elements, fence) = match data {
            TargetData::Slice(slice) => (&raw mut *slice, None),
            TargetData::Pinned(pinned) => (pinned.elements(), Some(&pinned.fence)),
            #[cfg(feature = "ndarray")]
            TargetData::Scattered(mut view) => {
                let mut dense: Vec<T> = view.iter().copied().collect();
                self.download(Target { data: TargetData::Slice(&mut dense), layout })?;
                view.iter_mut().zip(dense).for_each(|(slot, value)| *slot = value);
                return Ok(());
            }
        };
        let host = HostSlice {
            address: elements.cast::<T>() as u64,
            length: elements.len(),
            layout: &layout,
            fence,
        };
        // SAFETY: the target's elements are of the type `T`, and are borrowed mutably.
        unsafe { self.raw.download(&host) }
    }

    /// Waits for the device, and returns the elements, x fastest.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        let length: usize = self.raw.size.iter().product();
        let mut data = match bytemuck::allocation::try_zeroed_vec(length) {
            Ok(data) => data,
            Err(()) => {
                allocate(&Device::cpu(), "a download", length as u128 * size_of::<T>() as u128, || Ok(None))?
            }
        };
        self.download(&mut data)?;
        Ok(data)
    }
}

impl<'a, D: Rank, T: Element> RegionMut<'a, D, T> {
    /// The caller must have the storage borrowed mutably for `'a`.
    pub(super) fn new(region: Region<'a, D, T>) -> Self {
        Self(region)
    }

    /// The size in elements.
    pub fn size(&self) -> D::Of<usize> {
        self.0.size()
    }

    /// A subregion, whose `origin` is relative to this region.
    pub fn region(self, origin: D::Of<usize>, size: D::Of<usize>) -> Result<Self> {
        self.0.region(origin, size).map(Self)
    }

    /// Copies elements from the host. This waits for the device, unless the source is pinned.
    pub fn upload<'s>(&mut self, source: impl Into<Source<'s, T>>) -> Result<()> {
        // SAFETY: the source's elements are of the type `T`, and the storage is borrowed mutably.
        unsafe { self.0.raw.upload(&source.into().as_host_slice()) }
    }

    /// Queues a fill that sets every element to `value`.
    pub fn fill(&mut self, value: T) -> Result<()> {
        // SAFETY: the storage has elements of the type `T`, and is borrowed mutably.
        unsafe { self.0.raw.fill(bytemuck::bytes_of(&value)) }
    }

    /// Queues a copy from other storage, or a region of it, on the same device.
    ///
    /// The sizes must be equal, unless one side is a 1D buffer with as many elements as the other.
    pub fn copy_from<'s, E: Rank>(&mut self, source: impl Into<Region<'s, E, T>>) -> Result<()> {
        // SAFETY: both sides have elements of the type `T`, and this storage is borrowed mutably.
        unsafe { self.0.raw.copy_from(&source.into().raw) }
    }
}

/// The methods that buffers and arrays share, for a struct with a `memory` field.
macro_rules! copies {
    ($rank:ty) => {
        /// The device that the storage is on.
        pub fn device(&self) -> &$crate::Device {
            &self.memory.device
        }

        /// The size in elements, x first.
        pub fn size(&self) -> <$rank as $crate::Rank>::Of<usize> {
            <$rank as $crate::Rank>::trim(self.memory.size())
        }

        /// Replaces all elements with data from the host. This waits for the device, unless the source is pinned.
        #[doc(alias("cudaMemcpy", "cudaMemcpy2D", "cudaMemcpy3D"))]
        pub fn upload<'s>(&mut self, source: impl Into<$crate::Source<'s, T>>) -> $crate::Result<()> {
            $crate::RegionMut::new($crate::Region::<$rank, T>::whole(&self.memory, 0)).upload(source)
        }

        /// Copies all elements to the host. This waits for the device, unless the target is pinned.
        pub fn download<'t>(&self, target: impl Into<$crate::Target<'t, T>>) -> $crate::Result<()> {
            $crate::Region::<$rank, T>::whole(&self.memory, 0).download(target)
        }

        /// Waits for the device, and returns all elements, x fastest.
        pub fn to_vec(&self) -> $crate::Result<Vec<T>> {
            $crate::Region::<$rank, T>::whole(&self.memory, 0).to_vec()
        }

        /// Queues a copy from other storage on the same device: see [`RegionMut::copy_from`](crate::RegionMut::copy_from).
        pub fn copy_from<'s, E: $crate::Rank>(
            &mut self,
            source: impl Into<$crate::Region<'s, E, T>>,
        ) -> $crate::Result<()> {
            $crate::RegionMut::new($crate::Region::<$rank, T>::whole(&self.memory, 0)).copy_from(source)
        }

        /// Queues a fill that sets every element to `value`.
        #[doc(alias("cudaMemset", "cudaMemsetAsync"))]
        pub fn fill(&mut self, value: T) -> $crate::Result<()> {
            $crate::RegionMut::new($crate::Region::<$rank, T>::whole(&self.memory, 0)).fill(value)
        }

        /// A rectangular region to copy from.
        pub fn region(
            &self,
            origin: <$rank as $crate::Rank>::Of<usize>,
            size: <$rank as $crate::Rank>::Of<usize>,
        ) -> $crate::Result<$crate::Region<'_, $rank, T>> {
            $crate::Region::whole(&self.memory, 0).region(origin, size)
        }

        /// A rectangular region to copy into.
        pub fn region_mut(
            &mut self,
            origin: <$rank as $crate::Rank>::Of<usize>,
            size: <$rank as $crate::Rank>::Of<usize>,
        ) -> $crate::Result<$crate::RegionMut<'_, $rank, T>> {
            self.region(origin, size).map($crate::RegionMut::new)
        }
    };
}
pub(super) use copies;
