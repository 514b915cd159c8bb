//! The storage of stacks of sheets, for each kind of weights.

use cutex::{Array, Border, Buffer3d, Layered2d, Sampler};
use cutex_kernels::tomo::sheets::{Exact, Hardware, Sheets};

use super::scratch::{Scratch, Storage};

pub trait Stack: Storage {
    type Kind: Sheets;

    fn write(&mut self) -> cutex::Result<<Self::Kind as Sheets>::Write<'_>>;
    fn read(&self) -> cutex::Result<<Self::Kind as Sheets>::Read<'_>>;
}

/// A projector only ever fills the one for its weights.
#[derive(Debug, Default)]
pub struct Stacks {
    pub hardware: Scratch<Array<Layered2d, f32>>,
    pub exact: Scratch<Buffer3d<f32>>,
}

/// Around a sheet lie zeros.
pub fn sampler() -> Sampler {
    Sampler::linear().address(Border)
}

impl Stack for Array<Layered2d, f32> {
    type Kind = Hardware;

    fn write(&mut self) -> cutex::Result<<Hardware as Sheets>::Write<'_>> {
        self.surface()
    }

    fn read(&self) -> cutex::Result<<Hardware as Sheets>::Read<'_>> {
        self.texture(sampler())
    }
}

impl Stack for Buffer3d<f32> {
    type Kind = Exact;

    fn write(&mut self) -> cutex::Result<<Exact as Sheets>::Write<'_>> {
        Ok(self.scatter())
    }

    fn read(&self) -> cutex::Result<<Exact as Sheets>::Read<'_>> {
        Ok(self.slice())
    }
}
