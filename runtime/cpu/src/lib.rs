//! The driver for the processor that this process runs on.
//!
//! Every operation is carried out by the thread that submits it, with help from a pool of workers
//! when it is large enough. A device of N threads therefore has N - 1 workers.

mod cost;
mod device;
mod float_mode;
mod host;
mod launch;
mod loader;
mod pool;
mod session;
pub mod shape;
mod stores;
mod transfer;
mod workspace;

pub use device::{CpuDevice, CpuOptions};
pub use host::Host;
pub use session::CpuSession;
