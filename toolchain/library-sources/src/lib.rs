//! The files of `kernel-lib`, embedded so that the compiler works away from its source tree. They
//! have a crate of their own so that editing one does not rebuild the compiler's C++ shims.

#![forbid(unsafe_code)]

/// Each file's path within `kernel-lib` and its contents, sorted by path.
pub static FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/files.rs"));

/// A hash of [`FILES`].
pub const DIGEST: &str = env!("KERNEL_LIB_DIGEST");
