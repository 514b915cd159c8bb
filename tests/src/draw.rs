//! Generates a random case from a seed.

use cutex::f16;
use cutex_test_kernels::probe::Query;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64;

use crate::case::{
    Address, Case, Compression, Format, Geometry, Number, Operation, Purpose, ReadMode, Series, Settings,
    Setup, Storage,
};
use crate::run::{BUFFER_TYPES, TYPES};
use crate::run_compressed::COMPRESSED_TYPES;

const ODD_FLOATS: [f32; 16] = [
    f32::NAN,
    f32::INFINITY,
    f32::MAX,
    f32::MIN_POSITIVE,
    1e-40,
    1e-10,
    0.0,
    0.5,
    1.0,
    2.0,
    65_536.0,
    131_072.0,
    8_388_607.5,
    2_147_483_648.0,
    1e20,
    0.999_999_94,
];

struct Draw(Pcg64);

impl Setup {
    pub fn draw(series: Series, seed: u64, purpose: Purpose) -> Self {
        Draw(Pcg64::seed_from_u64(seed)).setup(series, seed, purpose)
    }
}

impl Case {
    pub fn draw(series: Series, seed: u64, queries: usize, purpose: Purpose) -> Self {
        let mut draw = Draw(Pcg64::seed_from_u64(seed));
        let setup = draw.setup(series, seed, purpose);
        let is_measured = purpose == Purpose::Witness && setup.operation == Operation::Gradients;
        let style = draw.below(6);
        let levels = (0..setup.levels).map(|level| {
            let size = setup.level_size(level);
            let count = size.iter().product::<usize>() * setup.format.channels;
            if setup.format.compression != Compression::None {
                draw.blocks(setup.format.compression, size)
            } else if is_measured && !setup.holds_noise() {
                (level as f32).to_le_bytes().repeat(count)
            } else {
                draw.texels(setup.format, count, if is_measured { 1 } else { style })
            }
        });
        let levels = levels.collect();
        Self { setup, levels, queries: (0..queries).map(|_| draw.query(&setup, purpose)).collect() }
    }
}

impl Draw {
    fn pick<T: Copy>(&mut self, from: &[T]) -> T {
        *from.choose(&mut self.0).unwrap()
    }

    fn below(&mut self, end: usize) -> usize {
        self.0.random_range(0..end as u32) as usize
    }

    fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == 0
    }

    fn between(&mut self, low: f32, high: f32) -> f32 {
        low + (high - low) * self.0.random::<f32>()
    }

    fn power_of_two(&mut self, exponents: std::ops::RangeInclusive<i32>) -> f32 {
        f32::from_bits(((127 + self.0.random_range(exponents)) as u32) << 23)
    }

    fn odd_float(&mut self) -> f32 {
        if self.one_in(4) {
            f32::from_bits(self.0.random())
        } else {
            self.pick(&ODD_FLOATS) * self.pick(&[1.0f32, -1.0])
        }
    }

    fn setup(&mut self, series: Series, seed: u64, purpose: Purpose) -> Setup {
        use {Operation::*, Storage::*};
        let plain = [
            (Array, Sample),
            (Array, Sample),
            (Array, Sample),
            (Array, Sample),
            (Array, Sample),
            (Array, Fetch),
            (Array, Gather),
            (Array, Surface),
            (Mipmap, Lod),
            (Mipmap, Lod),
            (Mipmap, Lod),
            (Mipmap, Lod),
            (Mipmap, Gradients),
            (Mipmap, Surface),
            (Pitched, Sample),
            (Pitched, Fetch),
            (Pitched, Gather),
            (Linear, Fetch),
        ];
        let compressed = [
            (Array, Sample),
            (Array, Sample),
            (Array, Fetch),
            (Array, Gather),
            (Mipmap, Lod),
            (Mipmap, Lod),
            (Mipmap, Gradients),
        ];
        let (storage, operation) = self.pick(match (series, purpose) {
            (Series::Plain, _) => &plain,
            (Series::Compressed, Purpose::Devices) => &compressed,
            (Series::Compressed, Purpose::Witness) => &compressed[..6],
            (Series::Anisotropic, _) => &[(Mipmap, Gradients)],
        });
        let ramp = purpose == Purpose::Witness && operation == Gradients;
        let (geometry, format) = loop {
            let (geometry, format) = match (storage, operation) {
                _ if series == Series::Compressed => self.pick(COMPRESSED_TYPES).0,
                (Linear, _) => (Geometry::D1, self.pick(BUFFER_TYPES).0),
                (Pitched, _) | (_, Gather) => (Geometry::D2, self.pick(BUFFER_TYPES).0),
                _ => self.pick(TYPES).0,
            };
            let is_f32 = (format.number, format.channel_bytes) == (Number::Float, 4);
            // Integer formats are not filtered and expose few bugs, so most of them are rejected.
            if !(geometry.is_cube() && operation == Fetch)
                && (operation != Gather || geometry == Geometry::D2)
                && (series != Series::Anisotropic || (geometry.axes() == 2 && format.is_filterable()))
                && (!ramp || is_f32)
                && (format.is_filterable() || self.one_in(3))
            {
                break (geometry, format);
            }
        };
        let mut size = self.size(geometry, storage, operation, purpose);
        if series == Series::Anisotropic && ramp {
            // An anisotropic footprint spans many texels, so it needs a larger texture.
            size[0] = 32 + self.below(97);
            size[1] = if geometry.is_cube() { size[0] } else { 32 + self.below(97) };
            size[2] = size[2].min(if geometry.is_cube() { 12 } else { 2 });
        }
        let most = size[..geometry.axes()].iter().max().unwrap().ilog2() as usize + 1;
        let levels = if storage != Mipmap {
            1
        } else if self.one_in(4) {
            1 + self.below(most)
        } else {
            most
        };
        let mut sampler = self.sampler(geometry, format, storage == Mipmap);
        sampler.normalized &= operation != Fetch && !(operation == Gather && series == Series::Compressed);
        if !sampler.normalized {
            sampler.address =
                sampler.address.map(|mode| if mode == Address::Border { mode } else { Address::Clamp });
        }
        if ramp {
            sampler = Settings { address: [Address::Clamp; 3], mip_linear: true, ..sampler };
        }
        if series != Series::Plain && operation == Gradients {
            sampler.anisotropy = self.pick(&[2, 4, 8, 16, 16]);
            sampler.linear |= ramp;
        }
        Setup {
            seed,
            geometry,
            format,
            storage,
            operation,
            size,
            levels,
            channel: self.below(format.channels),
            sampler,
        }
    }

    fn size(
        &mut self,
        geometry: Geometry,
        storage: Storage,
        operation: Operation,
        purpose: Purpose,
    ) -> [usize; 3] {
        let limit: [usize; 3] = match (geometry, storage) {
            (Geometry::D3, _) => [16_384; 3],
            (Geometry::Layered1d, _) => [32_768, 2048, 1],
            (Geometry::Layered2d, _) => [32_768, 32_768, 2048],
            (Geometry::Cube | Geometry::LayeredCube, _) => {
                [if purpose == Purpose::Witness { 70 } else { 300 }; 3]
            }
            (_, Storage::Mipmap) => [32_768; 3],
            (Geometry::D1, _) if operation == Operation::Surface => [32_768; 3],
            (_, Storage::Pitched) => [131_070, 65_000, 1],
            _ => [131_072, 65_536, 1],
        };
        let mut size = [0, 1, 2]
            .map(|axis| if axis >= geometry.rank() || self.one_in(8) { 1 } else { 1 + self.below(19) });
        if self.one_in(3) {
            // One long axis: at the limit, at a power of two, next to one, or anywhere.
            size = size.map(|length| length.min(3));
            let axis = if geometry.is_cube() { 0 } else { self.below(geometry.rank()) };
            let power = 1 << (limit[axis].ilog2() as usize - self.below(6));
            let anywhere = power / 2 + self.below(power / 2) + 1;
            size[axis] =
                self.pick(&[limit[axis], power, power + 1, power - 1, anywhere, anywhere]).min(limit[axis]);
        }
        match geometry {
            Geometry::Cube => [size[0], size[0], 6],
            Geometry::LayeredCube => {
                [size[0], size[0], 6 * if size[0] < 4 && self.one_in(4) { 341 } else { size[2].min(3) }]
            }
            _ => size,
        }
    }

    fn sampler(&mut self, geometry: Geometry, format: Format, mipmapped: bool) -> Settings {
        let seamless = geometry.is_cube() && self.one_in(2);
        let modes = if seamless {
            &[Address::Clamp][..]
        } else {
            &[Address::Wrap, Address::Clamp, Address::Mirror, Address::Border]
        };
        let address = if self.one_in(2) { [self.pick(modes); 3] } else { [0; 3].map(|_| self.pick(modes)) };
        let least = if self.one_in(4) { self.between(0.0, 3.0) } else { 0.0 };
        Settings {
            linear: format.is_filterable() && !self.one_in(4),
            normalized: mipmapped || geometry.is_cube() || self.one_in(2),
            seamless,
            address,
            border: [0; 4].map(|_| self.border(format)),
            mip_linear: format.is_filterable() && !self.one_in(4),
            bias: if self.one_in(4) { self.between(-15.0, 15.0) * self.pick(&[1.0, 0.1]) } else { 0.0 },
            range: [least, if self.one_in(4) { least + self.between(0.0, 4.0) } else { 99.0 }],
            anisotropy: 0,
        }
    }

    /// Picks a border value that the format represents exactly, so that the result does not depend on its rounding.
    fn border(&mut self, format: Format) -> f64 {
        let bits = 8 * format.channel_bytes as u32;
        let most = (1i64 << (bits - u32::from(format.number == Number::Signed))) - 1;
        let integer =
            self.0.random_range(if format.number == Number::Signed { -most } else { 0 }..=most) as f64;
        match (format.number, format.reading) {
            (Number::Float, _) if self.one_in(8) => self.pick(&[f64::INFINITY, f64::NEG_INFINITY, -0.0]),
            (Number::Float, _) => f16::from_f32(self.between(-3.0, 3.0)).into(),
            (_, ReadMode::Plain) => integer,
            (_, ReadMode::Norm) => integer / most as f64,
            // Codes 0 and 255, and two where the sRGB curve and alpha's straight line both have a code close by.
            (_, ReadMode::Srgb) => self.pick(&[0.0, 1.0, 13.0 / 255.0, 128.0 / 255.0]),
        }
    }

    fn texels(&mut self, format: Format, count: usize, style: usize) -> Vec<u8> {
        let mut bytes = vec![0; count * format.channel_bytes];
        self.0.fill(&mut bytes[..]);
        let half = format.channel_bytes == 2;
        let (tiny, huge) = if half { (6.103_515_6e-5, 65_504.0) } else { (f32::MIN_POSITIVE, f32::MAX) };
        for channel in
            bytes.chunks_mut(format.channel_bytes).filter(|_| format.number == Number::Float && style > 0)
        {
            let value = self.between(-1.0, 1.0);
            let value = match style {
                1 => value,
                2 => value * self.power_of_two(-12..=12),
                3 => value * self.power_of_two(-4..=6) * tiny,
                4 => self.pick(&[0.0, -0.0, -0.0, -0.0, tiny, -tiny / 4.0, huge, -huge, value]),
                _ => self.pick(&[
                    f32::INFINITY,
                    f32::NEG_INFINITY,
                    f32::NAN,
                    0.0,
                    value,
                    value,
                    value,
                    value,
                    value,
                    1.0,
                ]),
            };
            if half {
                channel.copy_from_slice(&f16::from_f32(value).to_le_bytes())
            } else {
                channel.copy_from_slice(&value.to_le_bytes())
            }
        }
        bytes
    }

    /// Generates random blocks, since any bit pattern is valid. BC7's eight modes and its reserved mode are equally
    /// likely.
    fn blocks(&mut self, compression: Compression, [x, y, z]: [usize; 3]) -> Vec<u8> {
        let length = if matches!(compression, Compression::Bc1 | Compression::Bc4) { 8 } else { 16 };
        let mut bytes = vec![0; x.div_ceil(4) * y.div_ceil(4) * z * length];
        self.0.fill(&mut bytes[..]);
        for block in bytes.chunks_mut(length).filter(|_| compression == Compression::Bc7) {
            block[0] = (u32::from(block[0] | 1) << self.below(9)) as u8;
        }
        bytes
    }

    fn coordinate(&mut self, length: usize, normalized: bool) -> f32 {
        let length = length as f32;
        let edge = self.pick(&[0.0, length]);
        let texels = match self.below(16) {
            0 => return self.odd_float(),
            1 => self.between(-3.0, 4.0) * length,
            2 => self.between(-1.0, 1.0) * self.power_of_two(0..=26),
            3 | 4 => edge + self.between(-1.5, 1.5),
            // On a texel centre or boundary, or a rounding step away from one.
            5..=7 => {
                (self.between(-1.0, length + 1.0) * 2.0).floor() / 2.0
                    + self.pick(&[0.0, 0.0, 1.0, -1.0, 2.0, -3.0]) / 512.0
            }
            _ => self.between(0.0, length),
        };
        if normalized { texels / length } else { texels }
    }

    fn direction(&mut self, side: usize, purpose: Purpose) -> [f32; 3] {
        let mut direction = [0; 3].map(|_| {
            let inside = match self.below(8) {
                0 => self.pick(&[0.0, 0.5, 1.0]),
                1 | 2 => 1.0 - self.between(0.0, 1.0) / side as f32,
                _ => self.between(0.0, 1.0),
            };
            inside * self.pick(&[1.0f32, -1.0])
        });
        direction[self.below(3)] = self.pick(&[1.0, -1.0]);
        let mut scale = self.power_of_two(-20..=20);
        if purpose == Purpose::Devices {
            scale *= self.between(1.0, 2.0);
            if self.one_in(16) {
                direction[self.below(3)] = self.odd_float();
            }
        }
        direction.map(|component| component * scale)
    }

    fn index(&mut self, length: usize) -> i32 {
        let inside = self.below(length) as i32;
        let far = [
            -1,
            length as i32,
            i32::MAX,
            i32::MIN + inside,
            inside + (1 << 16),
            inside + (1 << 17),
            inside + (1 << 28),
            inside + (1 << 30),
            inside - (1 << 16),
        ];
        if self.one_in(8) { self.pick(&far) } else { inside }
    }

    fn query(&mut self, setup: &Setup, purpose: Purpose) -> Query {
        let Setup { geometry, size, .. } = *setup;
        if matches!(setup.operation, Operation::Fetch | Operation::Surface) {
            return Query {
                index: [0, 1, 2].map(|axis| if axis < geometry.rank() { self.index(size[axis]) } else { 0 }),
                ..Query::default()
            };
        }
        let layers = if geometry.is_cube() { size[2] / 6 } else { size[geometry.rank() - 1] };
        let mut query = Query { layer: self.index(layers) as u32, ..Query::default() };
        query.place = if geometry.is_cube() {
            self.direction(size[0], purpose)
        } else {
            size.map(|length| self.coordinate(length, setup.sampler.normalized))
        };
        query.lod = match self.below(8) {
            0 => self.odd_float(),
            1 => self.below(2 * setup.levels) as f32 / 2.0,
            _ => self.between(-1.0, setup.levels as f32),
        };
        if setup.operation == Operation::Gradients {
            if purpose == Purpose::Witness {
                // For 3D textures and cubemaps, CUDA C++ adds the gradients to the coordinate. The coordinate must be
                // small enough that they are not lost to rounding.
                query.place = [0; 3].map(|_| self.between(-0.4, 0.4));
                query.place[self.below(3)] = self.pick(&[1.0, -1.0]);
            }
            let (reach, longest) = (
                query.place.iter().fold(0f32, |most, value| most.max(value.abs())),
                size[..geometry.axes()].iter().max().unwrap(),
            );
            let scale = self.power_of_two(0..=setup.levels as i32 - 1) / *longest as f32
                * if geometry.is_cube() { reach } else { 1.0 };
            let wild = purpose == Purpose::Devices && self.one_in(16);
            [query.dx, query.dy] = [0; 2].map(|_| {
                [0; 3].map(|_| if wild { self.odd_float() } else { self.between(-1.0, 1.0) * scale })
            });
            if setup.sampler.anisotropy > 0 {
                // Nearly parallel gradients make a long footprint. For the witness, it stays well within the texture.
                let (slant, width) = (self.between(-1.0, 1.0), self.power_of_two(-5..=0));
                query.dy = [0, 1, 2].map(|axis| query.dx[axis] * slant + query.dy[axis] * width);
                if purpose == Purpose::Witness {
                    [query.dx, query.dy] =
                        [query.dx, query.dy].map(|step| step.map(|value| value * (0.25 / scale).min(4.0)));
                    for value in query.place.iter_mut().filter(|_| !geometry.is_cube()) {
                        *value = self.between(0.3, 0.7);
                    }
                }
            }
        }
        query
    }
}
