use cutex::*;

fn main() -> Result<()> {
    let device = Device::cpu();
    let _: Array2d<f64>;
    drop(device);
    Ok(())
}
