//! The CPU finds the bugs that would give other results on a GPU.

use cutex::*;
use cutex_test_kernels::bugs;

use crate::support::{assert_fails, tests, upload};

tests! {
    [cpu] fn a_race_within_a_phase(_device) {
        let launch = bugs::racy_prefix_sum(&Device::checking_cpu(), 64);
        assert_fails(launch, &["`racy_prefix_sum`", "race on shared memory", "reads the element [1]", "thread at [1] writes", "[2]"]);
    }

    [cpu] fn conflicting_writes_and_unwritten_elements(_device) {
        let device = &Device::checking_cpu();
        let mut out = Buffer1d::zeroed(device, 128)?;
        assert_fails(bugs::write_then_read(device, 128, 2, 0, out.out()), &["`write_then_read`", "writes the element [0]", "thread at [0] writes", "[1]"]);
        assert_fails(bugs::write_then_read(device, 128, 1, 3, out.out()), &["reads the element [64]", "nothing has written", "[61]"]);
        assert_fails(bugs::uncleared_histogram(device, 64, DynamicShared::new(8)), &["changes the element [3]", "nothing has written"]);
        bugs::write_then_read(device, 128, 1, 0, out.out())?;
        assert_eq!(out.to_vec()?, (0..128).map(|i| i % 64).collect::<Vec<_>>());
    }

    [cpu] fn races_on_a_surface(_device) {
        let device = &Device::checking_cpu();
        let mut image = Array2d::zeroed(device, [300, 2])?;
        bugs::shift_in_place(device, [300, 2], image.surface()?, 0)?;
        assert_eq!(image.to_vec()?, [1; 600]);
        assert_fails(bugs::shift_in_place(device, [300, 2], image.surface()?, 5), &["`shift_in_place`", "race on a surface", "writes the element [5, 0]", "thread at [0, 0] reads"]);
        assert_fails(bugs::fold_onto_surface(device, 300, 290, image.surface()?), &["writes the element [0, 1]", "thread at [0], of another block, writes", "[290]"]);
        bugs::fold_onto_surface(device, 300, 300, image.surface()?)?;
    }

    [cpu] fn conflicting_scatter_writes(_device) {
        let device = &Device::checking_cpu();
        let (mut targets, mut out) = ((0..1000).rev().collect::<Vec<u32>>(), Buffer1d::zeroed(device, 1000)?);
        // SAFETY: the targets differ.
        unsafe { bugs::permute(device, 1000, upload(device, &targets)?.slice(), out.scatter()) }?;
        assert_eq!(out.to_vec()?, targets);
        targets[700] = targets[12];
        // SAFETY: the checking device runs on one thread, so it allows equal targets.
        let launch = unsafe { bugs::permute(device, 1000, upload(device, &targets)?.slice(), out.scatter()) };
        assert_fails(launch, &["`permute`", "race on a `Scatter`", "element [987]", "thread at [12]", "[700]"]);
    }

    [cpu] fn a_write_between_phases_is_an_error_on_every_cpu(device) {
        for device in [device, &Device::checking_cpu()] {
            let (mut total, mut image, mut out) = (upload(device, &[100])?, Array2d::from_slice(device, [1, 1], &[20])?, upload(device, &[0])?);
            // SAFETY: both devices are CPUs.
            let mut launch = |access| unsafe { bugs::access_between_phases(device, 1024, access, total.atomics(), image.surface()?, out.scatter()) };
            for (access, what) in (0..).zip(["atomic operation", "surface is written", "`Scatter` is written", "shared memory is written", "block.read", "atomic is loaded"]) {
                assert_fails(launch(access), &["`access_between_phases`", what, "outside a phase"]);
            }
            launch(6)?;
            assert_fails(bugs::map_within_a_phase(device, 64, total.atomics()), &["`PerThread`", "within a phase"]);
            assert_eq!((total.to_vec()?, image.to_vec()?, out.to_vec()?), (vec![227], vec![20], vec![0]));
        }
    }

    [cpu, programs] fn the_variable_chooses_the_checking_device(_device) {
        for (value, is_checking) in [("1", true), ("0", false)] {
            let output = std::process::Command::new(crate::support::program("cutex")).arg("info").env("CUTEX_CHECK", value).output()?;
            assert_eq!(String::from_utf8(output.stdout)?.contains("checking for races"), is_checking);
        }
    }
}
