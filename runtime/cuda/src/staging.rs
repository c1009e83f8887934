//! Large transfers to and from ordinary host memory.
//!
//! A GPU reaches only pinned memory, and the CUDA driver copies through that on one thread, at a
//! fraction of the bus's speed. Here several threads do so, each with a pinned buffer and a stream.

use std::num::NonZero;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, LazyLock};
use std::thread::{self, JoinHandle};

use crosscl_core::driver::{Address, Allocation, DeviceError, Direction, Transfer};
use crosscl_core::os;
use parking_lot::Mutex;

use crate::context::Context;
use crate::memory::PinnedMemory;
use crate::transfer::RawStream;

/// A transfer is shared out in chunks of between these sizes.
const LEAST_CHUNK_BYTES: u64 = 128 << 10;
const CHUNK_BYTES: u64 = 2 << 20;

/// Below these, waking threads costs more than they gain.
pub const LEAST_DOWNLOAD_BYTES: u64 = 1 << 20;
pub const LEAST_UPLOAD_BYTES: u64 = 4 << 20;

/// With two lanes on one core, one still copies while the bus serves the other.
static LANES: LazyLock<u64> = LazyLock::new(|| {
    thread::available_parallelism()
        .map_or(1, NonZero::get)
        .clamp(2, 8) as u64
});

pub struct Staging {
    context: Arc<Context>,
    /// Made when it is first needed, since pinning memory is slow.
    crew: Mutex<Option<Crew>>,
}

struct Crew {
    /// The lane of the thread that asks for a transfer.
    own: Lane,
    helpers: Vec<(Sender<Task>, JoinHandle<()>)>,
}

struct Lane {
    memory: Arc<PinnedMemory>,
    /// The start of this lane's part of the memory.
    offset: u64,
    stream: RawStream,
}

#[derive(Clone)]
struct Task {
    transfer: Transfer,
    chunk_bytes: u64,
    /// The offset of the first chunk that nobody has taken.
    next: Arc<AtomicU64>,
    outcomes: Sender<Result<(), DeviceError>>,
}

impl Staging {
    pub fn new(context: Arc<Context>) -> Staging {
        let crew = Mutex::default();
        Staging { context, crew }
    }

    /// Carries out a linear transfer between the host and the device.
    ///
    /// # Safety
    ///
    /// Both ranges must be valid, and nothing else may be writing either or reading the destination.
    pub unsafe fn transfer(&self, transfer: &Transfer) -> Result<(), DeviceError> {
        let mut crew = self.crew.lock();
        let crew = match &mut *crew {
            Some(crew) => crew,
            none => none.insert(Crew::new(&self.context)?),
        };
        let share = (transfer.bytes() / (2 * *LANES)).next_power_of_two();
        let (sender, outcomes) = mpsc::channel();
        let task = Task {
            transfer: *transfer,
            chunk_bytes: share.clamp(LEAST_CHUNK_BYTES, CHUNK_BYTES),
            next: Arc::default(),
            outcomes: sender,
        };
        let others = transfer.bytes() / (2 * task.chunk_bytes);
        for (tasks, _) in crew.helpers.iter().take(others.saturating_sub(1) as usize) {
            // The other lanes take over the share of a thread that has ended.
            drop(tasks.send(task.clone()));
        }
        // SAFETY: the caller vouches for the ranges until this returns, which is when every lane has
        // dropped its task.
        let own = unsafe { crew.own.run(&task) };
        drop(task);
        let outcomes: Vec<_> = outcomes.into_iter().collect();
        own.and(outcomes.into_iter().collect())
    }
}

impl Crew {
    fn new(context: &Arc<Context>) -> Result<Crew, DeviceError> {
        let memory = Arc::new(PinnedMemory::new(context, *LANES * CHUNK_BYTES)?);
        let lane = |index: u64| -> Result<Lane, DeviceError> {
            Ok(Lane {
                memory: memory.clone(),
                offset: index * CHUNK_BYTES,
                stream: RawStream::new(context)?,
            })
        };
        let mut crew = Crew {
            own: lane(0)?,
            helpers: Vec::new(),
        };
        for index in 1..*LANES {
            let (lane, (sender, tasks)) = (lane(index)?, mpsc::channel::<Task>());
            // SAFETY: `Staging::transfer` vouches for the ranges of each task that it sends.
            let serve = move |task: Task| drop(task.outcomes.send(unsafe { lane.run(&task) }));
            let thread = os::spawn_thread("crosscl-copy", move || tasks.iter().for_each(serve));
            // The lanes that do start are enough.
            crew.helpers.extend(thread.map(|thread| (sender, thread)));
        }
        Ok(crew)
    }
}

impl Drop for Crew {
    fn drop(&mut self) {
        for (tasks, thread) in self.helpers.drain(..) {
            drop(tasks);
            drop(thread.join());
        }
    }
}

impl Lane {
    /// Copies chunks until none is left.
    ///
    /// # Safety
    ///
    /// As for [`Staging::transfer`], and no other thread may be using this lane.
    unsafe fn run(&self, task: &Task) -> Result<(), DeviceError> {
        let Task {
            transfer,
            chunk_bytes,
            next,
            ..
        } = task;
        let api = self.stream.context.enter()?;
        let buffer = self.memory.address() + self.offset;
        loop {
            let offset = next.fetch_add(*chunk_bytes, Ordering::Relaxed);
            let bytes = transfer.bytes().saturating_sub(offset).min(*chunk_bytes);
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
