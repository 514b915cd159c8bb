use std::cell::Cell;
use std::ops::Range;

use cutex::{Buffer3d, Device};

use super::*;
use crate::data::{ArraySink, ArraySource, DType, HostArray, Part, Shape};
use crate::{Error, ErrorKind, Result};

const SIZE: [usize; 3] = [5, 40, 30];

/// Adds to each value the one in the next row.
struct AddNeighbours;

impl Stage for AddNeighbours {
    fn input_rows(&self, rows: Range<usize>) -> Range<usize> {
        with_halo(rows, 1, SIZE[1])
    }

    fn apply(&self, (input, from): Batch, (output, to): (&mut Buffer3d<f32>, &Part)) -> Result<()> {
        let size = from.size(SIZE[0]);
        let values = add_neighbours(&input.region([0; 3], size)?.to_vec()?, size);
        let kept = relative(&to.rows, from.rows.start);
        let planes = values.chunks(size[0] * size[1]);
        let values: Vec<_> =
            planes.flat_map(|plane| &plane[kept.start * size[0]..kept.end * size[0]]).copied().collect();
        Ok(output.region_mut([0; 3], to.size(SIZE[0]))?.upload(&values)?)
    }
}

fn add_neighbours(values: &[f32], [columns, rows, _]: [usize; 3]) -> Vec<f32> {
    let plane = columns * rows;
    (0..values.len())
        .map(|i| values[i] + if i % plane + columns < plane { values[i + columns] } else { 0.0 })
        .collect()
}

/// Sums the planes.
struct Sum;

impl FinalStage for Sum {
    fn output(&self) -> (usize, Part) {
        (SIZE[0], Part::new(0..1, 0..SIZE[1]))
    }

    fn tiling(&self, _: &Source) -> Tiling {
        Tiling { block: [1, SIZE[1]], blocks_in_flight: 2, batch: BatchPlanes::AtLeast(8) }
    }

    fn shrink(&self, [_, rows]: [usize; 2]) -> Option<[usize; 2]> {
        (rows > 1).then_some([1, rows / 2])
    }

    fn input_rows(&self, block: &Part, _: &Range<usize>) -> Range<usize> {
        block.rows.clone()
    }

    fn memory(&self, _: &Part) -> Memory {
        Memory::default()
    }

    fn add(&mut self, (input, part): Batch, (output, block): (&mut Buffer3d<f32>, &Part)) -> Result<()> {
        let mut sums = output.to_vec()?;
        for plane in 0..part.planes.len() {
            let values =
                input.region([0, block.rows.start - part.rows.start, plane], output.size())?.to_vec()?;
            sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += value);
        }
        Ok(output.upload(&sums)?)
    }
}

fn values() -> Vec<u16> {
    (0..SIZE.iter().product::<usize>()).map(|i| (i * 7919 % 1000) as u16).collect()
}

fn run(device: &Device, budget: usize, progress: Progress) -> Result<Vec<f32>> {
    let input = HostArray::new(Shape::new(&[SIZE[2], SIZE[1], SIZE[0]], 1), values()).unwrap();
    let output = HostArray::<f32>::zeroed(Shape::new(&[SIZE[1], SIZE[0]], 1)).unwrap();
    let source = Source { size: SIZE, dtype: DType::U16, chunking: None };
    let stages: &[&dyn Stage] = &[&AddNeighbours, &AddNeighbours];
    Job { device, budget, source, stages, last: &mut Sum, planes: 0..1, progress }.run(
        &mut |part, bytes| input.read(part, bytes).map_err(Error::read),
        &mut |part, values| {
            output.write(part, DType::F32, bytemuck::cast_slice(values)).map_err(Error::write)
        },
    )?;
    Ok(output.into_vec())
}

#[test]
fn stages_get_their_halos_within_any_budget() {
    let floats: Vec<_> = values().into_iter().map(f32::from).collect();
    let whole = add_neighbours(&add_neighbours(&floats, SIZE), SIZE);
    let plane = SIZE[0] * SIZE[1];
    let expected: Vec<f32> = (0..plane).map(|i| whole.iter().skip(i).step_by(plane).sum()).collect();

    let device = Device::cpu();
    let error = run(&device, 100, &|_| Ok(())).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Memory);
    let advised: usize = error.to_string().rsplit(' ').next().unwrap().parse().unwrap();
    for budget in [advised, 3 * advised, MAX_BUDGET] {
        assert_eq!(run(&device, budget, &|_| Ok(())).unwrap(), expected, "{budget}");
    }
}

#[test]
fn an_error_from_the_progress_function_stops_the_job() {
    let calls = Cell::new(0);
    let cancel = |_| {
        calls.set(calls.get() + 1);
        Err(Error::Cancelled)
    };
    let error = run(&Device::cpu(), 100_000, &cancel).unwrap_err();
    assert_eq!((error.kind(), calls.get()), (ErrorKind::Cancelled, 1));
}
