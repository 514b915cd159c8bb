//! The order of work between the host and a queue, and between queues.
//!
//! Each scenario has one step that depends on a wait. The scenario must give the right result on every device, and a
//! wrong one on the deferred device when that step's waits are removed. So none of these tests can pass by luck.

use cutex::*;
use cutex_ops::resample::{Affine2d, Affine3d, Options, Order, warp};
use cutex_test_kernels::{handles, memory};

use crate::support::{Result, assert_fails, quick, tests, upload};

const LENGTH: usize = 256;

/// Runs the step that depends on a wait.
type Step = fn(&mut dyn FnMut() -> cutex::Result<()>) -> cutex::Result<()>;
/// A scenario returns the values 0, 1, 2, ... if its work was ordered correctly.
type Scenario = fn(&Device, Step) -> Result<Vec<f32>>;

fn counted() -> Vec<f32> {
    (0..LENGTH).map(|index| index as f32).collect()
}

/// Queues enough work that the host runs ahead of a GPU.
fn stall(device: &Device, rounds: u32) -> Result<()> {
    let (image, mut out) = (Array1d::<f32>::zeroed(device, 1)?, Buffer1d::zeroed(device, 1)?);
    let rounds = if device.is_gpu() && !quick() { rounds } else { 1 };
    Ok(memory::busy_wait(device, 1, image.texture(Sampler::point())?, rounds, out.out())?)
}

/// Returns a buffer of zeros, and queues a delayed kernel that fills it with 0, 1, 2, ...
fn pending(device: &Device) -> Result<Buffer1d<f32>> {
    let mut buffer = upload(device, &[0.0; LENGTH])?;
    stall(device, 100_000)?;
    handles::count_up(device, LENGTH, buffer.out())?;
    Ok(buffer)
}

/// The same memory, for another queue.
fn alias(device: &Device, buffer: &Buffer1d<f32>) -> Result<Buffer1d<f32>> {
    // SAFETY: each scenario drops the alias first. It orders the two queues, or else runs on the deferred device, which
    // runs one queue at a time.
    Ok(unsafe { Buffer1d::from_raw(device, buffer.address(), buffer.size(), size_of::<f32>()) }?)
}

/// Queues a copy of an array's first texels, through a texture.
fn fetch(array: &Array1d<f32>) -> Result<Buffer1d<f32>> {
    let mut out = Buffer1d::zeroed(array.device(), LENGTH)?;
    stall(array.device(), 100_000)?;
    memory::busy_wait(array.device(), LENGTH, array.texture(Sampler::point())?, 1, out.out())?;
    Ok(out)
}

/// Queues a copy.
fn duplicate(device: &Device, source: Region<D1, f32>) -> Result<Buffer1d<f32>> {
    let mut out = Buffer1d::zeroed(device, LENGTH)?;
    stall(device, 100_000)?;
    out.copy_from(source)?;
    Ok(out)
}

fn dropping<T>(value: T, step: Step) -> cutex::Result<()> {
    let mut value = Some(value);
    step(&mut || {
        value = None;
        Ok(())
    })
}

const SCENARIOS: [(&str, Scenario); 14] = [
    ("an upload is done with its source", |device, step| {
        let (mut buffer, mut host) = (pending(device)?, counted());
        step(&mut || buffer.upload(&host))?;
        host.fill(0.0);
        Ok(buffer.to_vec()?)
    }),
    ("a download has arrived", |device, step| {
        let (buffer, mut host) = (pending(device)?, vec![0.0; LENGTH]);
        step(&mut || buffer.download(&mut host))?;
        let arrived = host.clone();
        device.synchronize()?;
        Ok(arrived)
    }),
    ("pinned memory is read after its download", |device, step| {
        let (mut pinned, mut read) = (Pinned::zeroed(device, LENGTH)?, Vec::new());
        pending(device)?.download(&mut pinned)?;
        step(&mut || pinned.as_slice().map(|values| read = values.to_vec()))?;
        Ok(read)
    }),
    ("pinned memory is written after its upload", |device, step| {
        let mut pinned = Pinned::zeroed(device, LENGTH)?;
        pinned.as_mut_slice()?.copy_from_slice(&counted());
        let mut buffer = pending(device)?;
        buffer.upload(&pinned)?;
        step(&mut || pinned.as_mut_slice().map(|values| values.fill(0.0)))?;
        Ok(buffer.to_vec()?)
    }),
    ("pinned memory is freed after its upload", |device, step| {
        let mut pinned = Pinned::zeroed(device, LENGTH)?;
        pinned.as_mut_slice()?.copy_from_slice(&counted());
        let mut buffer = pending(device)?;
        buffer.upload(&pinned)?;
        dropping(pinned, step)?;
        Ok(buffer.to_vec()?)
    }),
    ("synchronize waits", |device, step| {
        let (other, buffer) = (device.new_queue()?, pending(device)?);
        step(&mut || device.synchronize())?;
        Ok(alias(&other, &buffer)?.to_vec()?)
    }),
    ("a queue waits for an event", |device, step| {
        let (other, buffer) = (device.new_queue()?, pending(device)?);
        step(&mut || other.wait_event(&device.record()?))?;
        Ok(alias(&other, &buffer)?.to_vec()?)
    }),
    ("a buffer moves after its work", |device, step| {
        let (other, mut buffer) = (device.new_queue()?, pending(device)?);
        step(&mut || buffer.move_to(&other))?;
        Ok(buffer.to_vec()?)
    }),
    ("a buffer moves after its work, without the host", |device, step| {
        let (other, mut buffer) = (device.new_queue()?, pending(device)?);
        step(&mut || buffer.move_to_async(&other))?;
        Ok(buffer.to_vec()?)
    }),
    ("a texture object outlasts its launch", |device, step| {
        let array = Array1d::from_slice(device, LENGTH, &counted())?;
        let out = fetch(&array)?;
        dropping(array, step)?;
        Ok(out.to_vec()?)
    }),
    ("an array that is too large to keep outlasts its copy", |device, step| {
        let mut array = Array2d::<f32>::zeroed(device, [1024, 1024])?;
        array.region_mut([0, 0], [LENGTH, 1])?.upload(&counted())?;
        let mut out = pending(device)?;
        out.copy_from(array.region([0, 0], [LENGTH, 1])?)?;
        dropping(array, step)?;
        Ok(out.to_vec()?)
    }),
    ("another queue takes over an array after its copy", |device, step| {
        let (other, array) = (device.new_queue()?, Array1d::from_slice(device, LENGTH, &counted())?);
        let (out, mut next) = (duplicate(device, (&array).into())?, None);
        drop(array);
        step(&mut || Array1d::<f32>::zeroed(&other, LENGTH).map(|array| next = Some(array)))?;
        other.synchronize()?;
        Ok(out.to_vec()?)
    }),
    ("raw memory goes back after its copy", |device, step| {
        let mut owner = upload(&device.new_queue()?, &counted())?;
        let borrowed = alias(device, &owner)?;
        let out = duplicate(device, (&borrowed).into())?;
        dropping(borrowed, step)?;
        owner.upload(&[0.0; LENGTH])?;
        Ok(out.to_vec()?)
    }),
    ("an owner is dropped after its copy", |device, step| {
        let other = device.new_queue()?;
        let owner = upload(&other, &counted())?;
        // SAFETY: the owner keeps the memory, and nothing writes it.
        let borrowed =
            unsafe { ReadOnlyBuffer::<D1, f32>::from_owner(device, owner.address(), LENGTH, 4, owner) }?;
        let out = duplicate(device, (&*borrowed).into())?;
        dropping(borrowed, step)?;
        upload(&other, &[0f32; LENGTH])?;
        Ok(out.to_vec()?)
    }),
];

/// Queues every kind of work that must not block the host.
fn queue_everything(device: &Device, owner: std::sync::Arc<Buffer1d<f32>>) -> Result<()> {
    let other = device.new_queue()?;
    let mut image = Buffer2d::<f32>::zeroed(device, [64, 64])?;
    image.fill(1.0)?;
    Array2d::<[f32; 2]>::zeroed(device, [64, 64])?.fill([1.0, 2.0])?;
    let (cubic, size) = (Options::default().order(Order::Cubic), [20; 3]);
    warp(
        &image,
        &Affine2d::rotation(5.0, [64, 64], [64, 64]),
        &cubic,
        &mut Buffer2d::zeroed(device, [64, 64])?,
    )?;
    let volume = Buffer3d::<f32>::zeroed(device, size)?;
    warp(&volume, &Affine3d::rotation(5.0, size, size), &cubic, &mut Buffer3d::zeroed(device, size)?)?;
    image.move_to_async(&other)?;
    device.wait_event(&other.record()?)?;
    // SAFETY: the owner keeps the memory, and nothing writes it.
    unsafe { ReadOnlyBuffer::<D1, f32>::from_owner(device, owner.address(), LENGTH, 4, owner) }?.texture()?;
    Ok(())
}

/// Queues a kernel that panics, either in its own body or in a function that it calls.
fn fail(device: &Device, in_helper: bool) -> Result<(Buffer1d<u32>, &'static str)> {
    let mut out = Buffer1d::zeroed(device, 100)?;
    if in_helper {
        memory::panic_in_helper(device, 100, out.out())?;
    } else {
        memory::largest_arguments(device, 100, [0; _], u32::MAX, out.out())?;
    }
    Ok((out, if in_helper { "`panic_in_helper` panicked" } else { "`largest_arguments` panicked" }))
}

tests! {
    [own] fn every_wait_holds(device) {
        for (name, scenario) in SCENARIOS {
            assert_eq!(scenario(device, |step| step())?, counted(), "{name}");
        }
    }

    [deferred, own] fn every_scenario_fails_without_its_wait(device) {
        for (name, scenario) in SCENARIOS {
            device.synchronize()?;
            // SAFETY: each scenario keeps its host memory until it has waited again.
            assert_ne!(scenario(device, |step| unsafe { testing::without_waits(step) })?, counted(), "{name}");
        }
    }

    [queued, alone] fn the_host_runs_ahead(device) {
        let owner = std::sync::Arc::new(upload(device, &counted())?);
        // Evicting from a full cache blocks the host, and so may loading the kernels. Both are done before the stall.
        device.trim_pool()?;
        queue_everything(device, owner.clone())?;
        device.synchronize()?;
        assert_eq!(std::sync::Arc::strong_count(&owner), 1);

        stall(device, 5_000_000)?;
        let stalled = device.record()?;
        queue_everything(device, owner.clone())?;
        assert!(!stalled.is_done()?);
        assert_eq!(std::sync::Arc::strong_count(&owner), 2);
        device.synchronize()?;
        assert!(stalled.is_done()?);
        assert_eq!(std::sync::Arc::strong_count(&owner), 1);
    }

    [queued, own] fn a_panic_fails_its_own_queue_and_those_that_wait_for_it(device) {
        for in_helper in [false, true] {
            let [unrelated, second, third] = [device.new_queue()?, device.new_queue()?, device.new_queue()?];
            let (mut out, words) = fail(device, in_helper)?;
            out.move_to_async(&second)?;
            out.move_to_async(&third)?;
            assert_fails(device.synchronize(), &[words]);
            unrelated.synchronize()?;
            // Recovering the first queue does not clear the error on the queues that waited for it.
            device.recover()?;
            device.synchronize()?;
            assert_fails(out.to_vec(), &[words]);
            third.recover()?;
            out.to_vec()?;
            assert_fails(second.synchronize(), &[words]);
            // A dropped queue's panic does not affect a later queue.
            fail(&device.new_queue()?, in_helper)?;
            device.trim_pool()?;
            device.new_queue()?.synchronize()?;
        }
    }

    fn the_largest_arguments_arrive(device) {
        let mut out = Buffer1d::zeroed(device, 1)?;
        memory::largest_arguments(device, 1, std::array::from_fn(|index| index as u32), 1005, out.out())?;
        assert_eq!(out.to_vec()?, [1005]);
    }

    /// The launch count is a variable of the module, so a second load of the module would restart it.
    [gpu] fn all_queues_share_one_load_of_a_module(device) {
        let mut queues = vec![device.clone(), device.new_queue()?, Device::cuda(0)?];
        #[cfg(feature = "cuda")]
        // SAFETY: `device` keeps the context, and the default stream always exists.
        queues.push(unsafe { Device::from_raw(device.cuda_context().unwrap(), std::ptr::null_mut()) }?);
        for (queue, count) in queues.drain(..).zip(1..) {
            let mut out = Buffer1d::zeroed(&queue, 1)?;
            memory::count_launches(&queue, 1, out.out())?;
            assert_eq!(out.to_vec()?, [count]);
        }
    }

    [queued] fn an_event_of_other_hardware_is_refused(device) {
        assert_fails(device.wait_event(&Device::cpu().record()?), &["the event", "another device"]);
        assert_eq!(device.record()?.cuda_event().is_some(), device.is_gpu());
    }
}
