//! Affine maps.

use std::marker::PhantomData;

use cutex::{D2, D3};
use glam::{DMat4, DVec3};

use super::Space;
use crate::angle::sin_cos;
use crate::data::matrix::{from_rows, rows};

/// A coordinate counts as a whole number within so many pixels.
const WHOLE_TOLERANCE: f64 = 1e-9;
/// A corner that sticks out by less than so many pixels does not enlarge a fitted output.
const FIT_TOLERANCE: f64 = 1e-6;

/// The first pixel and the size of the smallest box of whole pixels around the images of an input's corners.
pub(super) fn bounds(input_size: [usize; 3], image: impl Fn(DVec3) -> DVec3) -> Option<(DVec3, [usize; 3])> {
    let last = DVec3::from(input_size.map(|length| length as f64 - 1.0));
    let corners =
        (0..8).map(|bits| image(last * DVec3::from([1, 2, 4].map(|bit| f64::from(bits & bit != 0)))));
    let (mut low, mut high) = (DVec3::INFINITY, DVec3::NEG_INFINITY);
    for corner in corners {
        corner.is_finite().then_some(())?;
        (low, high) = (low.min(corner), high.max(corner));
    }
    let first = (low + FIT_TOLERANCE).floor();
    Some((first, ((high - FIT_TOLERANCE).ceil() - first + 1.0).to_array().map(|length| length as usize)))
}

/// A map from an output pixel's index to a position in the input. Pixel centres have whole coordinates.
///
/// x comes first, as everywhere in cutex. SciPy's matrices have it last.
#[derive(Clone, Copy, Debug)]
pub struct Affine<D: Space> {
    /// An image's matrix leaves z unchanged.
    pub(super) matrix: [[f64; 4]; 3],
    rank: PhantomData<D>,
}

/// An affine map for images.
pub type Affine2d = Affine<D2>;
/// An affine map for volumes.
pub type Affine3d = Affine<D3>;

impl<D: Space> PartialEq for Affine<D> {
    fn eq(&self, other: &Self) -> bool {
        self.matrix == other.matrix
    }
}

impl Affine<D2> {
    /// The map `[x, y] -> [a * x + b * y + c, d * x + e * y + f]` for `[[a, b, c], [d, e, f]]`.
    pub const fn new([[a, b, c], [d, e, f]]: [[f64; 3]; 2]) -> Self {
        Self::of([[a, b, 0.0, c], [d, e, 0.0, f], [0.0, 0.0, 1.0, 0.0]])
    }

    /// The matrix, as `new` takes it.
    pub const fn matrix(&self) -> [[f64; 3]; 2] {
        let [[a, b, _, c], [d, e, _, f], _] = self.matrix;
        [[a, b, c], [d, e, f]]
    }
}

impl Affine<D3> {
    /// The map whose rows give the input's x, y and z: the factors of the output's x, y and z, and an offset.
    pub const fn new(matrix: [[f64; 4]; 3]) -> Self {
        Self::of(matrix)
    }

    /// The matrix, as `new` takes it.
    pub const fn matrix(&self) -> [[f64; 4]; 3] {
        self.matrix
    }

    /// A rotation about any axis through the centre. [`rotation`](Self::rotation) is the case `[0, 0, 1]`. An axis of
    /// length zero gives a map that `warp` refuses.
    pub fn rotation_about(
        axis: [f64; 3],
        degrees: f64,
        input_size: [usize; 3],
        output_size: [usize; 3],
    ) -> Self {
        let (length, (sin, cos)) = (axis[0].hypot(axis[1]).hypot(axis[2]), sin_cos(degrees));
        let unit = axis.map(|part| part / length);
        let [x, y, z] = unit;
        let cross = [[0.0, -z, y], [z, 0.0, -x], [-y, x, 0.0]];
        let entry = |i: usize, j: usize| {
            let along = unit[i] * unit[j];
            along + cos * (f64::from(i == j) - along) + sin * cross[i][j]
        };
        Self::centered([0, 1, 2].map(|i| [0, 1, 2].map(|j| entry(i, j))), input_size, output_size)
    }
}

impl<D: Space> Affine<D> {
    pub(super) const fn of(matrix: [[f64; 4]; 3]) -> Self {
        Self { matrix, rank: PhantomData }
    }

    /// This map with its output moved, and the size of the smallest output that then holds all of the input. There is none
    /// if the map has no inverse.
    pub fn fitted(&self, input_size: D::Of<usize>) -> Option<(Self, D::Of<usize>)> {
        let matrix = from_rows(self.matrix);
        let inverse = matrix.inverse();
        let (first, size) = bounds(D::pad(input_size, 1), |corner| inverse.transform_point3(corner))?;
        Some((Self::of(rows(matrix * DMat4::from_translation(first))), D::trim(size)))
    }

    /// The map without its rounding errors, if it takes every pixel of an output of this size onto a whole pixel.
    pub(crate) fn on_whole_pixels(&self, output_size: [usize; 3]) -> Option<Self> {
        let [x, y, z] = output_size.map(|length| length as f64 - 1.0);
        let error = |row: &[f64; 4]| -> f64 {
            row.iter().zip([x, y, z, 1.0]).map(|(entry, span)| (entry - entry.round()).abs() * span).sum()
        };
        let is_whole = self.matrix.iter().all(|row| error(row) < WHOLE_TOLERANCE);
        is_whole.then(|| Self::of(self.matrix.map(|row| row.map(f64::round))))
    }

    /// The map with this linear part that takes the centre of the output to the centre of the input.
    #[doc(hidden)]
    pub fn centered(linear: [[f64; 3]; 3], input_size: D::Of<usize>, output_size: D::Of<usize>) -> Self {
        let [input, [x, y, z]] =
            [input_size, output_size].map(|size| D::pad(size, 1).map(|length| (length as f64 - 1.0) / 2.0));
        Self::of([0, 1, 2].map(|axis| {
            let [a, b, c] = linear[axis];
            [a, b, c, input[axis] - (a * x + b * y + c * z)]
        }))
    }

    /// Rotates an image, or each plane of a volume, counter-clockwise about its centre, which lands on the
    /// output's, as `scipy.ndimage.rotate` does. Quarter turns are exact.
    pub fn rotation(degrees: f64, input_size: D::Of<usize>, output_size: D::Of<usize>) -> Self {
        let (sin, cos) = sin_cos(degrees);
        Self::centered([[cos, -sin, 0.0], [sin, cos, 0.0], [0.0, 0.0, 1.0]], input_size, output_size)
    }

    /// Scales the input so that the centres of its corner pixels land on the output's, as
    /// `scipy.ndimage.zoom` does.
    pub fn zoom(input_size: D::Of<usize>, output_size: D::Of<usize>) -> Self {
        let [x, y, z] = [0, 1, 2].map(|axis| {
            let [from, to] =
                [input_size, output_size].map(|size| D::pad(size, 1)[axis].saturating_sub(1) as f64);
            let scale = if to == 0.0 { 1.0 } else { from / to };
            // The last pixel must not round to a position past the edge.
            if scale * to > from { scale.next_down() } else { scale }
        });
        Self::of([[x, 0.0, 0.0, 0.0], [0.0, y, 0.0, 0.0], [0.0, 0.0, z, 0.0]])
    }
}
