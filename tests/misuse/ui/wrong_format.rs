use cutex::*;

fn main() -> Result<()> {
    let device = Device::cpu();
    let (image, mut out) = (Array1d::<[f32; 2]>::zeroed(&device, 4)?, Buffer1d::zeroed(&device, 4)?);
    let texture = image.texture(Sampler::linear())?;
    cutex_test_kernels::handles::double(&device, 4, texture, out.out())?;
    Ok(())
}
