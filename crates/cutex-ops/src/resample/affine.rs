//! Affine maps of the plane.

/// A map from an output pixel's index to a place in the input, in which pixel `[x, y]` has its centre at `[x, y]`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Affine2d {
    matrix: [[f64; 3]; 2],
}

impl Affine2d {
    /// The map `[x, y] -> [a * x + b * y + c, d * x + e * y + f]` for `[[a, b, c], [d, e, f]]`.
    ///
    /// x comes first, as everywhere in cutex. SciPy's matrices have y first.
    pub const fn new(matrix: [[f64; 3]; 2]) -> Self {
        Self { matrix }
    }

    /// Turns the picture counter-clockwise about its centre, which lands on the output's, as
    /// `scipy.ndimage.rotate` does. Quarter turns are exact.
    pub fn rotation(degrees: f64, input_size: [usize; 2], output_size: [usize; 2]) -> Self {
        let quarters = (degrees / 90.0).round();
        let (sin, cos) = (degrees - 90.0 * quarters).to_radians().sin_cos();
        let (sin, cos) =
            [(sin, cos), (cos, -sin), (-sin, -cos), (-cos, sin)][quarters.rem_euclid(4.0) as usize];
        let [input, [x, y]] =
            [input_size, output_size].map(|size| size.map(|length| (length as f64 - 1.0) / 2.0));
        Self::new([[cos, -sin, input[0] - (cos * x - sin * y)], [sin, cos, input[1] - (sin * x + cos * y)]])
    }

    /// Stretches the picture so that the centres of its corner pixels land on the output's, as
    /// `scipy.ndimage.zoom` does.
    pub fn zoom(input_size: [usize; 2], output_size: [usize; 2]) -> Self {
        let [x, y] = [0, 1].map(|axis| {
            let [from, to] = [input_size, output_size].map(|size| size[axis].saturating_sub(1) as f64);
            let scale = if to == 0.0 { 1.0 } else { from / to };
            // The last pixel must not round to a place past the edge.
            if scale * to > from { scale.next_down() } else { scale }
        });
        Self::new([[x, 0.0, 0.0], [0.0, y, 0.0]])
    }

    /// The matrix, as [`new`](Self::new) takes it.
    pub const fn matrix(&self) -> [[f64; 3]; 2] {
        self.matrix
    }
}
