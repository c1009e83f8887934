//! Learns that a short kernel has ended sooner than the CUDA driver would say: the stream writes a
//! word of host memory, which the waiting thread watches.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

use crosscl_core::driver::{Allocation, DeviceError};

use crate::api::Status;
use crate::context::{Context, Current};
use crate::memory::PinnedMemory;
use crate::transfer::RawStream;

/// Threads that wait at the same time watch different words, each in its own cache line.
const WORDS: u32 = 32;
const SPACING: u32 = 128;

/// A kernel that runs longer than this has nothing to gain, and one that faults never rings.
const PATIENCE: Duration = Duration::from_micros(200);

pub struct Bell {
    memory: PinnedMemory,
    /// Each wait has a number of its own, which picks its word and is written there.
    tickets: AtomicU32,
}

impl Bell {
    pub fn new(context: &Arc<Context>) -> Result<Bell, DeviceError> {
        let bell = Bell {
            memory: PinnedMemory::new(context, (WORDS * SPACING).into())?,
            tickets: AtomicU32::new(1),
        };
        (0..WORDS).for_each(|index| bell.word(index).store(0, Ordering::Relaxed));
        Ok(bell)
    }

    fn word(&self, ticket: u32) -> &AtomicU32 {
        let address = self.memory.address() + u64::from(ticket % WORDS * SPACING);
        // SAFETY: the word is aligned and lies in our memory, and the GPU only writes it whole.
        unsafe { AtomicU32::from_ptr(address as *mut u32) }
    }

    /// Waits until everything in `stream` is complete.
    pub fn wait(&self, api: &Current, stream: &RawStream) -> Result<(), DeviceError> {
        let ticket = self.tickets.fetch_add(1, Ordering::Relaxed);
        let word = self.word(ticket);
        // SAFETY: the stream is alive, and the word has been written by the time that this returns.
        let will_ring = api.write_word.is_some_and(|write| unsafe {
            write(stream.handle, word.as_ptr() as u64, ticket, 0) == Status::SUCCESS
        });
        let start = Instant::now();
        while will_ring && start.elapsed() < PATIENCE {
            if word.load(Ordering::Acquire) == ticket {
                return Ok(());
            }
        }
        stream.wait(api)
    }
}
