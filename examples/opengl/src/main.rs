//! Renders a volume into an OpenGL texture, as a viewer does for each frame. Instead of displaying the last frame, the
//! example reads it back through OpenGL, checks it against a CPU rendering, and writes it to `opengl.png`. Without a
//! GPU, it writes the CPU rendering.

use anyhow::{Result, ensure};
use cutex::{Array2d, Array3d, Device, Normalized, Sampler};
use opengl_kernels::render;

const SIDE: usize = 256;
const VOXELS: usize = 64;
/// The angle of each frame.
const ANGLES: [f32; 4] = [0.0, 0.3, 0.6, 0.9];

/// A ring around a ball.
fn volume(device: &Device) -> Result<Array3d<f32>> {
    let density = |i: usize| {
        let [x, y, z] =
            [i, i / VOXELS, i / VOXELS / VOXELS].map(|i| ((i % VOXELS) as f32 + 0.5) / VOXELS as f32 - 0.5);
        let (ring, ball) = ((x.hypot(y) - 0.33).hypot(z) / 0.1, x.hypot(y).hypot(z) / 0.17);
        (1.0 - ring.min(ball).powi(2)).max(0.0)
    };
    Ok(Array3d::from_slice(device, [VOXELS; 3], &(0..VOXELS.pow(3)).map(density).collect::<Vec<_>>())?)
}

fn sampler() -> Sampler<cutex::Filtered, Normalized> {
    Sampler::linear().normalized()
}

fn last_frame_on_the_cpu() -> Result<Vec<[u8; 4]>> {
    let device = Device::cpu();
    let mut frame = Array2d::for_overwrite(&device, [SIDE; 2])?;
    render(&device, [SIDE; 2], volume(&device)?.texture(sampler())?, ANGLES[3], frame.surface()?)?;
    Ok(frame.to_vec()?)
}

#[cfg(feature = "cuda")]
fn last_frame_through_opengl(device: &Device) -> Result<Vec<[u8; 4]>> {
    use glow::{HasContext, PixelPackData, RGBA, RGBA8, TEXTURE_2D, UNSIGNED_BYTE};

    let (headless, volume) = (opengl::Headless::new(device)?, volume(device)?);
    let gl = &headless.gl;
    // SAFETY: the context is current, and outlives the texture. OpenGL uses the texture only while it is unmapped.
    let mut shared = unsafe {
        let texture = gl.create_texture().map_err(anyhow::Error::msg)?;
        gl.bind_texture(TEXTURE_2D, Some(texture));
        gl.tex_storage_2d(TEXTURE_2D, 1, RGBA8, SIDE as i32, SIDE as i32);
        cutex::GlTexture::<cutex::D2, [u8; 4]>::register(device, texture.0.get())?
    };
    for angle in ANGLES {
        let mut frame = shared.map()?;
        render(device, frame.size(), volume.texture(sampler())?, angle, frame.surface()?)?;
        frame.unmap()?;
        // A viewer would now draw the texture, and swap its buffers.
    }
    let mut pixels = vec![[0; 4]; SIDE * SIDE];
    // SAFETY: the texture is bound and unmapped, and `pixels` has an element for each of its texels.
    unsafe {
        gl.get_tex_image(
            TEXTURE_2D,
            0,
            RGBA,
            UNSIGNED_BYTE,
            PixelPackData::Slice(Some(pixels.as_flattened_mut())),
        )
    };
    Ok(pixels)
}

fn main() -> Result<()> {
    let (device, pixels) = (Device::best(), last_frame_on_the_cpu()?);
    ensure!(
        pixels[0] == [0, 0, 0, 255] && pixels[SIDE * SIDE / 2 + SIDE / 2][0] > 100,
        "the ball is not in the middle"
    );
    #[cfg(feature = "cuda")]
    if device.is_gpu() {
        ensure!(
            last_frame_through_opengl(&device)? == pixels,
            "OpenGL's texture differs from the CPU's frame"
        );
    }
    let mut encoder = png::Encoder::new(std::fs::File::create("opengl.png")?, SIDE as u32, SIDE as u32);
    encoder.set_color(png::ColorType::Rgba);
    encoder.write_header()?.write_image_data(pixels.as_flattened())?;
    let route = if device.is_gpu() { "through OpenGL" } else { "without OpenGL" };
    println!("opengl.png: rendered {route}, on {device}");
    Ok(())
}
