use cutex_device::*;

static MODULE: Module = unsafe { Module::new("ui", "") };

#[kernel]
fn total(_at: Thread1d, _values: &[f32]) {}

fn main() {}
