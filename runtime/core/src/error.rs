//! Why a call was refused or a command failed.

use std::collections::TryReserveError;

use crate::driver::DeviceError;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The specification's class of a failure, and a sentence that names the offending values.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{reason}")]
pub struct Error {
    pub kind: ErrorKind,
    reason: Box<str>,
}

/// One variant for each OpenCL error code that the runtime can give.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    AllocationFailure,
    ArgumentInfoNotAvailable,
    BuildFailure,
    CompileFailure,
    CompilerNotAvailable,
    CopyOverlap,
    DependencyFailed,
    DeviceNotFound,
    ImageFormatMismatch,
    InvalidArgumentIndex,
    InvalidArgumentSize,
    InvalidArgumentValue,
    InvalidBinary,
    InvalidBufferSize,
    InvalidBuildOptions,
    InvalidCompilerOptions,
    InvalidContext,
    InvalidDevice,
    InvalidDeviceType,
    InvalidEvent,
    InvalidExecutable,
    InvalidGlobalOffset,
    InvalidGlobalSize,
    InvalidGroupSize,
    InvalidHostPointer,
    InvalidImageDescriptor,
    InvalidImageFormat,
    InvalidImageSize,
    InvalidItemSize,
    InvalidKernel,
    InvalidKernelArguments,
    InvalidKernelDefinition,
    InvalidKernelName,
    InvalidLinkerOptions,
    InvalidMemoryObject,
    InvalidOperation,
    InvalidPartitionCount,
    InvalidPlatform,
    InvalidProgram,
    InvalidProperty,
    InvalidQueue,
    InvalidQueueProperties,
    InvalidSampler,
    InvalidSpecId,
    InvalidValue,
    InvalidWaitList,
    InvalidWorkDimension,
    LinkFailure,
    LinkerNotAvailable,
    MisalignedSubBuffer,
    OutOfHostMemory,
    OutOfResources,
    PartitionFailed,
    ProfilingNotAvailable,
    UnsupportedImageFormat,
}

impl Error {
    #[cold]
    pub fn new(kind: ErrorKind, reason: impl ToString) -> Self {
        let reason = reason.to_string().into();
        Self { kind, reason }
    }
}

impl From<DeviceError> for Error {
    fn from(error: DeviceError) -> Self {
        let kind = match error {
            DeviceError::OutOfMemory { .. } => ErrorKind::AllocationFailure,
            DeviceError::Unsupported(_) => ErrorKind::InvalidOperation,
            DeviceError::Unavailable(_)
            | DeviceError::OutOfResources(_)
            | DeviceError::InvalidCode(_)
            | DeviceError::Failed(_)
            | DeviceError::Lost(_) => ErrorKind::OutOfResources,
        };
        Self::new(kind, error)
    }
}

impl From<TryReserveError> for Error {
    fn from(error: TryReserveError) -> Self {
        Self::new(ErrorKind::OutOfHostMemory, error)
    }
}

/// Makes an [`Error`] from the name of an [`ErrorKind`] and a format string.
#[macro_export]
macro_rules! error {
    ($kind:ident, $($reason:tt)+) => {
        $crate::Error::new($crate::ErrorKind::$kind, format_args!($($reason)+))
    };
}

/// Returns an [`error!`] unless the rule holds.
#[macro_export]
macro_rules! ensure {
    ($rule:expr, $($error:tt)+) => {
        if !$rule {
            return Err($crate::error!($($error)+));
        }
    };
}
