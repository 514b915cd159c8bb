//! The CUDA backend, which is the only code that uses cust.
//!
//! Arrays, textures and surfaces go through `cust::sys`, because cust's own wrappers for them are private or pick the
//! wrong format. All stream operations do too, because the stream may be one that cust does not own.

mod array;
mod call;
mod context;
mod copy;
mod event;
mod forward;
mod interop;
mod limits;
mod load;
mod memory;
mod module;
mod object;
mod open;
mod pool;
mod queue;
mod state;

pub use self::module::RawModule;
pub use self::open::{adopt, count, open};
pub use self::queue::CudaQueue;
