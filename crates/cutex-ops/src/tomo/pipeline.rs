//! Reading, computing and writing at once. Each has its own thread and its own queue, and two buffers go round
//! between each pair.

use std::ops::Range;
use std::sync::mpsc::channel;

use cutex::{Buffer3d, Device, Pinned, Source, Target};

use super::layout::pieces;
use crate::Error;

/// Some whole rows of some planes: of views, or of slices. Its values lie plane by plane, and row by row.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Part {
    /// The views or the slices.
    pub planes: Range<usize>,
    /// The rows of each.
    pub rows: Range<usize>,
}

impl Part {
    pub(super) fn size(&self, width: usize) -> [usize; 3] {
        [width, self.rows.len(), self.planes.len()]
    }
}

pub struct Plan {
    /// Each part of the output, with the parts of the input that add up to it.
    pub steps: Vec<(Part, Vec<Part>)>,
    /// The lengths of the input's and the output's rows.
    pub widths: [usize; 2],
    /// The planes that are downloaded at a time.
    pub batch: usize,
}

fn largest<'a>(parts: impl Iterator<Item = &'a Part>, width: usize) -> [usize; 3] {
    parts.fold([width, 1, 1], |[_, rows, planes], part| {
        [width, rows.max(part.rows.len()), planes.max(part.planes.len())]
    })
}

impl Plan {
    pub fn input_size(&self) -> [usize; 3] {
        largest(self.steps.iter().flat_map(|(_, inputs)| inputs), self.widths[0])
    }

    /// `add` gets an input and an output, each with its part.
    pub fn run<E: From<Error> + Send>(
        &self,
        device: &Device,
        mut read: impl FnMut(&Part, &mut [f32]) -> Result<(), E> + Send,
        mut add: impl FnMut((&Buffer3d<f32>, &Part), (&mut Buffer3d<f32>, &Part)) -> crate::Result<()>,
        mut write: impl FnMut(&Part, &[f32]) -> Result<(), E> + Send,
        progress: &dyn Fn(f64),
    ) -> Result<(), E> {
        let on_device = |error: cutex::Error| E::from(error.into());
        let (input_size, output_size) =
            (self.input_size(), largest(self.steps.iter().map(|step| &step.0), self.widths[1]));
        let inputs = || self.steps.iter().flat_map(|(_, inputs)| inputs);
        let (uploads, downloads) =
            (device.new_queue().map_err(on_device)?, device.new_queue().map_err(on_device)?);
        let ((to_reader, emptied), (to_kernels, filled)) = (channel::<Buffer3d<f32>>(), channel());
        let ((to_writer, finished), (to_reuse, written)) = (channel::<Buffer3d<f32>>(), channel());
        // A send fails only if its receiver has stopped, and that one has the error to report.
        for _ in inputs().take(2) {
            let _ = to_reader.send(Buffer3d::zeroed(&uploads, input_size).map_err(on_device)?);
        }
        for _ in self.steps.iter().take(2) {
            let _ = to_reuse.send(Buffer3d::zeroed(device, output_size).map_err(on_device)?);
        }

        let (uploads, downloads) = (&uploads, &downloads);
        let reader = move || -> Result<(), E> {
            let mut staging = Pinned::zeroed(uploads, input_size.iter().product()).map_err(on_device)?;
            for (part, mut buffer) in inputs().zip(emptied) {
                let size @ [width, rows, planes] = part.size(self.widths[0]);
                read(part, &mut staging.as_mut_slice().map_err(on_device)?[..width * rows * planes])?;
                let source = Source::strided(&staging, width, width * rows);
                buffer
                    .region_mut([0; 3], size)
                    .and_then(|mut region| region.upload(source))
                    .map_err(on_device)?;
                // Moving waits for the queue that a buffer leaves.
                buffer.move_to(device).map_err(on_device)?;
                if to_kernels.send(buffer).is_err() {
                    break;
                }
            }
            Ok(())
        };
        let writer = move || -> Result<(), E> {
            let length = output_size[0] * output_size[1] * output_size[2].min(self.batch);
            let mut staging = Pinned::zeroed(downloads, length).map_err(on_device)?;
            for ((whole, _), mut buffer) in self.steps.iter().zip(finished) {
                for planes in pieces(&whole.planes, self.batch) {
                    let (origin, part) =
                        ([0, 0, planes.start - whole.planes.start], Part { planes, ..whole.clone() });
                    let size @ [width, rows, planes] = part.size(self.widths[1]);
                    let target = Target::strided(&mut staging, width, width * rows);
                    buffer
                        .region(origin, size)
                        .and_then(|region| region.download(target))
                        .map_err(on_device)?;
                    write(&part, &staging.as_slice().map_err(on_device)?[..width * rows * planes])?;
                }
                buffer.move_to(device).map_err(on_device)?;
                let _ = to_reuse.send(buffer);
            }
            Ok(())
        };
        let kernels = move || -> crate::Result<()> {
            let (total, mut done) = (inputs().count() as f64, 0.0);
            for ((part, inputs), mut output) in self.steps.iter().zip(written) {
                output.fill(0.0)?;
                for input_part in inputs {
                    let Ok(mut input) = filled.recv() else { return Ok(()) };
                    add((&input, input_part), (&mut output, part))?;
                    input.move_to(uploads)?;
                    let _ = to_reader.send(input);
                    done += 1.0;
                    progress(done / total);
                }
                output.move_to(downloads)?;
                let _ = to_writer.send(output);
            }
            Ok(())
        };
        // Whichever stops first hangs up its channels, which stops the others.
        std::thread::scope(|scope| {
            let (threads, computed) = ([scope.spawn(reader), scope.spawn(writer)], kernels());
            let [read, written] =
                threads.map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            computed.map_err(E::from).and(read).and(written)
        })
    }
}
