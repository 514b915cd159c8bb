use cutex_device::*;

static MODULE: Module = unsafe { Module::new("ui", "") };

// The threads that do not take the branch would never arrive.
#[kernel]
fn diverge(mut block: Block1d) {
    let values = block.per_thread(1u32);
    block.each(|tile| {
        if tile.number() < 16 {
            block.sum(&values);
        }
    });
}

fn main() {}
