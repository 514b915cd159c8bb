//! CUDA C++ kernels, other libraries' memory, and their streams.

#[cfg(not(feature = "cuda"))]
pub const TESTS: &[crate::support::Test] = &[];
#[cfg(feature = "cuda")]
pub use with_cuda::TESTS;

#[cfg(feature = "cuda")]
mod with_cuda {
    use cutex::*;
    use cutex_test_kernels::handles;

    use crate::support::{assert_fails, tests};

    /// `nvcc --ptx -arch=sm_75` of `../witness/foreign.cu`.
    const PTX: &str = include_str!("../witness/foreign.ptx");

    tests! {
        [gpu] fn a_cuda_cpp_kernel_takes_our_texture_and_surface(device) {
            let (image, mut copy) = (Array2d::from_slice(device, [3, 1], &[0f32, 2.0, 6.0])?, Array2d::<f32>::zeroed(device, [3, 1])?);
            let sums = Buffer1d::<f32>::zeroed(device, 3)?;
            let (texture, surface) = (image.texture(Sampler::linear())?.cuda_object().unwrap(), copy.surface()?.cuda_object().unwrap());
            // SAFETY: the kernel reads the texture, and writes three elements of storage that is ours alone.
            unsafe {
                let module = ForeignModule::load(device, PTX)?;
                let kernel = module.kernel("shift")?.with_shared_memory(60_000)?;
                kernel.launch([1, 1, 1], [3, 1, 1], &[&texture, &surface, &sums.address(), &0.5f32])?;
                assert_fails(kernel.launch([1, 1, 1], [3, 1, 1], &[&texture, &0.5f32]), &["[8, 8, 8, 4] bytes", "[8, 4]"]);
                assert_fails(module.kernel("shfit"), &["shfit", "only [\"shift\"]"]);
                assert_fails(ForeignModule::load(&Device::cpu(), PTX), &["CPU device cannot run PTX"]);
            }
            assert_eq!((copy.to_vec()?, sums.to_vec()?), (vec![1.0, 4.0, 6.0], vec![1.5, 4.5, 6.5]));
        }

        [gpu] fn the_driver_refuses_bad_ptx_with_its_log(device) {
            // SAFETY: the module is only compiled, and never launched.
            assert_fails(unsafe { ForeignModule::load(device, &PTX.replace("ret;", "retire;")) }, &["cuModuleLoadDataEx", "retire"]);
        }

        /// A fault makes CUDA unusable for the whole process, so the test reruns itself in a child process.
        [gpu] fn after_a_fault_the_driver_refuses_all_work_and_says_so(device) {
            if std::env::var_os("CUTEX_FAULT").is_none() {
                let mut again = std::process::Command::new(std::env::current_exe()?);
                let output = again.arg("after_a_fault").env("CUTEX_FAULT", "1").output()?;
                let said = String::from_utf8_lossy(&output.stdout);
                assert!(output.status.success() && said.contains("1 passed"), "{said}");
                return Ok(());
            }
            let (image, mut copy) = (Array2d::<f32>::zeroed(device, [3, 1])?, Array2d::<f32>::zeroed(device, [3, 1])?);
            let (texture, surface) = (image.texture(Sampler::linear())?.cuda_object().unwrap(), copy.surface()?.cuda_object().unwrap());
            let mut pinned = Pinned::<f32>::zeroed(device, 3)?;
            // SAFETY: nothing is mapped at address 16, so the write faults and changes no memory.
            unsafe {
                let module = ForeignModule::load(device, PTX)?;
                module.kernel("shift")?.with_shared_memory(60_000)?.launch([1, 1, 1], [3, 1, 1], &[&texture, &surface, &16u64, &0.5f32])?;
            }
            let words = ["CUDA error 700", "started again"];
            assert_fails(device.synchronize(), &words);
            assert_fails(device.recover(), &words);
            assert_fails(copy.to_vec(), &words);
            assert_fails(copy.download(&mut pinned), &words);
            assert_fails(Buffer1d::<f32>::zeroed(device, 1), &words);
        }

        [gpu] fn a_device_keeps_out_of_its_callers_context_and_streams(device) {
            // SAFETY: the context outlives the call, which refuses the stream.
            assert_fails(unsafe { Device::from_raw(device.cuda_context().unwrap(), 2 as _) }, &["per-thread stream"]);
            unsafe extern "C" {
                fn cuCtxGetCurrent(context: *mut usize) -> u32;
            }
            let current = std::thread::spawn(|| -> cutex::Result<usize> {
                let device = Device::cuda(0)?;
                handles::count_up(&device, 4, Buffer1d::zeroed(&device, 4)?.out())?;
                let mut context = 1;
                // SAFETY: the call only writes to `context`.
                assert_eq!(unsafe { cuCtxGetCurrent(&mut context) }, 0);
                Ok(context)
            });
            assert_eq!(current.join().unwrap()?, 0);
        }

        [gpu] fn a_device_adopts_a_context_a_stream_and_memory(owner) {
            let mut memory = Buffer1d::zeroed(owner, 4)?;
            handles::count_up(owner, 4, memory.out())?;
            // SAFETY: `owner` and `memory` outlive what is made here, and share its stream.
            let (device, borrowed) = unsafe {
                let device = Device::from_raw(owner.cuda_context().unwrap(), owner.cuda_stream().unwrap())?;
                (device.clone(), Buffer2d::<f32>::from_raw(&device, memory.address(), [4, 1], [4, 32])?)
            };
            let mut out = Buffer2d::zeroed(&device, [4, 1])?;
            handles::shift(&device, [4, 1], borrowed.texture(Sampler::linear())?, [0.5, 0.0], out.out())?;
            assert_eq!(out.to_vec()?, [0.5, 1.5, 2.5, 3.0]);
            drop((borrowed, out, device));
            assert_eq!(memory.to_vec()?, [0.0, 1.0, 2.0, 3.0]);
        }
    }
}
