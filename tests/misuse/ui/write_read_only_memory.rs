use cutex::{D1, ReadOnlyBuffer};

fn clear(buffer: &mut ReadOnlyBuffer<D1, f32>) -> cutex::Result<()> {
    buffer.fill(0.0)
}

fn main() {}
