//! The OpenCL objects, their validation and their scheduling, over the [`driver`] traits. This crate
//! knows nothing of C handles, of `cl_int` or of any particular device.

pub mod build;
pub mod driver;
pub mod os;
pub mod settings;
