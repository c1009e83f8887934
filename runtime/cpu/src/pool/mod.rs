//! Shares a range of units of work between the calling thread and a device's workers.
//!
//! The range is cut into one part for each thread. A thread always starts with the same part, so
//! from one launch to the next it finds its data in its own cache. It takes chunks with one atomic
//! addition each, and when its part is empty it goes on to the others'.

mod worker;

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use crosscl_core::driver::DeviceError;
use smallvec::SmallVec;

use self::worker::{Offer, Worker};
use crate::workspace::{Scratch, Workspace};

/// A thread is worth bringing in for this much work.
const SHARE: Duration = Duration::from_micros(4);

/// Chunks are at least this long, and a part has at most this many.
const CHUNK: Duration = Duration::from_micros(2);
const MAX_CHUNKS: u64 = 64;

/// Work made of numbered units that may be done in any order.
pub trait Task: Sync {
    /// Readies a thread's memory. A worker for which this fails stays out.
    fn prepare(&self, _scratch: &mut Scratch) -> Result<(), DeviceError> {
        Ok(())
    }

    fn run(&self, scratch: &mut Scratch, units: Range<u64>);
}

/// How finely to cut some work.
#[derive(Clone, Copy, Debug)]
pub struct Split {
    threads: u64,
    chunks_per_thread: u64,
}

impl Split {
    pub fn pieces(self) -> u64 {
        self.threads * self.chunks_per_thread
    }
}

pub struct Pool {
    workers: Box<[Worker]>,
}

impl Pool {
    pub fn new(threads: u32) -> Pool {
        let workers = (1..threads as usize).map(Worker::new).collect();
        Pool { workers }
    }

    pub fn threads(&self) -> u32 {
        self.workers.len() as u32 + 1
    }

    /// The split for work that would take one thread about this long, or an unknown time.
    pub fn split(&self, time: Option<Duration>) -> Split {
        let times = |unit: Duration| {
            let nanoseconds = time.map_or(u64::MAX, |time| time.as_nanos() as u64);
            nanoseconds / unit.as_nanos() as u64
        };
        let threads = times(SHARE).clamp(1, self.threads().into());
        let chunks_per_thread = match times(SHARE) {
            0 | 1 => 1,
            _ => (times(CHUNK) / threads).clamp(1, MAX_CHUNKS),
        };
        Split {
            threads,
            chunks_per_thread,
        }
    }

    /// Does units `0..units` of a task, and gives the time that all threads together spent on it.
    /// This thread calls `between_chunks` after each chunk of its own.
    pub fn run(
        &self,
        workspace: &mut Workspace,
        task: &dyn Task,
        units: u64,
        split: Split,
        mut between_chunks: impl FnMut(),
    ) -> Result<Duration, DeviceError> {
        workspace.enter(|scratch| {
            task.prepare(scratch)?;
            if split.pieces() == 1 || units == 1 {
                let start = Instant::now();
                task.run(scratch, 0..units);
                return Ok(start.elapsed());
            }
            let job = Job::new(task, units, split);
            let mut wanted: SmallVec<[&Worker; 8]> =
                self.workers[..job.parts.len() - 1].iter().collect();
            let mut offers = SmallVec::<[Offer<'_>; 8]>::new();
            // Workers that another queue is using join in when they come free.
            let mut recruit = || {
                wanted.retain(|&mut worker| {
                    // SAFETY: The offers are dropped below, or by unwinding.
                    let offer = unsafe { worker.offer(&job) };
                    offer.map(|offer| offers.push(offer)).is_none()
                });
            };
            recruit();
            job.work(scratch, 0, || {
                recruit();
                between_chunks();
            });
            drop(offers);
            Ok(Duration::from_nanos(job.busy_nanoseconds.load(Relaxed)))
        })?
    }
}

struct Job<'a> {
    task: &'a dyn Task,
    parts: SmallVec<[Part; 4]>,
    chunk: u64,
    busy_nanoseconds: AtomicU64,
}

/// Each has a cache line to itself, and the neighbour that is fetched with it.
#[repr(align(128))]
struct Part {
    next: AtomicU64,
    end: u64,
}

impl Job<'_> {
    fn new(task: &dyn Task, units: u64, split: Split) -> Job<'_> {
        let threads = split.threads.min(units);
        let start = |part: u64| part * (units / threads) + part.min(units % threads);
        let part = |part| Part {
            next: AtomicU64::new(start(part)),
            end: start(part + 1),
        };
        Job {
            task,
            parts: (0..threads).map(part).collect(),
            chunk: (units / split.pieces()).max(1),
            busy_nanoseconds: AtomicU64::new(0),
        }
    }

    /// What a worker does. If it has no memory for the task, the other threads do its part.
    fn help(&self, workspace: &mut Workspace, own_part: usize) {
        let _ = workspace.enter(|scratch| {
            if self.task.prepare(scratch).is_ok() {
                self.work(scratch, own_part, || {});
            }
        });
    }

    fn work(&self, scratch: &mut Scratch, own_part: usize, mut between_chunks: impl FnMut()) {
        let start = Instant::now();
        let (earlier, later) = self.parts.split_at(own_part);
        for part in later.iter().chain(earlier) {
            while let Some(units) = part.take(self.chunk) {
                self.task.run(scratch, units);
                between_chunks();
            }
        }
        let busy = start.elapsed().as_nanos() as u64;
        self.busy_nanoseconds.fetch_add(busy, Relaxed);
    }
}

impl Part {
    /// Chunks shrink towards the end of a part, so that the threads finish together.
    fn take(&self, chunk: u64) -> Option<Range<u64>> {
        let left = self.end.checked_sub(self.next.load(Relaxed) + 1)? + 1;
        let chunk = (left / 2).clamp(chunk.div_ceil(4), chunk);
        let first = self.next.fetch_add(chunk, Relaxed);
        (first < self.end).then(|| first..self.end.min(first + chunk))
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use super::*;

    struct Tally(Vec<AtomicU64>);

    impl Task for Tally {
        fn run(&self, _: &mut Scratch, units: Range<u64>) {
            for unit in units {
                self.0[unit as usize].fetch_add(1, Relaxed);
            }
        }
    }

    fn run(pool: &Pool, task: &dyn Task, units: u64) {
        let workspace = &mut Workspace::default();
        let outcome = pool.run(workspace, task, units, pool.split(None), || {});
        outcome.unwrap();
    }

    #[test]
    fn each_unit_is_done_once_even_when_queues_share_the_pool() {
        for threads in [1, 2, 3, 64] {
            let pool = Pool::new(threads);
            let submit = || {
                for units in [1, 2, 63, 64, 65, 10_007].repeat(10) {
                    let tally = Tally((0..units).map(|_| AtomicU64::new(0)).collect());
                    run(&pool, &tally, units);
                    assert!(tally.0.iter().all(|count| count.load(Relaxed) == 1));
                }
            };
            std::thread::scope(|scope| {
                for _ in 0..3 {
                    scope.spawn(submit);
                }
            });
        }
    }

    #[test]
    fn all_threads_take_part_again_after_sleeping() {
        struct Meeting(Barrier);
        impl Task for Meeting {
            fn run(&self, _: &mut Scratch, _: Range<u64>) {
                self.0.wait();
            }
        }
        let pool = Pool::new(4);
        for _ in 0..3 {
            run(&pool, &Meeting(Barrier::new(4)), 4);
            std::thread::sleep(Duration::from_millis(5));
        }
    }
}
