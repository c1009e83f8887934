//! The ways in which a device can fail.

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DeviceError {
    #[error("the device could not be started: {0}")]
    Unavailable(String),
    #[error("the device could not allocate {bytes} bytes")]
    OutOfMemory { bytes: u64 },
    /// A launch needs more threads, registers, or local or private memory than there is.
    #[error("out of resources: {0}")]
    OutOfResources(String),
    /// The text goes into the build log.
    #[error("the code could not be loaded: {0}")]
    InvalidCode(String),
    /// An operation failed while it ran.
    #[error("the operation failed: {0}")]
    Failed(String),
    /// Nothing more can be done in this session.
    #[error("the device was lost: {0}")]
    Lost(String),
    #[error("the device does not support {0}")]
    Unsupported(&'static str),
}
