//! `cutex phantom`, `cutex project` and `cutex reconstruct`.

mod geometry;
pub mod phantom;
pub mod project;
pub mod reconstruct;

use bytesize::ByteSize;
use cutex::Device;
use cutex_ops::jobs::Resources;

use crate::messages::Terminal;

/// The flags that say how a job is computed.
#[derive(clap::Args)]
struct Computation {
    /// The most memory to take, such as 500M or 8GiB. A larger job runs in slabs
    #[arg(long, value_name = "BYTES")]
    memory: Option<ByteSize>,
    /// Use f32 weights, not the hardware's steps of 1/256
    #[arg(long)]
    exact: bool,
}

impl Computation {
    fn resources<'a>(&self, device: &Device, terminal: &'a Terminal) -> Resources<'a> {
        Resources::new(device).memory(self.memory.map_or(u64::MAX, |memory| memory.0)).observer(terminal)
    }
}
