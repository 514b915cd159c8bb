use cutex::*;

fn main() -> Result<()> {
    let device = Device::cpu();
    let mut image = Buffer2d::<f32>::zeroed(&device, [4, 4])?;
    cutex_test_kernels::handles::shift(
        &device,
        [4, 4],
        image.texture(Sampler::linear())?,
        [0.5; 2],
        image.out(),
    )?;
    Ok(())
}
