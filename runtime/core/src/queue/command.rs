//! One enqueued command, and how it is handed to a driver.

use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;

use crate::driver::{Address, Direction, Launch, NdRange, Operation, Progress, Stream};
use crate::driver::{Tracking, Transfer};
use crate::memory::{Access, Location, Rows};
use crate::program::LoadedKernel;
use crate::{Buffer, Event, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CommandKind {
    Kernel,
    Task,
    NativeKernel,
    Read,
    Write,
    Copy,
    ReadRect,
    WriteRect,
    CopyRect,
    Fill,
    Map,
    Unmap,
    Migrate,
    ReadImage,
    WriteImage,
    CopyImage,
    ImageToBuffer,
    BufferToImage,
    FillImage,
    MapImage,
    SharedFree,
    SharedCopy,
    SharedFill,
    SharedMap,
    SharedUnmap,
    SharedMigrate,
    Marker,
    Barrier,
}

/// A validated command. Everything that the application could change later has been copied.
pub(super) struct Command {
    pub action: Action,
    pub uses: Uses,
    /// The events that are not yet known to be out of the way.
    pub waits: SmallVec<[Arc<Event>; 2]>,
    pub event: Option<Arc<Event>>,
    pub tracking: Tracking,
}

pub(super) type Uses = SmallVec<[Use; 4]>;

/// Bytes that must be current when a command starts, and whose buffer it keeps alive.
pub(super) struct Use {
    pub buffer: Arc<Buffer>,
    /// Within the buffer's storage.
    pub range: Range<u64>,
    pub location: Location,
    pub access: Access,
}

#[allow(
    clippy::large_enum_variant,
    reason = "a launch must not cost an allocation"
)]
pub(super) enum Action {
    /// The command only orders others, or only has uses.
    Nothing,
    Transfer(Transfer),
    /// A transfer from bytes that the command owns.
    Upload {
        transfer: Transfer,
        _source: Vec<u8>,
    },
    Fill {
        address: Address,
        bytes: u64,
        pattern: SmallVec<[u8; 16]>,
    },
    Launch(KernelLaunch),
    /// Copies the command's one use from a device to the host, unless the host's copy is current.
    Download {
        device: usize,
        rows: Option<Rows>,
    },
    /// A function of the application's. It is taken when it runs.
    Call(Option<Box<dyn FnOnce() + Send>>),
}

pub(super) struct KernelLaunch {
    pub kernel: Arc<LoadedKernel>,
    pub range: NdRange,
    pub arguments: SmallVec<[u8; 96]>,
    pub local_bytes: u64,
    pub buffers: SmallVec<[Range<Address>; 4]>,
    /// The kernel may wait for the thread that enqueues it, through an atomic that they share.
    pub may_await_host: bool,
}

impl Use {
    /// The address of the first byte.
    pub fn address(&self) -> Result<Address> {
        Ok(self.buffer.storage().address(self.location)? + self.range.start)
    }

    fn needs_migration(&self) -> bool {
        let storage = self.buffer.storage();
        self.access != Access::Overwrite && storage.is_stale(&self.range, self.location)
    }
}

impl Action {
    fn operation(&self) -> Option<Operation<'_>> {
        match self {
            Self::Nothing | Self::Download { .. } | Self::Call(_) => None,
            Self::Transfer(transfer) | Self::Upload { transfer, .. } => {
                Some(Operation::Transfer(*transfer))
            }
            Self::Fill {
                address,
                bytes,
                pattern,
            } => Some(Operation::Fill {
                address: *address,
                bytes: *bytes,
                pattern,
            }),
            Self::Launch(launch) => Some(Operation::Launch(Launch {
                function: &*launch.kernel.function,
                variants: Some(&launch.kernel.variants),
                range: launch.range,
                arguments: &launch.arguments,
                local_bytes: launch.local_bytes,
                buffers: &launch.buffers,
                printf: launch.kernel.printf.as_ref(),
            })),
        }
    }
}

impl Command {
    /// Whether [`Command::submit`] would return without holding up its thread.
    pub fn is_prompt(&self, stream: &dyn Stream) -> bool {
        let action_is_prompt = match &self.action {
            Action::Download { .. } | Action::Call(_) => false,
            Action::Launch(launch) if launch.may_await_host => false,
            action => (action.operation()).is_none_or(|work| stream.returns_promptly(&work)),
        };
        action_is_prompt && !self.uses.iter().any(Use::needs_migration)
    }

    /// `is_idle` says that everything submitted to the stream before is complete.
    pub fn submit(&mut self, stream: &mut dyn Stream, mut is_idle: bool) -> Result<Progress> {
        self.resolve_download()?;
        for used in &self.uses {
            // Migration goes around the stream, so it must not overtake what is still in there.
            if !is_idle && used.needs_migration() {
                stream.finish()?;
                is_idle = true;
            }
            let storage = used.buffer.storage();
            storage.acquire(used.range.clone(), used.location, used.access)?;
        }
        if let Action::Call(function) = &mut self.action {
            stream.finish()?;
            function.take().into_iter().for_each(|function| function());
            return Ok(Progress::Complete);
        }
        Ok(match self.action.operation() {
            // SAFETY: the addresses were checked against the buffers in `uses`, which live until the
            // command retires, or are host memory that the application has vouched for until then.
            Some(operation) => unsafe { stream.submit(&operation, self.tracking) }?,
            None if is_idle => Progress::Complete,
            None if self.tracking == Tracking::None => Progress::Queued(None),
            None => stream.mark()?,
        })
    }

    /// Only now is it known where the bytes are.
    fn resolve_download(&mut self) -> Result<()> {
        let (Action::Download { device, rows }, [used]) = (&self.action, &mut self.uses[..]) else {
            return Ok(());
        };
        let storage = used.buffer.storage();
        if storage.is_stale(&used.range, Location::Host) {
            let download = storage.mirror(*device, Direction::DeviceToHost, &used.range, *rows)?;
            self.action = Action::Transfer(download);
        } else {
            used.location = Location::Host;
            self.action = Action::Nothing;
        }
        Ok(())
    }
}
