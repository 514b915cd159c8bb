//! Prepared sources with three channels, which are stored as textures with four.

use cutex::{Buffer, D2, D3};
use cutex_ops::Weights;
use cutex_ops::resample::{Affine, Options, Prepared};

use crate::support::{random, tests};

macro_rules! compare {
    ($device:ident, $rank:ty, $channel:ty, $size:expr) => {{
        let values = random($size.iter().product::<usize>() * 4, 3);
        let values: Vec<_> =
            values.iter().map(|value| (value * f32::from(<$channel>::MAX)) as $channel).collect();
        let without_alpha = |pixels: &[[$channel; 4]]| {
            pixels.iter().map(|&[red, green, blue, _]| [red, green, blue]).collect::<Vec<_>>()
        };
        let (rgba, turn, options) = (
            values.as_chunks::<4>().0,
            Affine::<$rank>::rotation(25.0, $size, $size),
            Options::default().fill(9.0),
        );
        let (mut three, mut four) = (
            Buffer::<$rank, _>::from_slice($device, $size, &without_alpha(rgba))?,
            Buffer::<$rank, _>::from_slice($device, $size, rgba)?,
        );
        assert_eq!(Prepared::new(&three, &options)?.warp(&turn, &mut three)?, Weights::Hardware);
        Prepared::new(&four, &options)?.warp(&turn, &mut four)?;
        assert_eq!(three.to_vec()?, without_alpha(&four.to_vec()?));
    }};
}

tests! {
    fn rgb_is_rgba_without_its_alpha(device) {
        compare!(device, D2, u8, [67, 45]);
        compare!(device, D2, u16, [33, 70]);
        compare!(device, D3, u8, [19, 21, 10]);
        compare!(device, D3, u16, [17, 9, 3]);
    }
}
