use cutex::*;

fn main() -> Result<()> {
    let device = Device::cpu();
    let (image, mut out) = (Array2d::<f16>::zeroed(&device, [4, 4])?, Buffer2d::zeroed(&device, [4, 4])?);
    cutex_test_kernels::handles::shift::<f16, _>(
        &device,
        [4, 4],
        image.texture(Sampler::linear())?,
        [0.5; 2],
        out.out(),
    )?;
    Ok(())
}
