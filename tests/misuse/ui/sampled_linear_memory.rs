use cutex::*;

fn main() -> Result<()> {
    let device = Device::cpu();
    Buffer1d::<f32>::zeroed(&device, 4)?.texture()?.sample(1.5);
    Ok(())
}
