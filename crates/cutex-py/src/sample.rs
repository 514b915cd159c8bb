//! Samples a texture at a list of coordinates.

use cutex::{D1, D2, D3, Filter, Norm, Rank, f16};
use cutex_ops::data::{DType, Shape};
use cutex_ops::jobs::{Addressing, SampleOptions};
use pyo3::prelude::*;

use crate::array::Array;
use crate::borrow::{Layout, Pitched};
use crate::copy::{allocate, copy, dense};
use crate::error::{Result, choose, ensure};
use crate::queue::Queue;

const FILTERS: [(&str, Filter); 2] = [("point", Filter::Point), ("linear", Filter::Linear)];
const ADDRESSING: [(&str, Addressing); 4] = [
    ("clamp", Addressing::Clamp),
    ("border", Addressing::Border),
    ("wrap", Addressing::Wrap),
    ("mirror", Addressing::Mirror),
];

/// `sampler` is the filter, the address mode, and whether the coordinates are normalized.
#[pyfunction]
pub fn sample(
    py: Python<'_>,
    queue: &Queue,
    texels: &Array,
    coordinates: &Array,
    sampler: (String, String, bool),
    output: &Array,
) -> Result<()> {
    let options = SampleOptions::default()
        .filter(choose("the filter", &sampler.0, &FILTERS)?)
        .address(choose("the address mode", &sampler.1, &ADDRESSING)?)
        .normalized(sampler.2);
    [texels, coordinates, output].iter().try_for_each(|array| array.check_real("an array"))?;
    let rank = texels.shape.len();
    ensure!(
        (1..=3).contains(&rank) && texels.count() > 0,
        "the texels have the shape {:?}, and a texture has 1 to 3 axes that are not empty",
        texels.shape
    );
    ensure!(coordinates.count() == rank * output.count(), "each sample needs {rank} coordinates");
    if output.count() == 0 {
        return Ok(());
    }
    queue.run(py, &[texels, coordinates, output], || {
        let flat = |array: &Array, dtype| {
            Layout { rank: 1, dtype }.read(queue, &dense(queue, array, dtype)?.reshaped(vec![array.count()]))
        };
        let dtype = if texels.dtype == DType::F64 { DType::F32 } else { texels.dtype };
        let (values, points) = (flat(texels, dtype)?, flat(coordinates, DType::F32)?);
        let result = if output.is_dense() {
            output.clone()
        } else {
            allocate(queue, output.shape.clone(), (DType::F32, false))?
        };
        let (layout, size) = (Layout { rank: 1, dtype: DType::F32 }, Shape::new(&texels.shape, 1).size());
        layout.write(queue, &result.reshaped(vec![output.count()]), &[texels, coordinates], &mut |out| {
            launch(queue, (&values, dtype, rank, size), &points, options, out)
        })?;
        if output.is_dense() { Ok(()) } else { copy(queue, &result, output) }
    })
}

fn launch(
    queue: &Queue,
    (values, dtype, rank, size): (&Pitched, DType, usize, [usize; 3]),
    points: &Pitched,
    options: SampleOptions,
    out: &Pitched,
) -> Result<()> {
    // SAFETY: the arrays outlive the buffers, and only the output is written.
    let (points, mut out) = unsafe { (points.buffer::<D1, f32>(queue)?, out.buffer::<D1, f32>(queue)?) };
    macro_rules! sample {
        ($texel:ty, $stored:ty) => {
            match rank {
                1 => sample!($texel, $stored, D1),
                2 => sample!($texel, $stored, D2),
                _ => sample!($texel, $stored, D3),
            }
        };
        ($texel:ty, $stored:ty, $kind:ty) => {{
            let mut array =
                cutex::Array::<$kind, $stored>::for_overwrite(queue.device(), <$kind>::trim(size))?;
            // SAFETY: as above.
            array.copy_from(&unsafe { values.buffer::<D1, $stored>(queue) }?)?;
            Ok(options.sample::<$kind, $texel>(&array, &points, &mut out)?)
        }};
    }
    match dtype {
        DType::F32 => sample!(f32, f32),
        DType::F16 => sample!(f16, f16),
        DType::U8 => sample!(Norm<u8>, u8),
        DType::I8 => sample!(Norm<i8>, i8),
        DType::U16 => sample!(Norm<u16>, u16),
        DType::I16 => sample!(Norm<i16>, i16),
        _ => {
            let message =
                format!("the texture unit cannot give {dtype} as floats: convert the texels to float32");
            Err(pyo3::exceptions::PyTypeError::new_err(message).into())
        }
    }
}
