//! The storage of layered images: an array for hardware weights, and a buffer for exact ones.

use cutex::{Array, Border, Buffer3d, Layered2d, Sampler};
use cutex_kernels::tomo::layers::{Exact, Hardware, Layers};

use super::scratch::{Scratch, Storage};

pub trait LayerStorage: Storage {
    type Kind: Layers;

    fn write(&mut self) -> cutex::Result<<Self::Kind as Layers>::Write<'_>>;
    fn read(&self) -> cutex::Result<<Self::Kind as Layers>::Read<'_>>;
}

/// The scratch memory for layered images. A projector allocates only the kind that matches its weights and its
/// symmetry.
#[derive(Debug, Default)]
pub struct LayerScratch {
    pub hardware: Scratch<Array<Layered2d, f32>>,
    pub paired: Scratch<Array<Layered2d, [f32; 2]>>,
    pub exact: Scratch<Buffer3d<f32>>,
}

/// Samples bilinearly, with a border of zeros.
pub fn sampler() -> Sampler {
    Sampler::linear().address(Border)
}

impl LayerStorage for Array<Layered2d, f32> {
    type Kind = Hardware;

    fn write(&mut self) -> cutex::Result<<Hardware as Layers>::Write<'_>> {
        self.surface()
    }

    fn read(&self) -> cutex::Result<<Hardware as Layers>::Read<'_>> {
        self.texture(sampler())
    }
}

impl LayerStorage for Buffer3d<f32> {
    type Kind = Exact;

    fn write(&mut self) -> cutex::Result<<Exact as Layers>::Write<'_>> {
        Ok(self.scatter())
    }

    fn read(&self) -> cutex::Result<<Exact as Layers>::Read<'_>> {
        Ok(self.slice())
    }
}
