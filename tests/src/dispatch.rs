//! Runs a case on a device, by dispatching on its texture kind and texel format.

use cutex::{Buffer1d, Device, Result};
use cutex_test_kernels::probe::Answer;

use crate::case::{Case, Compression, Operation, Storage};
use crate::run::{BUFFER_TYPES, Bench, TYPES};
use crate::run_compressed::COMPRESSED_TYPES;

impl Case {
    pub fn run(&self, device: &Device) -> Result<Vec<Answer>> {
        let (setup, count) = (&self.setup, self.queries.len());
        let queries = Buffer1d::from_slice(device, count, &self.queries)?;
        let mut bench = Bench { device, case: self, queries, out: Buffer1d::zeroed(device, count)? };
        let runner = if setup.format.compression != Compression::None {
            COMPRESSED_TYPES.iter().find(|row| row.0 == (setup.geometry, setup.format)).unwrap().1
        } else if matches!(setup.storage, Storage::Pitched | Storage::Linear)
            || setup.operation == Operation::Gather
        {
            BUFFER_TYPES.iter().find(|row| row.0 == setup.format).unwrap().1
        } else {
            TYPES.iter().find(|row| row.0 == (setup.geometry, setup.format)).unwrap().1
        };
        runner(&mut bench)?;
        bench.out.to_vec()
    }
}
