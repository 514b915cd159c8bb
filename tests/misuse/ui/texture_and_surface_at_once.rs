use cutex::*;

fn main() -> Result<()> {
    let device = Device::cpu();
    let mut image = Array2d::<f32>::zeroed(&device, [4, 4])?;
    let (texture, surface) = (image.texture(Sampler::linear())?, image.surface()?);
    surface.write([0, 0], texture.fetch([1, 1]));
    Ok(())
}
