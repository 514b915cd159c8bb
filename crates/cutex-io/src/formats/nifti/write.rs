//! Writes the header of a NIfTI-1 file.

use anyhow::Result;
use cutex_data::{DType, Shape};
use glam::{DMat4, DVec3, DVec4};

use super::header::{EXTENDER, NIFTI_1, TIME_BITS, TIME_UNITS, TYPES, VECTORS};
use crate::axes::AxisLetters;
use crate::error::{Note, refuse, require};
use crate::metadata::{Hyperstack, Metadata, Spacing, Unit, nifti_units};
use crate::placement::{Affine, Placement};

/// The placement to record. Without one, the file gets the spacing, and says that its position is unknown.
fn placement(metadata: &Metadata) -> Placement {
    metadata.placement.unwrap_or_else(|| {
        let spacing = metadata.spacing.filter(|spacing| spacing.unit != Some(Unit::Inch));
        let Spacing { step, unit } = spacing.unwrap_or(Spacing::new([1.0; 3], None));
        let (units, factor) = nifti_units(unit);
        let affine = Affine { matrix: DMat4::from_scale(DVec3::from(step) * factor), code: 0 };
        Placement { affine, qform: None, units, is_assumed: false }
    })
}

/// The axes as they are written. Channels are a fifth dimension, unless they are colours that NIfTI has a type for.
pub fn letters(shape: &Shape, dtype: DType, metadata: &Metadata) -> AxisLetters {
    let is_plain = TYPES.iter().any(|known| (known.1, known.2) == (dtype, shape.channels()));
    AxisLetters { last: metadata.letters.last.or((!is_plain).then_some('c')), ..metadata.letters.clone() }
}

/// The time from one volume to the next, and the code of its unit.
fn timing(metadata: &Metadata) -> (f64, u8) {
    let Some(Hyperstack { frame_interval: Some(interval), time_unit, .. }) = &metadata.hyperstack else {
        return (1.0, 0);
    };
    // ImageJ and OME assume seconds if no unit is named. A placement shows that the metadata came from a NIfTI instead.
    match time_unit.as_deref().unwrap_or(if metadata.placement.is_some() { "" } else { "s" }) {
        "min" => (interval * 60.0, TIME_UNITS[0].0),
        "h" | "hr" => (interval * 3600.0, TIME_UNITS[0].0),
        unit => {
            (*interval, TIME_UNITS.iter().find(|(_, names)| names.contains(&unit)).map_or(0, |known| known.0))
        }
    }
}

/// Builds the header, for values in this machine's byte order.
pub fn header(shape: &Shape, dtype: DType, metadata: &Metadata, notes: &mut Vec<Note>) -> Result<Vec<u8>> {
    let letters = letters(shape, dtype, metadata);
    let samples = if letters.last.is_some() { 1 } else { shape.channels() };
    let Some(&(code, ..)) = TYPES.iter().find(|known| (known.1, known.2) == (dtype, samples)) else {
        refuse!(Unsupported, "NIfTI has no type for {dtype}")
    };
    require!(
        letters.last != Some('c') || !letters.outer.contains('c'),
        Unsupported,
        "NIfTI cannot hold channels of colour pictures: write npy or TIFF"
    );
    let ([columns, rows, _], [slices, times, channels]) =
        (shape.size(), ['z', 't', 'c'].map(|letter| letters.length(shape, letter)));
    let sides = [columns, rows, slices, times, channels].map(|side| i16::try_from(side).unwrap_or(0));
    require!(
        !sides.contains(&0),
        Unsupported,
        "NIfTI-1 has sides of at most {}, and the shape is {shape}",
        i16::MAX
    );
    if metadata.has_lost_placement {
        notes.push(Note(
            "no affine is true of this result, so the file says that its place in the world is unknown"
                .into(),
        ));
    }
    let Placement { affine: sform, qform: own_qform, units, is_assumed } = placement(metadata);
    if is_assumed && sform.code != 0 {
        notes.push(Note("the input has no place in the world, so the result has the one that NiBabel assumes, which is not ITK's".into()));
    }
    let qform = own_qform.unwrap_or(sform);
    let (handedness, quaternion) = qform.decompose();
    if quaternion.is_none() && !qform.matrix.abs_diff_eq(sform.matrix, 1e-3) {
        notes.push(Note(
            "the result is sheared, which a qform cannot express, so only its sform is kept".into(),
        ));
    }
    if quaternion.is_none() && sform.decompose().1.is_none() {
        notes.push(Note(
            "the result's axes are not at right angles in the world, so ITK, and with it SimpleITK and ANTs, will not open the \
             file. Give --like to resample onto an upright grid, or make the voxels cubes with --spacing before a rotation"
                .into(),
        ));
    }
    let (qform, qform_code) = if quaternion.is_some() { (qform, qform.code) } else { (sform, 0) };
    let (spacing, quaternion) = (qform.spacing(), quaternion.map_or(DVec4::W, DVec4::from));

    let length = NIFTI_1.length + EXTENDER;
    let mut bytes = vec![0; length];
    let mut put = |offset: usize, field: &[u8]| bytes[offset..offset + field.len()].copy_from_slice(field);
    let floats =
        |values: &[f64]| values.iter().flat_map(|&value| (value as f32).to_ne_bytes()).collect::<Vec<_>>();
    let rank = if channels > 1 {
        5
    } else if times > 1 {
        4
    } else {
        shape.axes().len().min(3) as i16
    };
    let (interval, time_unit) = if times > 1 { timing(metadata) } else { (1.0, units & TIME_BITS) };
    // ITK opens a fifth dimension only if it has an intent.
    let (intent, parameters) = metadata.intent;
    put(NIFTI_1.intent_code, &if intent == 0 && channels > 1 { VECTORS } else { intent }.to_ne_bytes());
    put(NIFTI_1.intent_p1, &floats(&parameters));
    put(0, &(NIFTI_1.length as i32).to_ne_bytes());
    put(NIFTI_1.dim, bytemuck::bytes_of(&[rank, sides[0], sides[1], sides[2], sides[3], sides[4], 1, 1]));
    put(NIFTI_1.datatype, bytemuck::bytes_of(&[code, (8 * dtype.size() * samples) as i16]));
    put(NIFTI_1.pixdim, &floats(&[handedness, spacing.x, spacing.y, spacing.z, interval, 1.0, 1.0, 1.0]));
    put(NIFTI_1.vox_offset, &floats(&[length as f64]));
    put(NIFTI_1.scl_slope, &floats(&[1.0, 0.0]));
    put(NIFTI_1.xyzt_units, &[units & !TIME_BITS | time_unit]);
    put(NIFTI_1.qform_code, bytemuck::bytes_of(&[qform_code, sform.code]));
    let rotation = (quaternion * quaternion.w.signum()).truncate().to_array();
    let origin = qform.matrix.w_axis.truncate().to_array();
    put(
        NIFTI_1.quatern_b,
        &floats(&[&rotation, &origin, &sform.matrix.transpose().to_cols_array()[..12]].concat()),
    );
    put(NIFTI_1.magic, b"n+1\0");
    Ok(bytes)
}
