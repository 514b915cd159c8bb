//! Describes an atomic operation to the CPU's and the GPU's implementations.

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum DType {
    U32,
    I32,
    U64,
    I64,
    F32,
    F64,
}

#[derive(Clone, Copy)]
pub(crate) enum Operation {
    Load,
    Add,
    Swap,
    Min,
    Max,
    And,
    Or,
    Xor,
    /// Compare-and-swap: swaps only if the element has these bits.
    CompareExchange(u64),
}
