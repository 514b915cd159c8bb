//! Storage that is kept from call to call.

use cutex::{Array, Buffer1d, Buffer2d, Buffer3d, Device, Element, Layered2d, Storable};

use crate::Result;

pub trait Storage: Sized {
    fn make(device: &Device, size: [usize; 3]) -> cutex::Result<Self>;
}

impl<T: Element> Storage for Buffer1d<T> {
    fn make(device: &Device, size: [usize; 3]) -> cutex::Result<Self> {
        Self::zeroed(device, size[0])
    }
}

impl<T: Element> Storage for Buffer2d<T> {
    fn make(device: &Device, [width, height, _]: [usize; 3]) -> cutex::Result<Self> {
        Self::zeroed(device, [width, height])
    }
}

impl<T: Element> Storage for Buffer3d<T> {
    fn make(device: &Device, size: [usize; 3]) -> cutex::Result<Self> {
        Self::zeroed(device, size)
    }
}

impl<T: Storable> Storage for Array<Layered2d, T> {
    fn make(device: &Device, size: [usize; 3]) -> cutex::Result<Self> {
        Self::zeroed(device, size)
    }
}

#[derive(Debug)]
pub struct Scratch<S>(Option<(S, [usize; 3])>);

impl<S> Default for Scratch<S> {
    fn default() -> Self {
        Self(None)
    }
}

impl<S: Storage> Scratch<S> {
    /// Storage of at least this size, with unspecified contents.
    pub fn at_least(&mut self, device: &Device, size: [usize; 3]) -> Result<&mut S> {
        Ok(&mut self.hold(device, size)?.0)
    }

    /// [`at_least`](Self::at_least), which also returns the launch extent for packing `layers` layers. The extent has the
    /// full width and height of the storage, so that packing overwrites any stale values around the data.
    pub fn layers(
        &mut self,
        device: &Device,
        size: [usize; 3],
        layers: usize,
    ) -> Result<(&mut S, [usize; 3])> {
        let (storage, [width, height, _]) = self.hold(device, size)?;
        Ok((storage, [*width, *height, layers]))
    }

    fn hold(&mut self, device: &Device, size: [usize; 3]) -> Result<&mut (S, [usize; 3])> {
        let covers = |(_, held): &(S, [usize; 3])| (0..3).all(|axis| held[axis] >= size[axis]);
        // Storage that is too small is replaced. Growing it to the maximum along each axis could exceed the budget.
        let held = match self.0.take().filter(covers) {
            Some(held) => held,
            None => (S::make(device, size)?, size),
        };
        Ok(self.0.insert(held))
    }
}
