//! The progress of one command, or a gate that the application opens.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::{Condvar, Mutex};

use crate::context::Callback;
use crate::queue::CommandKind;
use crate::{Context, Error, Header, Queue, Result, ensure, error, os};

#[repr(C)]
pub struct Event {
    header: Header,
    state: Mutex<State>,
    finished: Condvar,
    /// The command's place in its queue's order of execution, or 0 while it has none.
    serial: AtomicU64,
    source: Source,
}

enum Source {
    User(Arc<Context>),
    Command(Arc<Queue>, CommandKind),
}

#[derive(Default)]
struct State {
    status: Status,
    times: Times,
    listeners: Vec<(Milestone, Listener)>,
    /// The queues that have a command waiting for this event.
    dependents: Vec<Callback>,
}

type Listener = Box<dyn FnOnce(&Status) + Send>;

#[derive(Clone, Debug, Default)]
pub enum Status {
    #[default]
    Queued,
    Submitted,
    Running,
    Complete,
    Failed(Error),
    /// A user event that the application set to this negative number.
    Aborted(i32),
}

/// A status that a callback can wait for. Failure passes all of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Milestone {
    Submitted,
    Running,
    Complete,
}

/// Readings of [`os::now`].
#[derive(Clone, Copy, Debug, Default)]
pub struct Times {
    pub queued: u64,
    pub submitted: u64,
    pub started: u64,
    pub ended: u64,
}

impl Status {
    fn has_passed(&self, milestone: Milestone) -> bool {
        match self {
            Self::Queued => false,
            Self::Submitted => milestone <= Milestone::Submitted,
            Self::Running => milestone <= Milestone::Running,
            Self::Complete | Self::Failed(_) | Self::Aborted(_) => true,
        }
    }

    pub(crate) fn is_finished(&self) -> bool {
        self.has_passed(Milestone::Complete)
    }

    pub fn is_failure(&self) -> bool {
        matches!(self, Self::Failed(_) | Self::Aborted(_))
    }
}

impl Event {
    pub fn user(context: &Arc<Context>) -> Arc<Self> {
        let state = State {
            status: Status::Submitted,
            ..State::default()
        };
        Self::new(Source::User(context.clone()), state)
    }

    pub(crate) fn for_command(queue: &Arc<Queue>, kind: CommandKind) -> Arc<Self> {
        let mut state = State::default();
        if queue.is_profiling() {
            state.times.queued = os::now();
        }
        Self::new(Source::Command(queue.clone(), kind), state)
    }

    fn new(source: Source, state: State) -> Arc<Self> {
        Arc::new(Self {
            header: Header::default(),
            state: Mutex::new(state),
            finished: Condvar::new(),
            serial: AtomicU64::new(0),
            source,
        })
    }

    pub fn context(&self) -> &Arc<Context> {
        match &self.source {
            Source::User(context) => context,
            Source::Command(queue, _) => queue.context(),
        }
    }

    /// `None` for a user event.
    pub fn command(&self) -> Option<(&Arc<Queue>, CommandKind)> {
        match &self.source {
            Source::User(_) => None,
            Source::Command(queue, kind) => Some((queue, *kind)),
        }
    }

    /// The status, for an application that may be polling it.
    pub fn poll(&self) -> Status {
        self.hurry();
        self.status()
    }

    pub fn times(&self) -> Result<Times> {
        let state = self.state.lock();
        ensure!(
            state.times.queued != 0,
            ProfilingNotAvailable,
            "the event does not come from a queue with profiling enabled"
        );
        ensure!(
            matches!(state.status, Status::Complete),
            ProfilingNotAvailable,
            "the command is not complete"
        );
        Ok(state.times)
    }

    /// Completes a user event with 0, or aborts it with a negative number.
    pub fn set_user_status(&self, code: i32) -> Result<()> {
        ensure!(self.command().is_none(), InvalidEvent, "not a user event");
        ensure!(code <= 0, InvalidValue, "status {code} is not a final one");
        let status = match code {
            0 => Status::Complete,
            _ => Status::Aborted(code),
        };
        ensure!(
            self.advance(status, |_| {}),
            InvalidOperation,
            "the status was already set"
        );
        Ok(())
    }

    /// Calls `listener` once the event has passed `milestone`.
    pub fn listen(
        &self,
        milestone: Milestone,
        listener: impl FnOnce(&Status) + Send + 'static,
    ) -> Result<()> {
        let mut state = self.state.lock();
        if state.status.has_passed(milestone) {
            let status = state.status.clone();
            drop(state);
            listener(&status);
            return Ok(());
        }
        let listener: Listener = match &self.source {
            Source::User(_) => Box::new(listener),
            Source::Command(queue, _) => {
                let thread = queue.context().callback_thread()?.clone();
                Box::new(move |status| {
                    let status = status.clone();
                    // The thread lives for as long as any sender does.
                    let _ = thread.send(Box::new(move || listener(&status)));
                })
            }
        };
        state.listeners.push((milestone, listener));
        drop(state);
        self.hurry();
        Ok(())
    }

    /// Waits for all the events, and then reports any that failed.
    pub fn wait_for_all(events: &[Arc<Event>]) -> Result<()> {
        ensure!(!events.is_empty(), InvalidValue, "no events to wait for");
        for event in events {
            events[0].context().check_owns(event.context(), "event")?;
        }
        // This thread can help only one queue at a time.
        events[1..].iter().for_each(|event| event.hurry());
        let mut outcome = Ok(());
        for event in events {
            let status = event.wait();
            if status.is_failure() {
                outcome = Err(dependency_failed(&status));
            }
        }
        outcome
    }

    pub(crate) fn wait(&self) -> Status {
        if let Some((queue, serial)) = self.place() {
            queue.scheduler().wait_until(serial);
        }
        let mut state = self.state.lock();
        while !state.status.is_finished() {
            self.finished.wait(&mut state);
        }
        state.status.clone()
    }

    pub(crate) fn status(&self) -> Status {
        self.state.lock().status.clone()
    }

    /// Tells the queue that someone other than a waiting thread wants to know of the outcome.
    pub(crate) fn hurry(&self) {
        if let Some((queue, serial)) = self.place() {
            queue.scheduler().hurry(serial);
        }
    }

    /// The queue and the serial number, once the command has one.
    pub(crate) fn place(&self) -> Option<(&Arc<Queue>, u64)> {
        let (queue, _) = self.command()?;
        let serial = self.serial.load(Ordering::Acquire);
        (serial != 0).then_some((queue, serial))
    }

    pub(crate) fn set_serial(&self, serial: u64) {
        self.serial.store(serial, Ordering::Release);
    }

    /// Arranges for a call when the event finishes, unless it has, and says whether it did so.
    pub(crate) fn subscribe(&self, dependent: impl FnOnce() -> Callback) -> bool {
        let mut state = self.state.lock();
        let is_pending = !state.status.is_finished();
        if is_pending {
            state.dependents.push(dependent());
        }
        is_pending
    }

    /// Moves to a later status, unless the event has finished, and says whether it did so. The
    /// caller must not hold a queue's lock.
    pub(crate) fn advance(&self, status: Status, stamp: impl FnOnce(&mut Times)) -> bool {
        let mut state = self.state.lock();
        if state.status.is_finished() {
            return false;
        }
        stamp(&mut state.times);
        state.status = status.clone();
        let is_due = |(milestone, _): &mut (Milestone, Listener)| status.has_passed(*milestone);
        let mut due: Vec<_> = state.listeners.extract_if(.., is_due).collect();
        let mut dependents = Vec::new();
        if status.is_finished() {
            dependents = std::mem::take(&mut state.dependents);
            self.finished.notify_all();
        }
        drop(state);

        dependents.into_iter().for_each(|dependent| dependent());
        due.sort_by_key(|&(milestone, _)| milestone);
        due.into_iter().for_each(|(_, listener)| listener(&status));
        true
    }
}

/// The error of whatever waited for an event that ended in `failure`.
pub(crate) fn dependency_failed(failure: &Status) -> Error {
    match failure {
        // A long chain of failed commands must not build an ever longer sentence.
        Status::Failed(cause) => error!(DependencyFailed, "{cause}"),
        _ => error!(DependencyFailed, "a user event was set to an error"),
    }
}
