//! The place of an array's voxels in the world, as each family of tools reads it.

use glam::{DMat4, DVec3};

use crate::error::{Result, reading, require};
use crate::input::Input;
use crate::metadata::Unit;
use crate::placement::Placement;

/// NIfTI's code for the scanner's own coordinates.
const SCANNER: i16 = 1;
/// The factors between NIfTI's axes and ITK's.
pub const RAS_TO_LPS: DVec3 = DVec3::new(-1.0, -1.0, 1.0);

#[derive(Clone, Copy, PartialEq)]
pub enum Convention {
    NiBabel,
    /// x and y are reversed, and the qform wins unless the sform is the scanner's.
    Itk,
    /// The indices times the spacing. x counts from its far end if the affine's determinant is positive.
    Fsl,
}

pub struct Grid {
    /// The lengths in space, slowest first.
    pub axes: Vec<usize>,
    pub to_world: DMat4,
}

fn unit(input: &Input) -> Option<Unit> {
    input.metadata.spacing?.unit.filter(|&unit| unit != Unit::Inch)
}

fn to_world(placement: Placement, columns: usize, convention: Convention) -> DMat4 {
    let Placement { affine, qform, is_assumed, .. } = placement;
    match convention {
        Convention::NiBabel => affine.matrix,
        Convention::Itk if is_assumed => DMat4::from_scale(affine.spacing()),
        Convention::Itk => {
            let is_preferred = affine.decompose().1.is_some()
                && (affine.code == SCANNER
                    || qform.is_none_or(|qform| qform.matrix.abs_diff_eq(affine.matrix, 1e-3)));
            DMat4::from_scale(RAS_TO_LPS) * qform.filter(|_| !is_preferred).unwrap_or(affine).matrix
        }
        Convention::Fsl => {
            let flip = DMat4::from_translation(DVec3::X * (columns - 1) as f64)
                * DMat4::from_scale(DVec3::new(-1.0, 1.0, 1.0));
            DMat4::from_scale(qform.unwrap_or(affine).spacing())
                * if affine.matrix.determinant() > 0.0 { flip } else { DMat4::IDENTITY }
        }
    }
}

impl Grid {
    /// The world has the unit `length`, if the input's own is known.
    pub fn new(input: &Input, convention: Convention, length: Option<Unit>) -> anyhow::Result<Self> {
        let axes = input.spatial_axes();
        require!(
            (2..=3).contains(&axes.len()),
            InvalidArgument,
            "it has the shape {}, which is no image or volume",
            input.shape
        );
        let spacing = input.metadata.spacing.filter(|spacing| spacing.unit != Some(Unit::Inch));
        let printed = input.metadata.spacing.filter(|_| convention == Convention::Itk && spacing.is_none());
        let own = match input.metadata.placement {
            // ITK stores a TIFF's millimetres as dots per inch.
            None if let Some([x, y, _]) = printed.and_then(|printed| printed.in_unit(Unit::Millimetre)) => {
                DMat4::from_scale(DVec3::new(x, y, 1.0))
            }
            Some(placement) => to_world(placement, input.shape.size()[0], convention),
            None => DMat4::from_scale(spacing.map_or(DVec3::ONE, |spacing| spacing.step.into())),
        };
        let factor = unit(input).zip(length).map_or(1.0, |(own, length)| own.metres() / length.metres());
        let to_world = DMat4::from_scale(DVec3::splat(factor)) * own;
        require!(to_world.inverse().is_finite(), InvalidArgument, "its affine has no inverse");
        Ok(Self { axes, to_world })
    }

    /// The input and the reference in one world. That of NIfTI files is in millimetres.
    pub fn pair(input: &Input, reference: &Input, convention: Convention) -> Result<[Self; 2]> {
        let length = match (input.metadata.placement, unit(input), unit(reference)) {
            (_, None, Some(_)) | (_, Some(_), None) => None,
            (Some(_), ..) => Some(Unit::Millimetre),
            (None, own, _) => own,
        };
        let [from, to] =
            [input, reference].map(|array| reading(&array.path, || Self::new(array, convention, length)));
        let (from, to) = (from?, to?);
        let knows = |array: &Input| match (array.metadata.placement, array.metadata.spacing) {
            (Some(_), _) => "a place in the world",
            (None, Some(spacing)) if spacing.unit != Some(Unit::Inch) => "only the size of its pixels",
            _ => "neither a place in the world nor the size of its pixels",
        };
        reading(&reference.path, || {
            let (name, own, other) = (input.path.display(), knows(reference), knows(input));
            require!(own == other, InvalidArgument, "it records {own}, and {name} records {other}");
            let (own, other) = (to.axes.len(), from.axes.len());
            require!(own == other, InvalidArgument, "it has {own} axes in space, and {name} has {other}");
            Ok([from, to])
        })
    }

    pub fn size(&self) -> [usize; 3] {
        cutex_data::Shape::new(&self.axes, 1).size()
    }
}
