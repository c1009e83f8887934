//! The entry points, by the chapters of the specification.

pub mod absent;
pub mod buffer;
pub mod context;
pub mod device;
pub mod device_info;
pub mod event;
pub mod extension_info;
pub mod il;
pub mod image;
pub mod image_transfer;
pub mod kernel;
pub mod launch;
pub mod memory_info;
pub mod platform;
pub mod program;
pub mod queue;
pub mod sampler;
pub mod sub_group;
pub mod svm;
pub mod transfer;
