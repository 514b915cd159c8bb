//! The texels that one sample blends, and their weights.
//!
//! Weights are integers that sum to 256. They are not products of per-axis weights: the hardware splits 256
//! between levels, then between planes, then columns, then rows, and rounds at each split.

/// One texel of a sample.
#[derive(Clone, Copy, Default)]
pub(crate) struct Tap {
    pub stored: [u32; 4],
    pub weight: u32,
    /// Whether the tap's weight was above 0 before the rounding within its plane. If so, a NaN, an infinity or the sign
    /// of a zero affects the result even if the weight then rounds to 0.
    pub live: bool,
}

/// Two by two texels of one plane, row by row.
pub(crate) type Quad = [Tap; 4];

/// The planes of one level that a sample touches.
#[derive(Clone, Copy, Default)]
pub(crate) struct Planes {
    quads: [Quad; 2],
    count: usize,
}

impl Planes {
    /// A single texel with all of `weight`.
    #[inline(always)]
    pub fn single(stored: [u32; 4], weight: u32) -> Self {
        let mut planes = Self { count: 1, ..Self::default() };
        planes.quads[0][0] = Tap { stored, weight, live: true };
        planes
    }

    /// Distributes `weight` among the corners `[x, y, z]`, each 0 or 1, of a cell. `fraction` is in units of 1/256.
    /// `all_live` marks every tap as live, which is the case at the corner of a seamless cubemap.
    #[inline(always)]
    pub fn cell(
        fraction: [u32; 3],
        weight: u32,
        all_live: bool,
        read: impl Fn([usize; 3]) -> [u32; 4],
    ) -> Self {
        let [a, b, c] = fraction;
        let near = share(weight, 256 - c);
        let mut planes = Self { count: 1 + usize::from(c != 0), ..Self::default() };
        for (z, plane_weight) in [near, weight - near].into_iter().enumerate().take(planes.count) {
            for (corner, weight) in quad_weights(a, b, plane_weight).into_iter().enumerate() {
                let [x, y] = [corner & 1, corner >> 1];
                if all_live || (plane_weight != 0 && (x == 0 || a != 0) && (y == 0 || b != 0)) {
                    planes.quads[z][corner] = Tap { stored: read([x, y, z]), weight, live: true };
                }
            }
        }
        planes
    }

    /// Redistributes the weight of a tap beyond a cube's corner, where there is no texel, to the other three taps.
    pub fn spread_corner(&mut self, corner: usize) {
        let quad = &mut self.quads[0];
        let weight = core::mem::take(&mut quad[corner]).weight;
        let third = (weight + 1) / 3;
        quad[corner ^ 1].weight += third;
        quad[corner ^ 2].weight += third;
        quad[corner ^ 3].weight += weight - 2 * third;
    }

    #[inline(always)]
    pub fn quads(&self) -> &[Quad] {
        &self.quads[..self.count]
    }
}

#[inline(always)]
pub(crate) fn share(weight: u32, fraction: u32) -> u32 {
    (weight * fraction + 128) >> 8
}

/// Splits `weight` over a quad, for the fractions `a` along x and `b` along y.
#[inline(always)]
pub(crate) fn quad_weights(a: u32, b: u32, weight: u32) -> [u32; 4] {
    let right = share(weight, a);
    let left = weight - right;
    let (first, last) = (share(left, 256 - b), share(right, b));
    [first, right - last, left - first, last]
}
