use cutex_device::*;

static MODULE: Module = unsafe { Module::new("ui", "") };

#[kernel]
fn nowhere() {}

#[kernel]
fn answer(_at: Thread1d) -> f32 {
    42.0
}

fn main() {}
