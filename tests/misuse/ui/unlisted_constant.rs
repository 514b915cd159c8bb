use cutex::{Buffer1d, Device};
use cutex_test_kernels::porting::box_sum;

fn launch(device: &Device, input: &Buffer1d<u32>, out: &mut Buffer1d<u32>) {
    let _ = box_sum::<3, _>(device, 8, input.slice(), out.out());
}

fn main() {}
