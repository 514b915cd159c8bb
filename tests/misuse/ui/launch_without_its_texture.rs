use cutex::*;

fn main() -> Result<()> {
    let device = Device::cpu();
    let mut out = Buffer1d::zeroed(&device, 4)?;
    cutex_test_kernels::handles::double(&device, 4, out.out())?;
    Ok(())
}
