//! Arrays that another library owns, and OpenGL's textures.

#[cfg(not(feature = "cuda"))]
pub const TESTS: &[crate::support::Test] = &[];
#[cfg(feature = "cuda")]
pub use with_cuda::TESTS;

#[cfg(feature = "cuda")]
mod with_cuda {
    use std::ffi::c_void;
    use std::ptr::null_mut;
    use std::sync::Arc;

    use cust::sys;
    use cutex::*;
    use cutex_test_kernels::handles;
    use cutex_test_kernels::probe::{self, Probed, Query};
    use glow::{HasContext, PixelPackData, PixelUnpackData};
    use opengl::Headless;

    use crate::support::{Result, assert_fails, random, tests, upload};

    /// An array of 4 x 2 `f32` that the driver makes directly, as another library would.
    fn driver_array(device: &Device, flags: u32) -> *mut c_void {
        let format = sys::CUarray_format::CU_AD_FORMAT_FLOAT;
        let descriptor = sys::CUDA_ARRAY3D_DESCRIPTOR {
            Width: 4,
            Height: 2,
            Depth: 0,
            Format: format,
            NumChannels: 1,
            Flags: flags,
        };
        let mut array = null_mut();
        // SAFETY: the context is live, and so is the descriptor.
        unsafe {
            sys::cuCtxSetCurrent(device.cuda_context().unwrap().cast());
            assert_eq!(sys::cuArray3DCreate_v2(&mut array, &descriptor), sys::CUresult::CUDA_SUCCESS);
        }
        array.cast()
    }

    fn sample<K: Probed + Flat, T: Filterable>(
        device: &Device,
        texture: Texture<K, T>,
        place: [f32; 3],
        layer: u32,
    ) -> Result<f32>
    where
        (K, T): probe::InTexelsKernelType,
    {
        let (query, mut out) =
            (upload(device, &[Query { place, layer, ..Query::default() }])?, Buffer1d::zeroed(device, 1)?);
        probe::in_texels(device, 1, texture, false, query.slice(), out.out())?;
        Ok(f32::from_bits(out.to_vec()?[0][0]))
    }

    fn check_kind<K: Kind>(device: &Device, size: [usize; 3]) -> Result<()> {
        let texels = random(size.iter().product(), 1);
        let original = Array::<K, f32>::from_slice(device, K::Rank::trim(size), &texels)?;
        // SAFETY: the original outlives it, and is not used meanwhile.
        let borrowed = unsafe { Array::<K, f32>::from_raw(device, original.cuda_array().unwrap()) }?;
        assert_eq!((K::Rank::pad(borrowed.size(), 1), borrowed.to_vec()?), (size, texels));
        Ok(())
    }

    /// A new texture of `GL_R32F`, which stays bound.
    fn gl_texture(gl: &glow::Context, target: u32, [x, y, z]: [i32; 3], texels: &[f32]) -> u32 {
        let data = PixelUnpackData::Slice(Some(bytemuck::cast_slice(texels)));
        // SAFETY: the context is current, and `texels` has as many elements as the size needs.
        unsafe {
            let texture = gl.create_texture().unwrap();
            gl.bind_texture(target, Some(texture));
            if target == glow::TEXTURE_2D {
                gl.tex_storage_2d(target, 2, glow::R32F, x, y);
                gl.tex_sub_image_2d(target, 0, 0, 0, x, y, glow::RED, glow::FLOAT, data);
            } else {
                gl.tex_storage_3d(target, 1, glow::R32F, x, y, z);
                gl.tex_sub_image_3d(target, 0, 0, 0, 0, x, y, z, glow::RED, glow::FLOAT, data);
            }
            texture.0.get()
        }
    }

    /// The texels of the bound texture, of which there are `count`.
    fn gl_texels(gl: &glow::Context, target: u32, count: usize) -> Vec<f32> {
        let mut texels = vec![0f32; count];
        let room = PixelPackData::Slice(Some(bytemuck::cast_slice_mut(&mut texels)));
        // SAFETY: the context is current, and the texture has `count` texels.
        unsafe { gl.get_tex_image(target, 0, glow::RED, glow::FLOAT, room) };
        texels
    }

    tests! {
        [gpu, own] fn another_librarys_array_is_sampled_and_written(device) {
            let (handle, owner) = (driver_array(device, sys::CUDA_ARRAY3D_SURFACE_LDST), Arc::new(()));
            // SAFETY: nothing else uses the array, which is destroyed last.
            let mut array = unsafe { Array2d::<f32>::from_owner(device, handle, owner.clone()) }?;
            let mut larger = Array2d::from_slice(device, [8, 4], &(0..32).map(|i| (i % 8 / 2) as f32).collect::<Vec<_>>())?;
            handles::next_level(device, [4, 2], larger.surface()?, array.surface()?)?;
            let mut expected = Array2d::zeroed(device, [4, 2])?;
            handles::next_level(device, [4, 2], larger.surface()?, expected.surface()?)?;
            let expected = expected.to_vec()?;
            assert!(expected[1] > 0.0 && array.to_vec()? == expected);
            assert_eq!(sample(device, array.texture(Sampler::linear())?, [2.0, 0.5, 0.0], 0)?, (expected[1] + expected[2]) / 2.0);
            drop(array);
            device.synchronize()?;
            assert_eq!(Arc::strong_count(&owner), 1);
            // SAFETY: its work is done. This succeeds only if cutex has left the array alone.
            assert_eq!(unsafe { sys::cuArrayDestroy(handle.cast()) }, sys::CUresult::CUDA_SUCCESS);
        }

        [gpu] fn an_array_of_another_type_is_refused(device) {
            let handle = driver_array(device, 0);
            // SAFETY: nothing else uses the array, which is destroyed last.
            unsafe {
                assert_fails(Array2d::<[u8; 4]>::from_raw(device, handle), &["1 x F32", "4 x U8"]);
                assert_fails(Array3d::<f32>::from_raw(device, handle), &["kind D2, not D3"]);
                assert_fails(Array2d::<f32>::from_raw(device, null_mut()), &["null"]);
                assert_fails(Array2d::<f32>::from_raw(device, handle)?.surface(), &["cudaArraySurfaceLoadStore"]);
                sys::cuArrayDestroy(handle.cast());
            }
        }

        [cpu] fn the_cpu_has_no_cuda_arrays(device) {
            assert!(Array2d::<f32>::zeroed(device, [1, 1])?.cuda_array().is_none());
            // SAFETY: each fails before it uses its argument.
            unsafe {
                assert_fails(Array2d::<f32>::from_raw(device, null_mut()), &["CPU device"]);
                assert_fails(GlTexture::<D2, f32>::register(device, 1), &["CPU device"]);
            }
        }

        [gpu] fn every_kind_of_array_is_recognized(device) {
            check_kind::<D1>(device, [5, 1, 1])?;
            check_kind::<D2>(device, [5, 1, 1])?;
            check_kind::<D3>(device, [5, 4, 1])?;
            check_kind::<Layered1d>(device, [5, 3, 1])?;
            check_kind::<Layered2d>(device, [5, 1, 2])?;
            check_kind::<Cube>(device, [3, 3, 6])?;
            check_kind::<LayeredCube>(device, [3, 3, 12])?;
        }

        [gpu] fn a_borrowed_mipmap_has_its_levels_and_the_driver_refuses_more(device) {
            let mut original = Mipmap::<D2, f32>::with_levels(device, [8, 8], 3)?;
            original.level_mut(0)?.fill(3.0)?;
            let handle = original.cuda_mipmap().unwrap();
            // SAFETY: the original outlives it, and is not used meanwhile.
            assert_fails(unsafe { Mipmap::<D2, f32>::from_raw(device, handle, 4) }, &["no level 3"]);
            // SAFETY: as above.
            let mut borrowed = unsafe { Mipmap::<D2, f32>::from_raw(device, handle, 3) }?;
            borrowed.build_chain()?;
            borrowed.level_mut(1)?.fill(1.0)?;
            let (query, mut out) = (upload(device, &[Query { lod: 1.25, ..Query::default() }])?, Buffer1d::zeroed(device, 1)?);
            probe::mipmapped(device, 1, borrowed.texture(Sampler::linear().normalized())?, false, query.slice(), out.out())?;
            assert_eq!(f32::from_bits(out.to_vec()?[0][0]), 1.5);
        }

        [gpu, opengl] fn opengl_and_kernels_take_turns_with_a_texture(device) {
            let headless = Headless::new(device)?;
            let name = gl_texture(&headless.gl, glow::TEXTURE_2D, [4, 2, 1], &[0.0, 1.0, 2.0, 4.0, 0.0, 0.0, 0.0, 0.0]);
            // SAFETY: the context outlives it, and OpenGL reads the texture only while it is unmapped.
            let mut shared = unsafe { GlTexture::<D2, f32>::register(device, name) }?;
            assert_eq!(sample(device, shared.map()?.texture(Sampler::linear())?, [3.0, 0.5, 0.0], 0)?, 3.0);
            for frame in 0..20 {
                let mut larger = Array2d::from_slice(device, [8, 4], &random(32, frame))?;
                let mut expected = Array2d::zeroed(device, [4, 2])?;
                handles::next_level(device, [4, 2], larger.surface()?, expected.surface()?)?;
                handles::next_level(device, [4, 2], larger.surface()?, shared.map()?.surface()?)?;
                assert_eq!(gl_texels(&headless.gl, glow::TEXTURE_2D, 8), expected.to_vec()?);
            }
            std::mem::forget(shared.map()?);
            shared.map()?.region_mut([0, 0], [4, 2])?.fill(7.0)?;
            drop(shared);
            assert_eq!(gl_texels(&headless.gl, glow::TEXTURE_2D, 8), [7.0; 8]);
        }

        [gpu, opengl] fn opengl_volumes_and_layers_are_mapped_whole(device) {
            let (headless, texels) = (Headless::new(device)?, random(24, 1));
            let layers = gl_texture(&headless.gl, glow::TEXTURE_2D_ARRAY, [4, 2, 3], &texels);
            let volume = gl_texture(&headless.gl, glow::TEXTURE_3D, [4, 2, 3], &[0.0; 24]);
            // SAFETY: the context outlives them, and OpenGL reads a texture only while it is unmapped.
            let (mut layers, mut volume) = unsafe { (GlTexture::<Layered2d, f32>::register(device, layers)?, GlTexture::<D3, f32>::register(device, volume)?) };
            let mapped = layers.map()?;
            assert_eq!(sample(device, mapped.texture(Sampler::linear())?, [1.5, 1.5, 0.0], 2)?, texels[21]);
            volume.map()?.region_mut([0; 3], [4, 2, 3])?.copy_from(&*mapped)?;
            assert_eq!(gl_texels(&headless.gl, glow::TEXTURE_3D, 24), texels);
        }

        [gpu, opengl] fn the_driver_refuses_the_wrong_opengl_texture(device) {
            let headless = Headless::new(device)?;
            let name = gl_texture(&headless.gl, glow::TEXTURE_2D, [4, 2, 1], &[0.0; 8]);
            // SAFETY: the context outlives them, and OpenGL does not use the texture.
            unsafe {
                assert_fails(GlTexture::<D2, [u8; 4]>::register(device, name), &["1 x F32", "4 x U8"]);
                assert_fails(GlTexture::<D2, f32>::register(device, 999), &["OpenGL texture 999"]);
                assert_eq!(GlTexture::<D2, f32>::register(device, name)?.map()?.size(), [4, 2]);
            }
        }
    }
}
