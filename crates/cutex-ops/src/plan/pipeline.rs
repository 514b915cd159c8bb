//! Reads, computes and writes at the same time. Each of the three has its own thread and its own queue, and they pass
//! buffers to each other through channels.

use std::ops::Range;
use std::sync::mpsc::{Receiver, Sender, channel};

use cutex::{Buffer3d, Device, Pinned, Target};

use super::planner::{BATCHES_IN_FLIGHT, Plan, Planner};
use super::range::{overlap, steps};
use super::stage::{FinalStage, Source, Stages, input_part};
use super::upload::Uploader;
use crate::Result;
use crate::data::Part;
use crate::error::invalid;

/// Receives the fraction of the work that is done, on the thread that runs the job. An error stops the job.
pub type Progress<'a> = &'a dyn Fn(f64) -> Result<()>;
/// Fills a part of the input, in its [upload type](super::upload_dtype).
type Read<'a> = &'a mut (dyn FnMut(&Part, &mut [u8]) -> Result<()> + Send);
/// Receives a part of the output.
type Write<'a> = &'a mut (dyn FnMut(&Part, &[f32]) -> Result<()> + Send);

/// The stages between a source and a sink.
pub struct Job<'a> {
    pub device: &'a Device,
    /// The memory budget in bytes, for the device and the host together.
    pub budget: usize,
    pub source: Source,
    pub stages: Stages<'a>,
    pub last: &'a mut dyn FinalStage,
    /// The planes of the output that are written.
    pub planes: Range<usize>,
    pub progress: Progress<'a>,
}

/// One thread's end of a pair of channels that carry buffers. A thread that stops drops its ends, which makes the other
/// threads stop without an error, so that only its own error is reported.
struct Exchange {
    send: Sender<Buffer3d<f32>>,
    receive: Receiver<Buffer3d<f32>>,
    /// The queue of the other end.
    peer: Device,
}

impl Exchange {
    fn pair(first: &Device, second: &Device) -> [Self; 2] {
        let ((to_second, from_first), (to_first, from_second)) = (channel(), channel());
        [
            Self { send: to_second, receive: from_second, peer: second.clone() },
            Self { send: to_first, receive: from_first, peer: first.clone() },
        ]
    }

    /// Waits for the work on a buffer, and passes it to the other end.
    fn pass(&self, mut buffer: Buffer3d<f32>) -> Result<()> {
        buffer.move_to(&self.peer)?;
        let _ = self.send.send(buffer);
        Ok(())
    }
}

impl Job<'_> {
    pub fn run(self, read: Read, write: Write) -> Result<()> {
        let Self { device, budget, source, stages, .. } = self;
        let plan = &Planner { device, budget, source, stages, last: self.last }.plan()?;
        let (uploads, downloads) = (&device.new_queue()?, &device.new_queue()?);
        let [from_reader, to_kernels] = Exchange::pair(device, uploads);
        let [to_writer, from_kernels] = Exchange::pair(device, downloads);
        let (columns, planes) = (self.last.output().0, self.planes.clone());
        let reads = plan
            .blocks
            .iter()
            .flat_map(|(_, batches)| batches)
            .map(|part| input_part(stages, part))
            .collect();
        let pool = rayon::current_thread_index().map(|_| rayon::current_num_threads());
        std::thread::scope(|scope| {
            let threads = [
                scope.spawn(move || {
                    in_pool(pool, move || read_batches((plan, reads), source, uploads, read, &to_kernels))
                }),
                scope.spawn(move || {
                    in_pool(pool, move || {
                        write_blocks(plan, (columns, &planes), downloads, write, &from_kernels)
                    })
                }),
            ];
            let computed = self.compute(plan, from_reader, to_writer);
            let [read, written] =
                threads.map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            computed.and(read).and(written)
        })
    }

    fn compute(self, plan: &Plan, reader: Exchange, writer: Exchange) -> Result<()> {
        let Self { device, stages, last, progress, .. } = self;
        let (columns, finish) = (last.output().0, last.share_of_finish());
        let mut spare =
            stages.first().map(|_| Buffer3d::for_overwrite(device, plan.batch_size)).transpose()?;
        for (index, (block, batches)) in plan.blocks.iter().enumerate() {
            let report = |fraction: f64| progress((index as f64 + fraction) / plan.blocks.len() as f64);
            let (size, mut reused) = (block.size(columns), None);
            if index >= plan.blocks_in_flight {
                let Ok(written) = writer.receive.recv() else { return Ok(()) };
                reused = Some(written).filter(|written| written.size() == size);
            }
            let mut output = reused.map_or_else(|| Buffer3d::for_overwrite(device, size), Ok)?;
            output.fill(0.0)?;
            for (done, part) in (1..).zip(batches) {
                let Ok(mut input) = reader.receive.recv() else { return Ok(()) };
                if let Some(spare) = &mut spare {
                    for (index, stage) in stages.iter().enumerate() {
                        let [from, to] = [index, index + 1].map(|first| input_part(&stages[first..], part));
                        stage.apply((&input, &from), (spare, &to))?;
                        std::mem::swap(&mut input, spare);
                    }
                }
                last.add((&input, part), (&mut output, block))?;
                reader.pass(input)?;
                report((1.0 - finish) * f64::from(done) / batches.len() as f64)?;
            }
            last.finish(&mut output, &|fraction| report(1.0 - finish * (1.0 - fraction)))?;
            writer.pass(output)?;
            report(1.0)?;
        }
        Ok(())
    }
}

/// Runs `work` in a new pool of `threads` threads, or with rayon's global pool for `None`. A job that is started inside
/// a pool avoids the global one, which has no threads left in the child of a `fork`.
fn in_pool(threads: Option<usize>, work: impl FnOnce() -> Result<()> + Send) -> Result<()> {
    let Some(threads) = threads else { return work() };
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
    pool.map_err(|error| invalid!(Memory, "the job's threads cannot be started: {error}"))?.install(work)
}

fn read_batches(
    (plan, parts): (&Plan, Vec<Part>),
    source: Source,
    queue: &Device,
    read: Read,
    kernels: &Exchange,
) -> Result<()> {
    let mut uploader = Uploader::new(queue, source.dtype, plan.batch_size)?;
    for (index, part) in parts.iter().enumerate() {
        let mut buffer = if index < BATCHES_IN_FLIGHT {
            Buffer3d::for_overwrite(queue, plan.batch_size)?
        } else {
            let Ok(buffer) = kernels.receive.recv() else { break };
            buffer
        };
        let mut read_runs = |bytes: &mut [u8]| {
            let starts = (part.planes.start..).step_by(source.size[2] / plan.runs);
            bytes.chunks_mut(bytes.len() / plan.runs).zip(starts).try_for_each(|(bytes, start)| {
                read(&Part::new(start..start + part.planes.len() / plan.runs, part.rows.clone()), bytes)
            })
        };
        uploader.upload(part.size(source.size[0]), &mut read_runs, &mut buffer)?;
        kernels.pass(buffer)?;
    }
    Ok(())
}

fn write_blocks(
    plan: &Plan,
    (columns, wanted): (usize, &Range<usize>),
    queue: &Device,
    write: Write,
    kernels: &Exchange,
) -> Result<()> {
    let mut staging = Pinned::zeroed(queue, columns * plan.download_rows)?;
    for ((block, _), buffer) in plan.blocks.iter().zip(&kernels.receive) {
        for planes in steps(&overlap(&block.planes, wanted), plan.download_rows / block.rows.len()) {
            let origin = [0, 0, planes.start - block.planes.start];
            let part = Part::new(planes, block.rows.clone());
            let target = Target::strided(&mut staging, columns, columns * part.rows.len());
            buffer.region(origin, part.size(columns))?.download(target)?;
            write(&part, &staging.as_slice()?[..columns * part.lines()])?;
        }
        kernels.pass(buffer)?;
    }
    Ok(())
}
