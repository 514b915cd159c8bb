//! `cutex phantom`, `cutex project` and `cutex reconstruct`.

mod cleaning;
mod geometry;
pub mod phantom;
pub mod project;
pub mod reconstruct;

use bytesize::ByteSize;
use cutex::Device;
use cutex_ops::Weights;
use cutex_ops::jobs::Resources;

use crate::args;
use crate::messages::Terminal;

/// The flags that say how a job is computed.
#[derive(clap::Args)]
struct Computation {
    /// The memory limit, such as 500M or 8GiB. A larger job runs in slabs
    #[arg(long, value_name = "BYTES")]
    memory: Option<ByteSize>,
    /// Use f32 interpolation weights instead of the hardware's, which have steps of 1/256
    #[arg(long)]
    exact: bool,
    /// Use 16-bit storage and weights with f32 sums. This is faster on a GPU, and within 0.2% of --exact
    #[arg(long, conflicts_with = "exact")]
    half: bool,
}

impl Computation {
    fn weights(&self) -> Weights {
        if self.half { Weights::Half } else { args::weights(self.exact) }
    }

    fn resources<'a>(&self, device: &Device, terminal: &'a Terminal) -> Resources<'a> {
        Resources::new(device).memory(self.memory.map_or(u64::MAX, |memory| memory.0)).observer(terminal)
    }
}
