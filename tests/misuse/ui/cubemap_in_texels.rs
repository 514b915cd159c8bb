use cutex::*;

fn main() -> Result<()> {
    let device = Device::cpu();
    ArrayCube::<f32>::zeroed(&device, [4, 4, 6])?.texture(Sampler::linear())?;
    Ok(())
}
