//! The driver for NVIDIA GPUs. It needs only `libcuda.so.1`, which it loads at run time.
//!
//! A session is a CUDA context of its own, a stream is a CUDA stream, and code is PTX that the CUDA
//! driver compiles as it loads it. [`crosscl_abi::gpu`] says how kernels are launched.

mod api;
mod bell;
mod context;
mod device;
mod event;
mod geometry;
mod memory;
mod module;
mod ptx;
mod staging;
mod stream;
mod transfer;

pub use device::discover;
