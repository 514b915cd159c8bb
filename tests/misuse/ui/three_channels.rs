use cutex::*;

fn main() -> Result<()> {
    let device = Device::cpu();
    let _: Array2d<[u8; 3]>;
    drop(device);
    Ok(())
}
