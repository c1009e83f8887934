//! Turns operations into work for an agent, and sends it without waiting for any reply.

use std::any::Any;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use crosscl_core::driver::{
    DeviceError, Direction, Fence, Launch, Operation, Progress, Stream, Tracking, Transfer,
};
use parking_lot::Mutex;

use super::connection::Connection;
use super::session::RemoteFunction;
use crate::pieces;
use crate::wire::{Answer, PIECE_BYTES, Request, WAITING_WORK, Work};

/// A write up to this size fits in the link's buffer.
const PROMPT_BYTES: u64 = 32 << 10;

pub struct RemoteStream {
    connection: Arc<Connection>,
    tally: Arc<Mutex<Tally>>,
}

/// What the replies so far add up to. They come in the order of their work.
#[derive(Default)]
struct Tally {
    /// The first failure that no fence has reported.
    failure: Option<DeviceError>,
    /// The time of the current operation's pieces.
    time: Duration,
}

/// What to do when a piece of work has been answered, beyond noting it.
#[derive(Clone)]
enum Ending {
    /// More pieces of its operation follow.
    Piece,
    Operation(Option<RemoteFence>),
}

#[derive(Clone, Default)]
struct RemoteFence(Arc<OnceLock<Result<Duration, DeviceError>>>);

impl Fence for RemoteFence {
    fn wait(&self) -> Result<Option<Duration>, DeviceError> {
        self.0.wait().clone().map(Some)
    }
}

impl RemoteStream {
    pub fn new(connection: Arc<Connection>) -> RemoteStream {
        let tally = Arc::default();
        RemoteStream { connection, tally }
    }

    /// `take` gets the data of a successful reply, before the work counts as complete.
    fn send(
        &self,
        work: Work,
        ending: Ending,
        take: impl FnOnce(&[u8]) -> Result<(), DeviceError> + Send + 'static,
    ) {
        let tally = self.tally.clone();
        self.connection.send(Request::Work(work), move |answer| {
            let time = answer.and_then(|Answer { data, time, .. }| take(&data).map(|()| time));
            let mut tally = tally.lock();
            match time {
                Ok(time) => tally.time = tally.time.saturating_add(time),
                Err(error) => drop(tally.failure.get_or_insert(error)),
            }
            if let Ending::Operation(fence) = ending {
                let time = std::mem::take(&mut tally.time);
                if let Some(RemoteFence(outcome)) = fence {
                    outcome.get_or_init(|| tally.failure.take().map_or(Ok(time), Err));
                }
            }
        });
    }

    /// # Safety
    ///
    /// The host's side of the transfer must be valid until its last piece has been answered.
    unsafe fn transfer(&self, transfer: Transfer, ending: Ending) {
        if transfer.direction == Direction::DeviceToDevice {
            return self.send(Work::Copy(transfer), ending, no_data);
        }
        let total = transfer.bytes();
        for start in (0..total).step_by(PIECE_BYTES as usize) {
            let end = total.min(start + PIECE_BYTES);
            let ending = if end == total {
                ending.clone()
            } else {
                Ending::Piece
            };
            if transfer.direction == Direction::HostToDevice {
                // SAFETY: The caller vouches for the source.
                let data = unsafe { pieces::gather(&transfer, start..end) };
                let work = Work::Write {
                    transfer,
                    start,
                    data,
                };
                self.send(work, ending, no_data);
            } else {
                let bytes = start..end;
                self.send(Work::Read { transfer, bytes }, ending, move |data| {
                    if data.len() as u64 != end - start {
                        return Err(DeviceError::Failed(
                            "the agent sent a wrong size".to_owned(),
                        ));
                    }
                    // SAFETY: The caller vouches for the destination, and the data is of this piece.
                    unsafe { pieces::scatter(&transfer, start, data) };
                    Ok(())
                });
            }
        }
    }

    fn launch(&self, launch: &Launch<'_>, ending: Ending) -> Result<(), DeviceError> {
        let variant = launch.variants.and_then(|all| all.select(launch));
        launch.variants.inspect(|all| all.charge_queued(launch));
        let function: &dyn Any = variant.unwrap_or(launch.function);
        let function = function.downcast_ref::<RemoteFunction>();
        let function = function.ok_or(DeviceError::Unsupported("another driver's kernels"))?;
        let work = Work::Launch {
            code: function.code.ticket,
            kernel: function.index,
            range: launch.range,
            arguments: launch.arguments.to_vec(),
            local_bytes: launch.local_bytes,
        };
        let sink = launch.printf.cloned();
        self.send(work, ending, move |printed| {
            sink.inspect(|sink| sink(printed));
            Ok(())
        });
        Ok(())
    }

    fn fence(&self) -> RemoteFence {
        let fence = RemoteFence::default();
        self.send(Work::Mark, Ending::Operation(Some(fence.clone())), no_data);
        fence
    }
}

impl Stream for RemoteStream {
    fn returns_promptly(&self, operation: &Operation<'_>) -> bool {
        // A request blocks when the agent has much work waiting, and the application must not.
        // Each piece of work that is under way holds the tally.
        let has_room = Arc::strong_count(&self.tally) <= WAITING_WORK;
        match operation {
            Operation::Transfer(transfer) if transfer.direction != Direction::DeviceToDevice => {
                has_room && transfer.bytes() <= PROMPT_BYTES
            }
            _ => has_room,
        }
    }

    unsafe fn submit(
        &mut self,
        operation: &Operation<'_>,
        tracking: Tracking,
    ) -> Result<Progress, DeviceError> {
        let fence = (tracking != Tracking::None).then(RemoteFence::default);
        let ending = Ending::Operation(fence.clone());
        match *operation {
            // SAFETY: The caller vouches for the addresses until the operation is complete.
            Operation::Transfer(transfer) => unsafe { self.transfer(transfer, ending) },
            Operation::Launch(ref launch) => self.launch(launch, ending)?,
            Operation::Fill {
                address,
                bytes,
                pattern,
            } => {
                let work = Work::Fill {
                    address,
                    bytes,
                    pattern: pattern.to_vec(),
                };
                self.send(work, ending, no_data);
            }
        }
        Ok(Progress::Queued(fence.map(|fence| Box::new(fence) as _)))
    }

    fn mark(&mut self) -> Result<Progress, DeviceError> {
        Ok(Progress::Queued(Some(Box::new(self.fence()))))
    }

    fn finish(&mut self) -> Result<(), DeviceError> {
        self.fence().wait().map(drop)
    }
}

fn no_data(_: &[u8]) -> Result<(), DeviceError> {
    Ok(())
}
