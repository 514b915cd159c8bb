//! The texture instructions: sample, sample at a level of detail, gather.

use crate::blend::blend;
use crate::coordinate::{
    face_position, fold, linear_taps, nearest, normalized_bits, normalized_position, steps, texel_position,
};
use crate::footprint::Planes;
use crate::{Address, Filter, Format, Level, SamplerState, Shape, cube};

/// A texture unit set up for one texture. Results are an integer, or an `f32`'s bits, for each channel.
#[derive(Clone, Copy, Debug)]
pub struct Unit<'a> {
    /// The texels' format.
    pub format: Format,
    /// The texture's geometry.
    pub shape: Shape,
    /// Whether it is a mipmap, even one of a single level.
    pub mipmapped: bool,
    /// The sampler.
    pub sampler: &'a SamplerState,
}

/// Where a sample falls: a fixed-point position along each filtered axis, and an integer index along each other axis.
type Place = [i32; 3];

impl Unit<'_> {
    /// Samples a texture of one level. A cubemap takes a direction whose largest component is 1 or -1.
    #[inline(always)]
    pub fn sample(&self, level: &Level<'_>, coordinate: [f32; 3], layer: u32) -> [u32; 4] {
        let place = self.locate(level.size, coordinate, layer);
        match self.sampler.filter {
            Filter::Point => self.format.decode(self.point(level, place)),
            Filter::Linear => self.filter(level, place),
        }
    }

    #[inline(never)]
    fn filter(&self, level: &Level<'_>, place: Place) -> [u32; 4] {
        blend(self.format, &[self.planes(level, place, 256)])
    }

    /// Samples a mipmap of `count` levels.
    #[inline(never)]
    pub fn sample_level<'l>(
        &self,
        count: u32,
        level: &dyn Fn(u32) -> Level<'l>,
        coordinate: [f32; 3],
        layer: u32,
        lod: f32,
    ) -> [u32; 4] {
        let (index, part) = self.choose_level(count, lod);
        // With anisotropy, even a single texel passes through the filter, which flushes subnormals and blends
        // normalized integers in 16 bits.
        if self.sampler.mip_filter == Filter::Point && self.sampler.max_anisotropy == 1 {
            return self.sample(&level(index), coordinate, layer);
        }
        let planes = |index: u32, weight: u32| {
            let level = level(index);
            self.planes(&level, self.locate(level.size, coordinate, layer), weight)
        };
        match part {
            0 => blend(self.format, &[planes(index, 256)]),
            _ => blend(self.format, &[planes(index, 256 - part), planes(index + 1, part)]),
        }
    }

    /// The level that a sample reads, and the weight of the next one, in units of 1/256.
    #[inline(always)]
    pub(crate) fn choose_level(&self, count: u32, lod: f32) -> (u32, u32) {
        let [least, most] = self.sampler.lod_range;
        let lod = ((lod * 256.0) as i32).saturating_add(self.sampler.lod_bias);
        let lod = (lod.min(most).max(least).max(0) as u32).min((count - 1) << 8);
        if self.sampler.mip_filter == Filter::Point { ((lod + 128) >> 8, 0) } else { (lod >> 8, lod & 255) }
    }

    /// One channel of the four texels that a linear filter would blend, in the hardware's order.
    pub fn gather(&self, level: &Level<'_>, coordinate: [f32; 2], channel: usize) -> [u32; 4] {
        let [x, y, _] = self.locate(level.size, [coordinate[0], coordinate[1], 0.0], 0);
        let [x, y] = [steps(x) >> 8, steps(y) >> 8];
        [[x, y + 1], [x + 1, y + 1], [x + 1, y], [x, y]].map(|[x, y]| {
            let stored = self.read(level, [x, y, 0]);
            if self.format.channel.is_integer() {
                self.format.decode(stored)[channel]
            } else {
                blend(self.format, &[Planes::single(stored, 256)])[channel]
            }
        })
    }

    /// Converts a coordinate and a layer to a [`Place`]. A layer past the end is clamped to the last one.
    #[inline(always)]
    pub(crate) fn locate(&self, size: [u32; 3], coordinate: [f32; 3], layer: u32) -> Place {
        let bits = |axis| normalized_bits(self.shape, self.mipmapped, size, axis);
        if self.shape.is_cube() {
            let (face, [s, t]) = cube::project(coordinate);
            let first = 6 * layer.min(size[2] / 6 - 1) as i32;
            let side = size[0];
            return [face_position(s, side, bits(0)), face_position(t, side, bits(1)), first + face as i32];
        }
        let mut place = [0; 3];
        for axis in 0..3 {
            place[axis] = if axis >= self.shape.axes() {
                layer.min(size[axis] - 1) as i32
            } else if self.sampler.normalized {
                normalized_position(coordinate[axis], size[axis], self.sampler.address[axis], bits(axis))
            } else {
                texel_position(coordinate[axis])
            };
        }
        place
    }

    #[inline(always)]
    fn read(&self, level: &Level<'_>, index: [i32; 3]) -> [u32; 4] {
        let folded = |axis: usize| fold(index[axis], level.size[axis], self.sampler.address[axis]);
        level.stored(self.format, [folded(0), folded(1), folded(2)]).unwrap_or(self.sampler.border)
    }

    #[inline(always)]
    fn point(&self, level: &Level<'_>, place: Place) -> [u32; 4] {
        let index = |axis: usize| if axis < self.shape.axes() { nearest(place[axis]) } else { place[axis] };
        self.read(level, [index(0), index(1), index(2)])
    }

    #[inline]
    fn planes(&self, level: &Level<'_>, place: Place, weight: u32) -> Planes {
        if self.sampler.filter == Filter::Point {
            return Planes::single(self.point(level, place), weight);
        }
        let (mut first, mut fraction) = (place, [0; 3]);
        for axis in 0..self.shape.axes() {
            let address = if self.sampler.seamless { Address::Border } else { self.sampler.address[axis] };
            (first[axis], fraction[axis]) = linear_taps(place[axis], level.size[axis], address);
        }
        if self.sampler.seamless {
            return self.seamless_planes(level, first, fraction, weight);
        }
        Planes::cell(fraction, weight, false, |[x, y, z]| {
            self.read(level, [first[0] + x as i32, first[1] + y as i32, first[2] + z as i32])
        })
    }

    fn seamless_planes(&self, level: &Level<'_>, first: [i32; 3], fraction: [u32; 3], weight: u32) -> Planes {
        let face = first[2] % 6;
        let find = |x: usize, y: usize| {
            cube::across_edge(face as usize, [first[0] + x as i32, first[1] + y as i32], level.size[0])
        };
        let corner = (0..4).find(|corner| find(corner & 1, corner >> 1).is_none());
        let mut planes = Planes::cell(fraction, weight, corner.is_some(), |[x, y, _]| {
            find(x, y)
                .map_or([0; 4], |(other, [x, y])| self.read(level, [x, y, first[2] - face + other as i32]))
        });
        if let Some(corner) = corner {
            planes.spread_corner(corner);
        }
        planes
    }
}
