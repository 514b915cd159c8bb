//! The position of a volume in the world, as NIfTI records it.

use glam::{DMat3, DMat4, DQuat, DVec3};

/// A map from a voxel's `[x, y, z, 1]` to a world, with NIfTI's code for that world. The code 0 means unknown.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Affine {
    pub matrix: DMat4,
    pub code: i16,
}

/// NIfTI's code for coordinates that are aligned to something unspecified.
pub const ALIGNED: i16 = 2;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Placement {
    /// The map that readers use.
    pub affine: Affine,
    /// The qform of a file that also has an sform. It may lead to another world, such as the scanner's.
    pub qform: Option<Affine>,
    /// NIfTI's `xyzt_units`.
    pub units: u8,
    /// Whether the file has neither form, so that the affine is only what NiBabel assumes, or follows from that.
    pub is_assumed: bool,
}

impl Affine {
    /// Its handedness and its rotation. It has no rotation if it has a shear, which neither a qform nor ITK can hold.
    pub fn decompose(&self) -> (f64, Option<DQuat>) {
        let linear = DMat3::from_mat4(self.matrix);
        let handedness = linear.determinant().signum();
        let rotation = linear * DMat3::from_diagonal(DVec3::new(1.0, 1.0, handedness) / self.spacing());
        let is_rigid = (rotation.transpose() * rotation).abs_diff_eq(DMat3::IDENTITY, 1e-4);
        (handedness, is_rigid.then(|| DQuat::from_mat3(&rotation)))
    }

    /// The lengths of a step along x, y and z.
    pub fn spacing(&self) -> DVec3 {
        DVec3::from([0, 1, 2].map(|axis| DMat3::from_mat4(self.matrix).col(axis).length()))
    }
}

impl Placement {
    /// The placement of a resampled volume. `map` leads from its voxels to the original's.
    pub fn after(self, map: DMat4) -> Self {
        let compose = |affine: Affine| Affine { matrix: affine.matrix * map, ..affine };
        Self { affine: compose(self.affine), qform: self.qform.map(compose), ..self }
    }
}
