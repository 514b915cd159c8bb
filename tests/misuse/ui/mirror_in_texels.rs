use cutex::*;

fn main() -> Result<()> {
    let device = Device::cpu();
    Array1d::<f32>::zeroed(&device, 4)?.texture(Sampler::point().address_axis(Axis::X, Mirror))?;
    Ok(())
}
