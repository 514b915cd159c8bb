//! Hashes of kernel signatures, by which the host checks that a PTX entry takes the arguments that it passes.

/// Hashes a sequence of numbers. The result depends on their order.
pub const fn digest(mut parts: &[u64]) -> u64 {
    let mut state = 0;
    while let [first, rest @ ..] = parts {
        state = absorb(state, *first);
        parts = rest;
    }
    state
}

/// Hashes a name.
pub const fn label(name: &str) -> u64 {
    let (mut bytes, mut state) = (name.as_bytes(), 1);
    while let [first, rest @ ..] = bytes {
        state = absorb(state, *first as u64);
        bytes = rest;
    }
    state
}

const fn absorb(state: u64, part: u64) -> u64 {
    let product = (state ^ part).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    product ^ product >> 29
}
