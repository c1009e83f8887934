//! From pending to the driver.

use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;

use parking_lot::MutexGuard;

use super::retirement::fence_of;
use super::{Command, Guard, InFlight, Patience, Scheduler};
use crate::driver::{Progress, Stream, Tracking};
use crate::event::{Status, dependency_failed};
use crate::{Error, ErrorKind, Event, Result, error, os};

/// What became of an attempt to submit a command.
enum Outcome {
    NotNow(Command),
    Retired,
    InFlight(Command, Progress),
}

impl Scheduler {
    /// Submits the first pending command if it is ready, and says whether it did.
    pub(super) fn submit_next(self: &Arc<Self>, state: &mut Guard<'_>, patience: Patience) -> bool {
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
    pub(crate) fn has_admitted(&self, event: &Event) -> bool {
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
            // Behind commands that are still in flight, it cannot have started.
            let status = if is_idle {
                Status::Running
            } else {
                Status::Submitted
            };
            event.advance(status, |times| {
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

    pub(super) fn report(&self, event: Option<&Event>, error: Error) {
        // A command that is called off by a failed event is no news to the application.
        if error.kind != ErrorKind::DependencyFailed {
            self.context.report(&error);
            if event.is_none() {
                self.state.lock().unreported.get_or_insert(error.clone());
            }
        }
        if let Some(event) = event {
            event.advance(Status::Failed(error), |_| {});
        }
    }
}
