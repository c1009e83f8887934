//! Runs one queue's commands in order, on whichever thread is cheapest.
//!
//! Each command gets a serial number and is first *pending*, then *in flight* if its driver queues
//! it, and at last *retired*. Whoever takes the stream out of the state is the only one to submit
//! until it is put back. That is:
//!
//! - the thread that enqueues, if nothing is pending and the driver says that it will be quick;
//! - a thread that waits, since it has nothing better to do;
//! - otherwise the queue's worker.
//!
//! Waking the worker costs more than a small command does. So it *dozes* for a moment after any
//! activity, during which it is left alone unless someone is *eager*: has flushed, polls, has a
//! callback, or has gone to sleep waiting. A thread that enqueues and then waits thus does all the
//! work itself. A thread that does sleep relies on the worker from then on.
//!
//! No command is dropped and no event is advanced under the state's lock, since either can call the
//! application or another queue.

use std::collections::VecDeque;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Condvar, Mutex, MutexGuard};

use super::command::Command;
use crate::driver::{Fence, Progress, Stream, Tracking};
use crate::event::{Status, dependency_failed};
use crate::{Context, Error, Event, Result, error, os};

const DOZE: Duration = Duration::from_micros(500);

pub(crate) struct Scheduler {
    state: Mutex<State>,
    /// Held while commands in flight are retired, which keeps their events in order. It holds the
    /// time at which the last of them ended.
    retiring: Mutex<u64>,
    work: Condvar,
    progress: Condvar,
    pub(super) context: Arc<Context>,
}

struct State {
    stream: Option<Box<dyn Stream>>,
    pending: VecDeque<Command>,
    in_flight: VecDeque<InFlight>,
    /// The serial numbers of the last commands to have come this far.
    admitted: u64,
    taken: u64,
    retired: u64,
    /// The worker must not put off the commands up to this one.
    eager_until: u64,
    /// The first command that a sleeping thread waits for.
    awaited: u64,
    /// The first pending command waits for an event, which will say when it has finished.
    is_blocked: bool,
    worker: Worker,
    is_closed: bool,
    /// The failure of a command that has no event to carry it.
    unreported: Option<Error>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Worker {
    Busy,
    Dozing,
    Asleep,
}

struct InFlight {
    serial: u64,
    command: Command,
    fence: Option<Arc<dyn Fence>>,
}

/// How long the calling thread may be held up.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Patience {
    Prompt,
    Unlimited,
}

type Guard<'a> = MutexGuard<'a, State>;

impl Scheduler {
    pub(super) fn new(context: Arc<Context>, stream: Box<dyn Stream>) -> Arc<Self> {
        let state = State {
            stream: Some(stream),
            pending: VecDeque::new(),
            in_flight: VecDeque::new(),
            admitted: 0,
            taken: 0,
            retired: 0,
            eager_until: 0,
            awaited: u64::MAX,
            is_blocked: false,
            worker: Worker::Busy,
            is_closed: false,
            unreported: None,
        };
        Arc::new(Self {
            state: Mutex::new(state),
            retiring: Mutex::new(0),
            work: Condvar::new(),
            progress: Condvar::new(),
            context,
        })
    }

    /// Adds a command, and submits it at once if that is quick.
    pub(super) fn enqueue(self: &Arc<Self>, command: Command) {
        let mut state = self.state.lock();
        if state.admit(command) == state.taken + 1 {
            self.submit_next(&mut state, Patience::Prompt);
        }
        self.rouse(&mut state);
    }

    /// Adds a command, and returns when it has retired.
    pub(super) fn run(self: &Arc<Self>, command: Command) {
        let mut state = self.state.lock();
        let serial = state.admit(command);
        self.drive(&mut state, serial);
    }

    /// Adds a command for the worker to submit, without running anything on this thread.
    pub(super) fn hand_over(&self, command: Command) {
        let mut state = self.state.lock();
        state.eager_until = state.admit(command);
        self.rouse(&mut state);
    }

    pub(crate) fn wait_until(self: &Arc<Self>, serial: u64) {
        self.drive(&mut self.state.lock(), serial);
    }

    /// Waits for every command so far, and reports a failure that no event has carried.
    pub(super) fn finish(self: &Arc<Self>) -> Result<()> {
        let mut state = self.state.lock();
        let last = state.admitted;
        self.drive(&mut state, last);
        state.unreported.take().map_or(Ok(()), Err)
    }

    pub(super) fn take_unreported(&self) -> Result<()> {
        self.state.lock().unreported.take().map_or(Ok(()), Err)
    }

    pub(super) fn flush(&self) {
        let mut state = self.state.lock();
        if !state.pending.is_empty() {
            state.eager_until = state.admitted;
            self.rouse(&mut state);
        }
    }

    pub(crate) fn hurry(&self, serial: u64) {
        let mut state = self.state.lock();
        state.eager_until = state.eager_until.max(serial);
        self.rouse(&mut state);
    }

    /// Lets the worker end when all commands have retired, and says whether it ends at once.
    pub(super) fn close(&self) -> bool {
        let mut state = self.state.lock();
        state.is_closed = true;
        state.eager_until = state.admitted;
        self.work.notify_one();
        state.retired == state.admitted
    }

    /// The body of the worker thread.
    pub(super) fn serve(self: &Arc<Self>) {
        let mut state = self.state.lock();
        let mut has_dozed = true;
        loop {
            let goal = if has_dozed {
                state.taken
            } else {
                state.eager_until.min(state.taken)
            };
            if self.submit_next(&mut state, Patience::Unlimited)
                || self.settle(&mut state, goal, Patience::Prompt)
            {
                has_dozed = false;
            } else if state.is_closed && state.retired == state.admitted {
                return;
            } else if has_dozed {
                state.worker = Worker::Asleep;
                self.work.wait(&mut state);
                has_dozed = false;
            } else {
                state.worker = Worker::Dozing;
                has_dozed = self.work.wait_for(&mut state, DOZE).timed_out();
            }
            state.worker = Worker::Busy;
        }
    }

    /// Wakes the worker if it has something to do and would not get to it soon enough.
    fn rouse(&self, state: &mut State) {
        let can_submit = !state.pending.is_empty() && !state.is_blocked;
        let has_work = state.stream.is_some() && (can_submit || !state.in_flight.is_empty());
        let is_late = match state.worker {
            Worker::Busy => false,
            Worker::Dozing => state.retired < state.eager_until,
            Worker::Asleep => true,
        };
        if (has_work && is_late) || state.is_closed {
            state.worker = Worker::Busy;
            self.work.notify_one();
        }
    }

    /// Works or sleeps until the command `serial` has retired.
    fn drive(self: &Arc<Self>, state: &mut Guard<'_>, serial: u64) {
        while state.retired < serial {
            let has_worked = if state.taken < serial {
                self.submit_next(state, Patience::Unlimited)
            } else {
                self.settle(state, serial, Patience::Unlimited)
            };
            if !has_worked {
                state.awaited = state.awaited.min(serial);
                state.eager_until = state.eager_until.max(serial);
                self.rouse(state);
                self.progress.wait(state);
            }
        }
        self.rouse(state);
    }

    /// Submits the first pending command if it is ready, and says whether it did.
    fn submit_next(self: &Arc<Self>, state: &mut Guard<'_>, patience: Patience) -> bool {
        if state.pending.is_empty() || state.is_blocked {
            return false;
        }
        let Some(mut stream) = state.stream.take() else {
            return false;
        };
        let mut command = state.pending.pop_front().expect("a command is pending");
        let serial = state.taken + 1;
        let is_idle = state.retired == state.taken;

        let outcome = MutexGuard::unlocked(state, || {
            match self.check_waits(&mut command) {
                Ok(true) if patience == Patience::Unlimited || command.is_prompt(&*stream) => {}
                Ok(_) => return Outcome::NotNow(command),
                Err(error) => return self.fail(command, error, is_idle),
            }
            self.submit(command, &mut *stream, is_idle)
        });

        let is_submitted = !matches!(outcome, Outcome::NotNow(_));
        state.taken += u64::from(is_submitted);
        match outcome {
            Outcome::NotNow(command) => {
                // An event that has finished meanwhile calls no one, so the command is tried again.
                let awaited = command.waits.last();
                state.is_blocked = awaited.is_some_and(|event| self.unblock_after(event));
                state.pending.push_front(command);
            }
            Outcome::Retired => self.mark_retired(state, serial),
            Outcome::InFlight(command, progress) => {
                let is_complete = matches!(progress, Progress::Complete);
                state.in_flight.push_back(InFlight {
                    serial,
                    command,
                    fence: fence_of(progress),
                });
                if is_complete {
                    self.retire_through(state, serial, &Ok(()));
                }
            }
        }
        state.stream = Some(stream);
        is_submitted || (patience == Patience::Unlimited && !state.is_blocked)
    }

    /// Drops the events that are out of the way, and says whether that was all of them.
    fn check_waits(&self, command: &mut Command) -> Result<bool> {
        while let Some(event) = command.waits.last() {
            let status = event.status();
            if status.is_failure() {
                return Err(dependency_failed(&status));
            }
            if !status.is_finished() && !self.has_admitted(event) {
                return Ok(false);
            }
            command.waits.pop();
        }
        Ok(true)
    }

    /// Whether the stream's own order puts the event before any command that is admitted later.
    pub(super) fn has_admitted(&self, event: &Event) -> bool {
        (event.place()).is_some_and(|(queue, _)| std::ptr::eq(&**queue.scheduler(), self))
    }

    fn unblock_after(self: &Arc<Self>, event: &Event) -> bool {
        event.subscribe(|| {
            let scheduler = self.clone();
            Box::new(move || {
                let mut state = scheduler.state.lock();
                state.is_blocked = false;
                state.eager_until = state.eager_until.max(state.taken + 1);
                scheduler.rouse(&mut state);
            })
        })
    }

    fn submit(&self, mut command: Command, stream: &mut dyn Stream, is_idle: bool) -> Outcome {
        let is_timed = command.tracking == Tracking::Timing;
        let clock = || if is_timed { os::now() } else { 0 };
        if let Some(event) = &command.event {
            event.advance(Status::Running, |times| {
                times.submitted = clock();
                times.started = times.submitted;
            });
        }
        let attempt = AssertUnwindSafe(|| command.submit(stream, is_idle));
        let result = panic::catch_unwind(attempt)
            .unwrap_or_else(|_| Err(error!(OutOfResources, "the driver panicked")));
        match result {
            Ok(Progress::Complete) if is_idle => {
                if let Some(event) = &command.event {
                    event.advance(Status::Complete, |times| times.ended = clock());
                }
                Outcome::Retired
            }
            Ok(progress) => Outcome::InFlight(command, progress),
            Err(error) => self.fail(command, error, is_idle),
        }
    }

    fn fail(&self, mut command: Command, error: Error, is_idle: bool) -> Outcome {
        self.report(command.event.take().as_deref(), error);
        if is_idle {
            Outcome::Retired
        } else {
            Outcome::InFlight(command, Progress::Queued(None))
        }
    }

    fn report(&self, event: Option<&Event>, error: Error) {
        // A command that is called off by a failed event is no news to the application.
        if error.kind != crate::ErrorKind::DependencyFailed {
            self.context.report(&error);
            if event.is_none() {
                self.state.lock().unreported.get_or_insert(error.clone());
            }
        }
        if let Some(event) = event {
            event.advance(Status::Failed(error), |_| {});
        }
    }

    /// Waits for some of the commands in flight up to `goal`, retires them, and says whether it
    /// could. With `Patience::Prompt` it waits for the first fence, and never keeps the stream from
    /// others while it does.
    fn settle(&self, state: &mut Guard<'_>, goal: u64, patience: Patience) -> bool {
        if (state.in_flight.front()).is_none_or(|first| first.serial > goal) {
            return false;
        }
        let fenced = (state.in_flight.iter())
            .filter(|entry| patience == Patience::Prompt || entry.serial >= goal)
            .find_map(|entry| Some((entry.serial, entry.fence.clone()?)));
        let (serial, fence) = match fenced {
            Some((serial, fence)) => (serial, Ok(Some(fence))),
            None => {
                let Some(mut stream) = state.stream.take() else {
                    return false;
                };
                let fence = MutexGuard::unlocked(state, || match patience {
                    Patience::Prompt => stream.mark().map(fence_of),
                    Patience::Unlimited => stream.finish().map(|()| None),
                });
                state.stream = Some(stream);
                (state.taken, fence)
            }
        };
        let result = match fence {
            Ok(Some(fence)) => MutexGuard::unlocked(state, move || fence.wait().map(drop)),
            other => other.map(drop),
        };
        self.retire_through(state, serial, &result.map_err(Error::from));
        true
    }

    /// Retires the commands in flight up to `serial`, which are known to have ended with `result`.
    fn retire_through(&self, state: &mut Guard<'_>, serial: u64, result: &Result<()>) {
        MutexGuard::unlocked(state, || {
            let mut last_end = self.retiring.lock();
            let mut state = self.state.lock();
            let count = (state.in_flight).partition_point(|entry| entry.serial <= serial);
            let ended: smallvec::SmallVec<[_; 1]> = state.in_flight.drain(..count).collect();
            drop(state);
            for entry in ended {
                self.retire(entry, result, &mut last_end);
            }
        });
        self.mark_retired(state, serial);
    }

    fn retire(&self, entry: InFlight, covering: &Result<()>, last_end: &mut u64) {
        let InFlight { command, fence, .. } = entry;
        let is_timed = command.tracking == Tracking::Timing;
        let result = match fence {
            Some(fence) if is_timed || covering.is_err() => fence.wait().map_err(Error::from),
            _ => covering.clone().map(|()| None),
        };
        match (result, &command.event) {
            (Err(error), event) => self.report(event.as_deref(), error),
            (Ok(_), None) => {}
            (Ok(duration), Some(event)) => {
                // The device gives only durations. A command starts when it has been submitted and
                // the one before it has ended.
                event.advance(Status::Complete, |times| {
                    times.started = times.submitted.max(*last_end);
                    times.ended = match duration {
                        Some(duration) => times.started + duration.as_nanos() as u64,
                        None if is_timed => times.started.max(os::now()),
                        None => times.started,
                    };
                    *last_end = times.ended;
                });
            }
        }
    }

    fn mark_retired(&self, state: &mut State, serial: u64) {
        state.retired = state.retired.max(serial);
        if state.retired >= state.awaited {
            state.awaited = u64::MAX;
            self.progress.notify_all();
        }
    }
}

/// What became of an attempt to submit a command.
enum Outcome {
    NotNow(Command),
    Retired,
    InFlight(Command, Progress),
}

impl State {
    fn admit(&mut self, command: Command) -> u64 {
        self.admitted += 1;
        if let Some(event) = &command.event {
            event.set_serial(self.admitted);
        }
        self.pending.push_back(command);
        self.admitted
    }
}

fn fence_of(progress: Progress) -> Option<Arc<dyn Fence>> {
    match progress {
        Progress::Complete => None,
        Progress::Queued(fence) => fence.map(Arc::from),
    }
}
