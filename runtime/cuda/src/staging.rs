//! Large transfers to and from ordinary host memory.
//!
//! A GPU reaches only pinned memory, and the CUDA driver copies through that on one thread, at a
//! fraction of the bus's speed. Here several threads do so, each with a pinned buffer and a stream.

use std::num::NonZero;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;

use crosscl_core::driver::{Address, Allocation, DeviceError, Direction, Transfer};
use parking_lot::Mutex;

use crate::context::Context;
use crate::memory::PinnedMemory;
use crate::transfer::RawStream;

const CHUNK_BYTES: u64 = 2 << 20;

/// Below this, starting threads costs more than they gain.
pub const LEAST_BYTES: u64 = 4 * CHUNK_BYTES;

const MAX_LANES: usize = 8;

pub struct Staging {
    context: Arc<Context>,
    /// Made when they are first needed, since pinning memory is slow.
    lanes: Mutex<Vec<Lane>>,
}

struct Lane {
    buffer: PinnedMemory,
    stream: RawStream,
}

impl Staging {
    pub fn new(context: Arc<Context>) -> Staging {
        let lanes = Mutex::default();
        Staging { context, lanes }
    }

    /// Carries out a linear transfer between the host and the device.
    ///
    /// # Safety
    ///
    /// Both ranges must be valid, and nothing else may be writing either or reading the destination.
    pub unsafe fn transfer(&self, transfer: &Transfer) -> Result<(), DeviceError> {
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        let chunks = transfer.bytes().div_ceil(CHUNK_BYTES) as usize;
        // With two lanes on one core, one still copies while the bus serves the other.
        let wanted = cores.clamp(2, MAX_LANES).min(chunks);
        let mut lanes = self.lanes.lock();
        while lanes.len() < wanted {
            lanes.push(Lane {
                buffer: PinnedMemory::new(&self.context, CHUNK_BYTES)?,
                stream: RawStream::new(&self.context)?,
            });
        }

        let next = &AtomicU64::new(0);
        // SAFETY: the caller vouches for the ranges, and each lane is used by one thread.
        let run = |lane: &Lane| unsafe { lane.run(transfer, next) };
        thread::scope(|scope| {
            // The lanes that do start take over the share of any that does not.
            let start = |lane| {
                thread::Builder::new()
                    .spawn_scoped(scope, move || run(lane))
                    .ok()
            };
            let helpers: Vec<_> = lanes[1..wanted].iter().filter_map(start).collect();
            run(&lanes[0])?;
            let panicked = |_| Err(DeviceError::Failed("a copying thread panicked".into()));
            (helpers.into_iter()).try_for_each(|helper| helper.join().unwrap_or_else(panicked))
        })
    }
}

impl Lane {
    /// Copies chunks until `next`, the offset of the first that nobody has taken, passes the end.
    ///
    /// # Safety
    ///
    /// As for [`Staging::transfer`], and no other thread may be using this lane.
    unsafe fn run(&self, transfer: &Transfer, next: &AtomicU64) -> Result<(), DeviceError> {
        let api = self.stream.context.enter()?;
        let buffer = self.buffer.address();
        loop {
            let offset = next.fetch_add(CHUNK_BYTES, Ordering::Relaxed);
            let bytes = transfer.bytes().saturating_sub(offset).min(CHUNK_BYTES);
            if bytes == 0 {
                return Ok(());
            }
            let (from, to) = (transfer.from.address + offset, transfer.to.address + offset);
            // SAFETY: the chunk lies in both ranges and fits the buffer, which the GPU has finished
            // with whenever the host touches it.
            unsafe {
                let on_host = |to: Address, from: Address| {
                    std::ptr::copy_nonoverlapping(from as *const u8, to as *mut u8, bytes as usize);
                };
                if transfer.direction == Direction::HostToDevice {
                    on_host(buffer, from);
                    self.stream.copy(&api, to, buffer, bytes)?;
                    self.stream.wait(&api)?;
                } else {
                    self.stream.copy(&api, buffer, from, bytes)?;
                    self.stream.wait(&api)?;
                    on_host(to, buffer);
                }
            }
        }
    }
}
