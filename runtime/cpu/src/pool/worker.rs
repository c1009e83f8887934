//! One worker thread, and the mailbox through which a job's owner offers it work.
//!
//! The owner claims the mailbox, and then:
//!
//! ```text
//! IDLE or ASLEEP -owner-> OFFERED -worker-> WORKING -worker-> IDLE -worker-> ASLEEP
//!                         OFFERED -owner-> IDLE      WORKING -owner-> AWAITED -worker-> IDLE
//! ```
//!
//! An offer can be taken back, so an owner never waits for a worker that has not started.

use std::hint;
use std::ptr;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicU32};
use std::sync::{Arc, OnceLock};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use crosscl_core::os::spawn_thread;
use rustix::thread::futex;

use super::Job;
use crate::workspace::Workspace;

const IDLE: u32 = 0;
const ASLEEP: u32 = 1;
const OFFERED: u32 = 2;
const WORKING: u32 = 3;
const AWAITED: u32 = 4;
const STOPPED: u32 = 5;

/// Long enough to bridge the gap between an application's launches, even from an interpreter.
const SPIN: Duration = Duration::from_micros(150);

pub struct Worker {
    /// The part of each job that this worker starts with.
    part: usize,
    mailbox: Arc<Mailbox>,
    /// Started by the first offer. Without a thread, offers are just never taken.
    thread: OnceLock<Option<JoinHandle<()>>>,
}

#[derive(Default)]
#[repr(align(128))]
struct Mailbox {
    state: AtomicU32,
    /// The [`Job`] of the owner that has claimed this worker, or null.
    job: AtomicPtr<()>,
}

/// A worker that may be working on a job. Dropping this waits until it is not.
pub struct Offer<'a>(&'a Mailbox);

impl Worker {
    pub fn new(part: usize) -> Worker {
        Worker {
            part,
            mailbox: Arc::default(),
            thread: OnceLock::new(),
        }
    }

    /// Offers a job, unless the worker already has one.
    ///
    /// # Safety
    ///
    /// The offer must be dropped, not leaked.
    pub unsafe fn offer<'a>(&'a self, job: &'a Job<'_>) -> Option<Offer<'a>> {
        let Mailbox { state, job: claim } = &*self.mailbox;
        let job = ptr::from_ref(job).cast_mut().cast();
        let claimed = claim.compare_exchange(ptr::null_mut(), job, Acquire, Relaxed);
        claimed.ok()?;
        if state.swap(OFFERED, AcqRel) == ASLEEP {
            wake(state);
        }
        self.thread.get_or_init(|| {
            let (mailbox, part) = (self.mailbox.clone(), self.part);
            let thread = spawn_thread("crosscl-worker", move || mailbox.serve(part));
            (thread.map_err(|error| tracing::warn!("a worker could not start: {error}"))).ok()
        });
        Some(Offer(&self.mailbox))
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        if let Some(Some(thread)) = self.thread.take() {
            self.mailbox.state.store(STOPPED, Release);
            wake(&self.mailbox.state);
            let _ = thread.join();
        }
    }
}

impl Drop for Offer<'_> {
    fn drop(&mut self) {
        let state = &self.0.state;
        if state.compare_exchange(OFFERED, IDLE, Acquire, Acquire) == Err(WORKING) {
            wait_while(state, WORKING, AWAITED);
        }
        self.0.job.store(ptr::null_mut(), Release);
    }
}

impl Mailbox {
    fn serve(&self, part: usize) {
        let mut workspace = Workspace::default();
        loop {
            wait_while(&self.state, IDLE, ASLEEP);
            match (self.state).compare_exchange(OFFERED, WORKING, Acquire, Relaxed) {
                Ok(_) => {}
                Err(STOPPED) => return,
                Err(_) => continue,
            }
            // SAFETY: The owner keeps its job alive for as long as the state is WORKING or AWAITED.
            let job = unsafe { &*self.job.load(Relaxed).cast::<Job<'_>>() };
            job.help(&mut workspace, part);
            if self.state.swap(IDLE, Release) == AWAITED {
                wake(&self.state);
            }
        }
    }
}

/// Spins while the state is `awake`, and then changes it to `asleep` and sleeps while it is that.
fn wait_while(state: &AtomicU32, awake: u32, asleep: u32) {
    let start = Instant::now();
    while start.elapsed() < SPIN {
        for _ in 0..100 {
            if state.load(Acquire) != awake {
                return;
            }
            hint::spin_loop();
        }
        // The thread that we are waiting for may need this very core.
        thread::yield_now();
    }
    let _ = state.compare_exchange(awake, asleep, Relaxed, Relaxed);
    while state.load(Acquire) == asleep {
        let _ = futex::wait(state, futex::Flags::PRIVATE, asleep, None);
    }
}

/// The worker may have gone to sleep on the same word before its owner is woken, so this wakes both.
fn wake(state: &AtomicU32) {
    let _ = futex::wake(state, futex::Flags::PRIVATE, 2);
}
