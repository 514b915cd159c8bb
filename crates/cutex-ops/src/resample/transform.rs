//! The kinds of coordinate transform.

use cutex::{Buffer, D2, D3, Rank, Slice};
use cutex_kernels::resample::edge::MAX_COORDINATE;
use cutex_kernels::resample::mapping::{Layout, MAX_FIXED_POINT, Mapping, TransformKind};
use glam::{DMat3, DVec3};

use super::affine::bounds;
use super::{Affine, Options, Space};
use crate::Result;
use crate::error::ensure;

/// A projective map from an output pixel's index to a position in the input image. A pixel on the horizon, where `w` is
/// 0, maps to infinity, and gets the fill value in every mode but `Nearest`.
#[doc(alias = "homography")]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Perspective {
    matrix: [[f64; 3]; 3],
}

impl Perspective {
    /// The map `[x, y] -> [u / w, v / w]`, where `[u, v, w]` is the matrix times `[x, y, 1]`.
    pub const fn new(matrix: [[f64; 3]; 3]) -> Self {
        Self { matrix }
    }

    /// The matrix, as [`new`](Self::new) takes it.
    pub const fn matrix(&self) -> [[f64; 3]; 3] {
        self.matrix
    }

    /// Like [`Affine::fitted`]. It also returns `None` if the horizon crosses the input.
    pub fn fitted(&self, [columns, rows]: [usize; 2]) -> Option<(Self, [usize; 2])> {
        let matrix = DMat3::from_cols_array_2d(&self.matrix).transpose();
        let inverse = matrix.inverse();
        let (first, [columns, rows, _]) = bounds([columns, rows, 1], |corner| {
            let point = inverse * corner.with_z(1.0);
            if point.z * inverse.z_axis.z > 0.0 { (point / point.z).with_z(0.0) } else { DVec3::NAN }
        })?;
        let moved = matrix * DMat3::from_translation(first.truncate());
        Some((Self::new(moved.transpose().to_cols_array_2d()), [columns, rows]))
    }
}

/// The map from each output pixel to its position in the input. It is converted with `into` from a reference to any of
/// these:
///
/// | | As in |
/// |---|---|
/// | An [`Affine`] map | `scipy.ndimage.affine_transform` |
/// | A [`Perspective`] map, for images | `skimage.transform.warp` |
/// | A buffer of the output's size, whose elements are `[x, y]` or `[x, y, z]` in `f32` or `f64` | `scipy.ndimage.map_coordinates`. A NaN gives the fill value |
#[derive(Clone, Copy)]
pub struct Transform<'a, D: Space>(Mapping<'a, D>);

impl<D: Space> std::fmt::Debug for Transform<'_, D> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Transform").finish_non_exhaustive()
    }
}

fn base_mapping<'a, D: Layout>(kind: TransformKind) -> Mapping<'a, D> {
    let (map, precise_map) = (Slice::default(), Slice::default());
    Mapping { matrix: [[0.0; 4]; 3], map, precise_map, kind, mode: Default::default(), fill: 0.0 }
}

impl<D: Space> From<&Affine<D>> for Transform<'_, D> {
    fn from(affine: &Affine<D>) -> Self {
        Self(Mapping { matrix: affine.matrix, ..base_mapping(TransformKind::Affine) })
    }
}

impl From<&Perspective> for Transform<'_, D2> {
    fn from(perspective: &Perspective) -> Self {
        Self(Mapping {
            matrix: perspective.matrix.map(|[a, b, c]| [a, b, 0.0, c]),
            ..base_mapping(TransformKind::Perspective)
        })
    }
}

macro_rules! maps {
    ($($rank:ty: $point:ty => $field:ident $kind:ident),*) => {$(
        impl<'a> From<&'a Buffer<$rank, $point>> for Transform<'a, $rank> {
            fn from(map: &'a Buffer<$rank, $point>) -> Self {
                Self(Mapping { $field: map.slice(), ..base_mapping(TransformKind::$kind) })
            }
        }
    )*};
}
maps!(
    D2: [f32; 2] => map Map, D2: [f64; 2] => precise_map PreciseMap,
    D3: [f32; 3] => map Map, D3: [f64; 3] => precise_map PreciseMap
);

impl<'a, D: Space> Transform<'a, D> {
    pub(super) fn affine(&self) -> Option<Affine<D>> {
        (self.0.kind == TransformKind::Affine).then(|| Affine::of(self.0.matrix))
    }

    /// Validates the transform for an output of this size, and returns the argument for the kernels.
    pub(super) fn checked(self, options: &Options, size: D::Of<usize>) -> Result<Mapping<'a, D>> {
        let (mut mapping, size) =
            (Mapping { mode: options.mode, fill: options.fill, ..self.0 }, D::pad(size, 1));
        let reach = mapping.matrix.map(|row| {
            row.iter()
                .zip(size.iter().chain(&[1]))
                .map(|(factor, &length)| factor.abs() * length as f64)
                .sum::<f64>()
        });
        let map_size = match mapping.kind {
            TransformKind::Map => <D as Rank>::pad(mapping.map.size(), 1).map(|length| length as usize),
            TransformKind::PreciseMap => {
                <D as Rank>::pad(mapping.precise_map.size(), 1).map(|length| length as usize)
            }
            _ => size,
        };
        ensure!(
            map_size == size,
            Shape,
            "the map of coordinates has the size {:?}, and the output {:?}; they must be equal",
            &map_size[..D::AXES],
            &size[..D::AXES]
        );
        ensure!(
            reach.iter().all(|&bound| bound <= MAX_COORDINATE),
            Argument,
            "the transform gives coordinates that are not finite, or beyond {MAX_COORDINATE:e}"
        );
        if mapping.kind == TransformKind::Affine && reach.iter().all(|&bound| bound <= MAX_FIXED_POINT) {
            mapping.kind = TransformKind::NearAffine;
        }
        Ok(mapping)
    }
}
