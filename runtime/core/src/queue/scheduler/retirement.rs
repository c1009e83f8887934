//! From in flight to retired, for the drivers that queue their work.

use std::sync::Arc;

use parking_lot::MutexGuard;
use smallvec::SmallVec;

use super::{Guard, InFlight, Patience, Scheduler, State};
use crate::driver::{Fence, Progress, Tracking};
use crate::event::Status;
use crate::{Error, Result, os};

impl Scheduler {
    /// Waits for some of the commands in flight up to `goal`, retires them, and says whether it
    /// could. With `Patience::Prompt` it waits for the first fence, and never keeps the stream from
    /// others while it does.
    pub(super) fn settle(&self, state: &mut Guard<'_>, goal: u64, patience: Patience) -> bool {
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
    pub(super) fn retire_through(&self, state: &mut Guard<'_>, serial: u64, result: &Result<()>) {
        MutexGuard::unlocked(state, || {
            let mut last_end = self.retiring.lock();
            let mut state = self.state.lock();
            let count = (state.in_flight).partition_point(|entry| entry.serial <= serial);
            let ended: SmallVec<[_; 1]> = state.in_flight.drain(..count).collect();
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

    pub(super) fn mark_retired(&self, state: &mut State, serial: u64) {
        state.retired = state.retired.max(serial);
        if state.retired >= state.awaited {
            state.awaited = u64::MAX;
            self.progress.notify_all();
        }
    }
}

pub(super) fn fence_of(progress: Progress) -> Option<Arc<dyn Fence>> {
    match progress {
        Progress::Complete => None,
        Progress::Queued(fence) => fence.map(Arc::from),
    }
}
