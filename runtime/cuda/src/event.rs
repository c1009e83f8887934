//! CUDA events, as fences. Events are reused, since making one costs more than recording it.

use std::sync::Arc;
use std::time::Duration;

use crosscl_core::driver::{self, DeviceError};
use parking_lot::Mutex;

use crate::api::Handle;
use crate::context::{Context, Current};

/// `CU_EVENT_DISABLE_TIMING`.
const DISABLE_TIMING: u32 = 2;

/// Events of one kind that are not in use.
pub struct Pool {
    context: Arc<Context>,
    flags: u32,
    idle: Mutex<Vec<Handle>>,
}

/// A point in a stream.
pub struct Event {
    pool: Arc<Pool>,
    handle: Handle,
}

pub struct Fence {
    /// Present if the operation is timed.
    pub start: Option<Event>,
    pub end: Event,
}

impl Pool {
    pub fn new(context: &Arc<Context>, is_timed: bool) -> Arc<Pool> {
        Arc::new(Pool {
            context: context.clone(),
            flags: if is_timed { 0 } else { DISABLE_TIMING },
            idle: Mutex::default(),
        })
    }

    /// Marks the end of what `stream`, a live stream of the pool's context, holds now.
    pub fn record(self: &Arc<Self>, api: &Current, stream: Handle) -> Result<Event, DeviceError> {
        let mut handle = self.idle.lock().pop().unwrap_or(0);
        if handle == 0 {
            // SAFETY: CUDA stores a handle.
            unsafe { (api.create_event)(&mut handle, self.flags) }.check("making an event")?;
        }
        let pool = self.clone();
        let event = Event { pool, handle };
        // SAFETY: the event and the stream are alive.
        unsafe { (api.record_event)(handle, stream) }.check("recording an event")?;
        Ok(event)
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        for &event in self.idle.get_mut().iter() {
            // SAFETY: no `Event` is left, so each handle is here once.
            (self.context).release("destroying an event", |api| unsafe {
                (api.destroy_event)(event)
            });
        }
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        self.pool.idle.lock().push(self.handle);
    }
}

impl driver::Fence for Fence {
    fn wait(&self) -> Result<Option<Duration>, DeviceError> {
        let api = self.end.pool.context.enter()?;
        // SAFETY: the event is alive.
        unsafe { (api.wait_for_event)(self.end.handle) }.check("waiting for the GPU")?;
        let Some(start) = &self.start else {
            return Ok(None);
        };
        let mut milliseconds = 0.0;
        // SAFETY: both events are alive, and CUDA stores a float.
        unsafe { (api.time_between)(&mut milliseconds, start.handle, self.end.handle) }
            .check("timing an operation")?;
        Ok(Some(
            Duration::try_from_secs_f32(milliseconds / 1e3).unwrap_or_default(),
        ))
    }
}
