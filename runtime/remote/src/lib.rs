//! Devices that are another process: a board behind ssh, or a target under its emulator.
//!
//! The agent serves its machine's CPU driver on a byte stream. It only reports what the machine is,
//! and the host picks the target, compiles, and lays out arguments.

pub mod agent;
mod host;
mod pieces;
mod wire;

pub use host::RemoteDevice;
