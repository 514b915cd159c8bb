use cutex_device::*;

static MODULE: Module = unsafe { Module::new("ui", "") };

#[kernel]
fn keep(mut block: Block1d, out: Out1d<f32>) {
    let kept = core::cell::Cell::new(None);
    block.each(|tile| kept.set(tile.first()));
    out.set(kept.get().unwrap(), 1.0);
}

fn main() {}
