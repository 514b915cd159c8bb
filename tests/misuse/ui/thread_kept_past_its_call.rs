use cutex_device::*;

static MODULE: Module = unsafe { Module::new("ui", "") };

#[kernel]
fn keep(_at: Thread1d<'static>) {}

fn main() {}
