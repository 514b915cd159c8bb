use cutex_device::*;

static MODULE: Module = unsafe { Module::new("ui", "") };

#[kernel]
fn count(mut block: Block1d) {
    let mut total = 0;
    block.each(|tile| total += tile.number());
}

fn main() {}
