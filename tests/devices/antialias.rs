//! Antialiasing, and ITK's edges. tests/python compares them with Pillow and SimpleITK.

use cutex::{Buffer2d, Buffer3d, Device};
use cutex_ops::resample::{Affine2d, Affine3d, Mode, Options, Order, warp};

use crate::support::{Result, assert_same_bits, random, tests};

tests! {
    fn a_shrink_by_two_has_the_triangles_weights(device) {
        let image = Buffer2d::from_slice(device, [8, 1], &[0, 0, 0, 800, 0, 0, 0, 700].map(|value| [value, -value]))?;
        let mut small = Buffer2d::<[i16; 2]>::zeroed(device, [4, 1])?;
        warp(&image, &Affine2d::new([[2.0, 0.0, 0.5], [0.0, 1.0, 0.0]]), &Options::default().antialias(true), &mut small)?;
        assert_eq!(small.to_vec()?, [[0, 0], [300, -300], [100, -100], [300, -300]]);
    }

    fn shrinking_gives_the_same_bits_on_every_device(device) {
        let (from, to) = ([70, 45, 33], [17, 20, 3]);
        let values = random(from.iter().product(), 1);
        let oblique = Affine3d::new([[3.0, -1.0, 0.0, 9.0], [1.0, 2.0, 0.5, -4.0], [0.0, 0.0, 13.0, 1.0]]);
        for (affine, mode, order) in [
            (Affine3d::zoom(from, to), Mode::Constant, Order::Linear),
            (oblique, Mode::Itk, Order::Cubic),
            (oblique, Mode::Mirror, Order::Linear),
        ] {
            let run = |device: &Device| -> Result<_> {
                let (options, mut small) = (Options::default().mode(mode).order(order).antialias(true), Buffer3d::zeroed(device, to)?);
                warp(&Buffer3d::from_slice(device, from, &values)?, &affine, &options, &mut small)?;
                Ok(small.to_vec()?)
            };
            let result = run(device)?;
            assert_same_bits(&result, &run(&Device::cpu())?);
            assert!(result.iter().all(|value| *value < 0.75), "{mode:?} leaves noise");
        }
    }

    fn itk_fills_from_the_edges_of_the_outer_pixels(device) {
        let (image, mut line) = (Buffer2d::from_slice(device, [2, 1], &[4.0f32, 8.0])?, Buffer2d::zeroed(device, [10, 1])?);
        let options = Options::default().mode(Mode::Itk).fill(-1.0);
        warp(&image, &Affine2d::new([[0.25, 0.0, -0.75], [0.0, 1.0, 0.25]]), &options, &mut line)?;
        assert_eq!(line.to_vec()?, [-1.0, 4.0, 4.0, 4.0, 5.0, 6.0, 7.0, 8.0, 8.0, -1.0]);
    }
}
