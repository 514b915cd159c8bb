use cutex::*;

fn main() -> Result<()> {
    let device = Device::cpu();
    let image = Array2d::<f32>::zeroed(&device, [4, 4])?;
    let texture = image.texture(Sampler::linear())?;
    drop(image);
    texture.sample([0.5; 2]);
    Ok(())
}
