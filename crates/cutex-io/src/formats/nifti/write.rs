//! Writes the header of a NIfTI-1 file.

use anyhow::Result;
use cutex_data::{DType, Shape};
use glam::{DMat3, DMat4, DQuat, DVec3, DVec4};

use super::header::{EXTENDER, NIFTI_1, TYPES};
use crate::error::{Note, refuse, require};
use crate::metadata::{Metadata, Spacing, Unit, nifti_units};
use crate::placement::{Affine, Placement};

/// The placement to record. Without one, the file gets the spacing, and says that its position is unknown.
fn placement(metadata: &Metadata) -> Placement {
    metadata.placement.unwrap_or_else(|| {
        let spacing = metadata.spacing.filter(|spacing| spacing.unit != Some(Unit::Inch));
        let Spacing { step, unit } = spacing.unwrap_or(Spacing::new([1.0; 3], None));
        let (units, factor) = nifti_units(unit);
        let affine = Affine { matrix: DMat4::from_scale(DVec3::from(step) * factor), code: 0 };
        Placement { affine, qform: None, units }
    })
}

/// The handedness and the rotation of an affine. The rotation is `None` if it has a shear, which a qform cannot hold.
fn decompose(affine: &Affine) -> (f64, Option<DVec4>) {
    let linear = DMat3::from_mat4(affine.matrix);
    let handedness = linear.determinant().signum();
    let rotation = linear * DMat3::from_diagonal(DVec3::new(1.0, 1.0, handedness) / affine.spacing());
    let is_rigid = (rotation.transpose() * rotation).abs_diff_eq(DMat3::IDENTITY, 1e-4);
    (handedness, is_rigid.then(|| DQuat::from_mat3(&rotation).into()))
}

/// What comes before the values, which are in this machine's byte order.
pub fn header(shape: &Shape, dtype: DType, metadata: &Metadata, notes: &mut Vec<Note>) -> Result<Vec<u8>> {
    let Some(&(code, ..)) = TYPES.iter().find(|known| (known.1, known.2) == (dtype, shape.channels())) else {
        refuse!(Unsupported, "NIfTI has channels only as RGB or RGBA of uint8: write npy or TIFF")
    };
    let sides = shape.size().map(|side| i16::try_from(side).unwrap_or(0));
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
    let Placement { affine: sform, qform: own_qform, units } = placement(metadata);
    let qform = own_qform.unwrap_or(sform);
    let (handedness, quaternion) = decompose(&qform);
    if quaternion.is_none() && !qform.matrix.abs_diff_eq(sform.matrix, 1e-3) {
        notes.push(Note(
            "the result is sheared, which a qform cannot express, so only its sform is kept".into(),
        ));
    }
    let (qform, qform_code) = if quaternion.is_some() { (qform, qform.code) } else { (sform, 0) };
    let (spacing, quaternion) = (qform.spacing(), quaternion.unwrap_or(DVec4::W));

    let length = NIFTI_1.length + EXTENDER;
    let mut bytes = vec![0; length];
    let mut put = |offset: usize, field: &[u8]| bytes[offset..offset + field.len()].copy_from_slice(field);
    let floats =
        |values: &[f64]| values.iter().flat_map(|&value| (value as f32).to_ne_bytes()).collect::<Vec<_>>();
    let rank = shape.axes().len().min(3) as i16;
    put(0, &(NIFTI_1.length as i32).to_ne_bytes());
    put(NIFTI_1.dim, bytemuck::bytes_of(&[rank, sides[0], sides[1], sides[2], 1, 1, 1, 1]));
    put(NIFTI_1.datatype, bytemuck::bytes_of(&[code, (8 * dtype.size() * shape.channels()) as i16]));
    put(NIFTI_1.pixdim, &floats(&[handedness, spacing.x, spacing.y, spacing.z, 1.0, 1.0, 1.0, 1.0]));
    put(NIFTI_1.vox_offset, &floats(&[length as f64]));
    put(NIFTI_1.scl_slope, &floats(&[1.0, 0.0]));
    put(NIFTI_1.xyzt_units, &[units]);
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
