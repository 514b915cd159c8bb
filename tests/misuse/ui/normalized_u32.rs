use cutex::*;

fn main() -> Result<()> {
    let device = Device::cpu();
    Array2d::<u32>::zeroed(&device, [4, 4])?.texture_as::<Norm<u32>, _>(Sampler::point())?;
    Ok(())
}
