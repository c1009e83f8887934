//! The OpenCL objects, their validation and their scheduling, over the [`driver`] traits. This crate
//! knows nothing of C handles, of `cl_int` or of any particular device.
//!
//! Locks are taken in this order: a queue's waiting room, its scheduler's `retiring`, its scheduler's
//! state, an event. Apart from those: a kernel's values, a buffer's currency, a context's migration
//! stream, a device's session. The application's callbacks run under none but `retiring`.

pub mod build;
mod contents;
mod context;
mod device;
pub mod driver;
mod error;
pub mod event;
mod kernel;
pub mod memory;
mod object;
pub mod os;
pub mod program;
pub mod queue;
pub mod sampler;
pub mod settings;

pub use context::{Context, ErrorHandler};
pub use device::{Device, Partition};
pub use error::{Error, ErrorKind, Result};
pub use event::Event;
pub use kernel::Kernel;
pub use memory::Buffer;
pub use object::{Destructors, Header};
pub use program::Program;
pub use queue::Queue;
pub use sampler::Sampler;
