//! What a driver implements.
//!
//! A [`Device`] is cheap to find and holds no resources. [`Device::start`] gives a [`Session`], which
//! owns the threads, GPU context or agent. Core validates everything first, lays out argument blocks,
//! orders commands and moves buffers between devices, so a driver only carries out [`Operation`]s.
//!
//! Core drops a session after every allocation, function, stream and fence that came from
//! it, and keeps all that an operation uses alive until it knows that the operation is complete.
//! Any of these may be used or dropped on any thread.

mod error;
mod info;
mod operation;

use std::any::Any;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use crosscl_abi::binary::{Code, Image};

pub use error::DeviceError;
pub use info::{DeviceInfo, DeviceKind, FunctionLimits, uuid_from_name};
pub use operation::{
    ANYWHERE, Address, Direction, Launch, NdRange, Operation, Place, PrintfSink, Transfer,
};

/// A device that has been found, but not necessarily started.
pub trait Device: Send + Sync {
    fn info(&self) -> &DeviceInfo;

    /// Called when a context first needs the device. The session is dropped with the last context
    /// that uses the device, and the device may be started again afterwards.
    fn start(&self) -> Result<Arc<dyn Session>, DeviceError>;

    /// A device made of some of this one's compute units. It is called only if
    /// [`DeviceInfo::divisible`] is set.
    fn sub_device(&self, _compute_units: Range<u32>) -> Result<Arc<dyn Device>, DeviceError> {
        Err(DeviceError::Unsupported("sub-devices"))
    }

    /// Reads a program binary that is in the device's own format, such as PTX, if it has one.
    fn import_binary(&self, _bytes: &[u8]) -> Option<Result<Image, DeviceError>> {
        None
    }
}

/// A started device.
pub trait Session: Send + Sync {
    /// Device memory, aligned to [`MEMORY_ALIGNMENT`](crosscl_abi::entry::MEMORY_ALIGNMENT). It is
    /// never called if [`DeviceInfo::shares_host_memory`] is set: such a device gets host addresses.
    fn allocate(&self, _bytes: u64) -> Result<Box<dyn Allocation>, DeviceError> {
        Err(DeviceError::Unsupported("memory of its own"))
    }

    /// Page-aligned host memory that the device transfers faster than ordinary memory, if there is
    /// such a thing.
    fn allocate_pinned(&self, _bytes: u64) -> Result<Option<Box<dyn Allocation>>, DeviceError> {
        Ok(None)
    }

    /// Loads a program or a variant, and gives one function for each of `code.kernels`, in order.
    /// The code is unloaded when the last of them is dropped.
    fn load(&self, code: &Code) -> Result<Vec<Arc<dyn Function>>, DeviceError>;

    /// Each command queue has a stream, and each context has one more for moving buffers.
    fn create_stream(&self) -> Result<Box<dyn Stream>, DeviceError>;
}

/// Memory that is freed when this value is dropped.
pub trait Allocation: Send + Sync {
    fn address(&self) -> Address;
}

/// A loaded kernel. A stream gets its own session's type back by downcasting from [`Any`].
pub trait Function: Any + Send + Sync {
    fn limits(&self) -> FunctionLimits;

    /// The local size for a launch that leaves it open. It must be within [`Function::limits`], and
    /// must divide `global_size` if `uniform` is set. Unused dimensions have size 1.
    fn choose_local_size(&self, global_size: [u64; 3], uniform: bool) -> [u64; 3];
}

/// Carries out operations in the order in which they are submitted. Different streams may be used at
/// the same time.
pub trait Stream: Send {
    /// Whether [`Stream::submit`] would return within some tens of microseconds. If so, core submits
    /// on the thread that enqueues the command. If not, it submits on the queue's own thread or on
    /// one that is waiting for the command anyway.
    fn returns_promptly(&self, operation: &Operation<'_>) -> bool;

    /// Either carries out the operation or queues it. A queued operation must make progress without
    /// any further call.
    ///
    /// # Safety
    ///
    /// Every address in the operation, and in a launch's argument block, must stay valid for its
    /// whole extent until the operation is complete.
    unsafe fn submit(
        &mut self,
        operation: &Operation<'_>,
        tracking: Tracking,
    ) -> Result<Progress, DeviceError>;

    /// Marks the end of everything submitted so far. A stream that queues operations should give a
    /// fence rather than wait, since core calls this for markers and to release finished work.
    fn mark(&mut self) -> Result<Progress, DeviceError> {
        self.finish().map(|()| Progress::Complete)
    }

    /// Waits until everything submitted is complete, and reports the first failure since the last
    /// call.
    fn finish(&mut self) -> Result<(), DeviceError>;
}

/// What core wants to learn about a queued operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tracking {
    /// Nothing: a later fence, or [`Stream::finish`], will cover it.
    None,
    Completion,
    /// Its completion, and how long the device took over it.
    Timing,
}

/// The state of an operation when [`Stream::submit`] returns.
pub enum Progress {
    /// It is complete, and so is everything before it. Core has timed the call.
    Complete,
    /// It is under way. There must be a fence unless the tracking was [`Tracking::None`].
    Queued(Option<Box<dyn Fence>>),
}

/// The end of one queued operation.
pub trait Fence: Send + Sync {
    /// Waits until the operation and all before it are complete, and reports a failure of any of
    /// them. Gives the operation's duration under [`Tracking::Timing`]. It may be called more than
    /// once, from several threads, and while the stream is in use.
    fn wait(&self) -> Result<Option<Duration>, DeviceError>;
}
