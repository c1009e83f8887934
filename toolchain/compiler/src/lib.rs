//! The crosscl compiler: OpenCL C to machine code for any target.

pub mod backend;
