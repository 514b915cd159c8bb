//! What a launch checks, and how its failures come back.

use cutex::*;
use cutex_test_kernels::{handles, memory};

use crate::support::{assert_fails, tests, upload};

/// A kernel whose host signature differs from that of the kernel with the same name in the module's PTX.
mod stale {
    use cutex_device::{Out1d, Thread1d, kernel};

    #[kernel]
    pub fn count_up(at: Thread1d, out: Out1d<u32>) {
        out.set(at, at.position());
    }
}

/// A kernel that launches another kernel with a copy of its own output.
mod reentrant {
    use std::cell::Cell;

    use cutex_device::{Out1d, Thread1d, kernel};

    thread_local!(pub static KEPT: Cell<Option<(cutex::Device, Out1d<'static, f32>)>> = const { Cell::new(None) });

    #[kernel]
    pub fn again(_at: Thread1d, _out: Out1d<f32>) {
        let (device, out) = KEPT.take().unwrap();
        cutex_test_kernels::handles::count_up(&device, 1, out).unwrap();
    }
}

/// A kernel that passes its scatter on to a second launch.
mod nested {
    use cutex_device::{D1, Scatter, Thread1d, kernel};

    pub static DEVICE: std::sync::LazyLock<cutex::Device> = std::sync::LazyLock::new(cutex::Device::cpu);

    #[kernel]
    fn inner(_at: Thread1d, _target: Scatter<D1, f32>) {}

    #[kernel]
    pub fn outer(_at: Thread1d, target: Scatter<D1, f32>) {
        inner(&*DEVICE, 1, target).unwrap();
    }
}

/// Stale PTX for the kernels in this file. This is not a kernel crate, so no PTX is built for them.
// SAFETY: this PTX is meant to be refused, and does nothing.
pub static MODULE: Module = unsafe {
    Module::new(
        "old",
        ".version 6.3\n.target sm_75\n.address_size 64\n.entry devices__launches__again() { ret; }\n.entry devices__launches__inner() { ret; }\n.entry devices__launches__outer() { ret; }\n.entry devices__launches__count_up(.param .align 8 .b8 p[64]) {\n// cutex signature 1\nret; }",
    )
};

tests! {
    fn arguments_are_checked(device) {
        let mut out = Buffer1d::zeroed(device, 8)?;
        assert_fails(handles::count_up(device, 9, out.out()), &["`count_up`", "`out`", "[8]", "[9]"]);
        assert_fails(handles::count_up(device, 0, out.out()), &["`count_up`", "along x is 0"]);
        assert_fails(handles::count_up(device, (1 << 32) + 8, out.out()), &["4294967304", "limit"]);
        let mut tall = Buffer2d::zeroed(device, [1, 600_000])?;
        assert_fails(memory::look_up(device, tall.size(), out.slice(), tall.out()), &["along y is 600000", "524280"]);
        let elsewhere = Array1d::<f32>::zeroed(&Device::open(device.choice())?, 8)?;
        let foreign = elsewhere.texture(Sampler::point())?;
        assert_fails(handles::double(device, 8, foreign, out.out()), &["`density`", "`double`", "another device"]);
        assert_fails(HandleTable::new(device, &[foreign]), &["handle 0", "another device"]);
        assert_eq!(out.to_vec()?, [0.0; 8]);
    }

    fn a_load_stays_behind_its_check(device) {
        let mut out = Buffer1d::zeroed(device, 1)?;
        memory::guarded_in_a_loop(device, 1, upload(device, &[1])?.slice(), 1 << 30, 5, out.out())?;
        assert_eq!(out.to_vec()?, [10]);
        let image = cutex::Array2d::from_slice(device, [1, 1], &[7f32])?;
        let table = cutex::HandleTable::new(device, &[image.texture(cutex::Sampler::linear())?])?;
        memory::guarded_sample(device, 1, table.table(), 1 << 30, 5, out.out())?;
        assert_eq!(out.to_vec()?, [10]);
    }

    [cpu] fn a_copy_of_an_output_cannot_join_a_second_launch(_device) {
        let (device, pool) = (Device::cpu(), rayon::ThreadPoolBuilder::new().num_threads(1).build()?);
        let buffer = Box::leak(Box::new(Buffer1d::zeroed(&device, 1)?));
        let outcome = pool.install(|| {
            let out = buffer.out();
            reentrant::KEPT.set(Some((device.clone(), out)));
            reentrant::again(&device, 1, out)
        });
        assert_fails(outcome, &["`out` belongs to a launch that is still running"]);
    }

    [cpu] fn a_scatter_cannot_join_a_second_launch(_device) {
        let mut buffer = Buffer1d::zeroed(&nested::DEVICE, 1)?;
        assert_fails(nested::outer(&*nested::DEVICE, 1, buffer.scatter()), &["`_target` belongs to a launch that is still running"]);
    }

    [own] fn a_failed_bounds_check_names_the_kernel_and_the_device_goes_on(device) {
        let (table, mut out) = (upload(device, &[1f32; 6])?, Buffer2d::zeroed(device, [4, 3])?);
        let outcome = memory::look_up(device, [4, 3], table.slice(), out.out()).and_then(|()| out.to_vec());
        let on_cpu = ["`look_up` panicked", "thread at [3, 2]", "index [6]", "size [6]"];
        assert_fails(outcome, if device.is_gpu() { &on_cpu[..1] } else { &on_cpu });
        assert_eq!(device.synchronize().is_err(), device.is_gpu());
        device.recover()?;
        memory::look_up(device, [4, 3], upload(device, &[2f32; 7])?.slice(), out.out())?;
        assert_eq!(out.to_vec()?, [2.0; 12]);
    }

    [own] fn a_panic_in_a_helper_before_a_barrier_names_the_kernel(device) {
        let mut out = Buffer1d::zeroed(device, 100)?;
        let outcome = memory::panic_in_helper(device, 100, out.out()).and_then(|()| device.synchronize());
        let on_cpu = ["`panic_in_helper` panicked", "thread at [13]", "unlucky number 13"];
        assert_fails(outcome, if device.is_gpu() { &on_cpu[..1] } else { &on_cpu });
    }

    [gpu] fn stale_ptx_is_refused(device) {
        let mut out = upload(device, &[7])?;
        for outcome in [device.load(&MODULE), stale::count_up(device, 1, out.out())] {
            let Err(Error::Module { module, reason, .. }) = outcome else { panic!("{outcome:?}") };
            assert!(module == "old" && reason.contains("its PTX is stale") && reason.contains("has other arguments"), "{reason}");
        }
        assert_eq!(out.to_vec()?, [7]);
    }

    [gpu] fn a_gpu_handle_on_the_host_panics(device) {
        let buffer = upload(device, &[1f32])?;
        let (texture, slice) = (buffer.texture()?, buffer.slice());
        assert!(std::panic::catch_unwind(|| texture.fetch(0)).is_err() && std::panic::catch_unwind(|| slice.read(0)).is_err());
    }

    fn events_time_the_work_between_them(device) {
        let (image, mut out) = (Array1d::<f32>::zeroed(device, 64)?, Buffer1d::zeroed(device, 64)?);
        let start = device.record()?;
        memory::busy_wait(device, 64, image.texture(Sampler::point())?, 1000, out.out())?;
        let end = device.record()?;
        assert!(!end.elapsed_since(&start)?.is_zero() && start.elapsed_since(&end)?.is_zero());
        assert_fails(end.elapsed_since(&Device::cpu().record()?), &["another device"]);
    }

    [cpu] fn only_auto_falls_back(_device) {
        assert_fails(Device::open("CUDA:99".parse()?), &["CUDA is not available"]);
        assert_fails("gpu".parse::<DeviceChoice>(), &["\"gpu\"", "cuda:N"]);
        let best = Device::best();
        assert_eq!((best.is_gpu(), best.fallback_reason().is_none()), (Device::cuda_count() > 0, Device::cuda_count() > 0));
    }
}
