//! Packages: a board's runtime, an application's kernels, and the SDK.
//!
//! [`runtime`], [`kernels`] and [`sdk`] each describe a [`Package`] as a tree under a prefix, and a
//! [`Format`] places that tree by its distribution's rules. Nothing here runs another program or
//! looks at this machine, so the same inputs give the same bytes.

#![forbid(unsafe_code)]

mod elf;
mod error;
mod formats;
pub mod kernels;
mod metadata;
mod package;
mod platform;
mod runtime;

pub use error::Error;
pub use formats::Format;
pub use metadata::{Line, Maintainer, Metadata, Name, Version};
pub use package::Package;
pub use platform::Platform;
pub use runtime::{runtime, sdk};
