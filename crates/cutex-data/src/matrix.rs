//! Affine maps as three rows, which is the form in which `cutex-io` and `cutex-ops` exchange them.

use glam::{DMat4, DVec3};

/// The homogeneous matrix whose first three rows are these.
pub fn from_rows([x, y, z]: [[f64; 4]; 3]) -> DMat4 {
    DMat4::from_cols_array_2d(&[x, y, z, [0.0, 0.0, 0.0, 1.0]]).transpose()
}

/// The first three rows of a homogeneous matrix.
pub fn rows(matrix: DMat4) -> [[f64; 4]; 3] {
    [0, 1, 2].map(|row| matrix.row(row).to_array())
}

/// The scale factor of each axis, if the map only scales and shears.
///
/// A shear slides planes past each other, as in deskewing, and does not change the distance between them.
pub fn scales_of_shear(matrix: DMat4) -> Option<DVec3> {
    let diagonal = DVec3::new(matrix.x_axis.x, matrix.y_axis.y, matrix.z_axis.z);
    ((diagonal.element_product() / matrix.determinant() - 1.0).abs() < 1e-12).then(|| diagonal.abs())
}
