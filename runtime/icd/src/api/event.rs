//! Events.

use std::ffi::c_void;
use std::sync::Arc;

use crosscl_core::event::{Milestone, Status};
use crosscl_core::queue::CommandKind;
use crosscl_core::{Context, Event, Result, error};
use crosscl_icd_macros::entry;
use opencl_sys::*;

use crate::boundary::{self, Answer, List, Raw, Ref, UserData};
use crate::boundary::{borrow_handle, error_code, reference_count, unknown_query};

#[entry(clCreateUserEvent)]
fn create_user_event(context: Ref<Context>) -> Result<Arc<Event>> {
    Ok(Event::user(&context))
}

#[entry(clSetUserEventStatus)]
fn set_user_status(event: Ref<Event>, status: cl_int) -> Result<()> {
    // A callback may release the application's last reference.
    Arc::clone(&event).set_user_status(status)
}

#[entry(clWaitForEvents)]
fn wait(events: List<Event>) -> Result<()> {
    Event::wait_for_all(&events)
}

#[entry(clRetainEvent)]
fn retain(event: Ref<Event>) -> Result<()> {
    boundary::retain(event)
}

#[entry(clReleaseEvent)]
fn release(event: Ref<Event>) -> Result<()> {
    boundary::release(event)
}

#[entry(clSetEventCallback)]
fn set_callback(
    event: Ref<Event>,
    trigger: cl_int,
    callback: Option<unsafe extern "C" fn(Raw, cl_int, *mut c_void)>,
    data: UserData,
) -> Result<()> {
    let callback = callback.ok_or_else(|| error!(InvalidValue, "the callback is null"))?;
    let milestone = match trigger {
        CL_SUBMITTED => Milestone::Submitted,
        CL_RUNNING => Milestone::Running,
        CL_COMPLETE => Milestone::Complete,
        _ => return Err(error!(InvalidValue, "no callback can wait for {trigger}")),
    };
    // The callback may release the application's last reference before this call has returned.
    let event = Arc::clone(&event);
    let kept = Arc::clone(&event);
    event.listen(milestone, move |status| {
        let code = if status.is_failure() {
            status_code(status)
        } else {
            trigger
        };
        // SAFETY: the application vouches for its callback.
        unsafe { callback(borrow_handle(&kept), code, data.pointer()) };
    })
}

#[entry(clGetEventInfo)]
fn get_info(event: Ref<Event>, name: cl_event_info) -> Result<Answer> {
    let (queue, kind) = event.command().unzip();
    Ok(match name {
        CL_EVENT_COMMAND_QUEUE => queue.into(),
        CL_EVENT_CONTEXT => event.context().into(),
        CL_EVENT_COMMAND_TYPE => kind.map_or(CL_COMMAND_USER, command_type).into(),
        CL_EVENT_COMMAND_EXECUTION_STATUS => status_code(&event.poll()).into(),
        CL_EVENT_REFERENCE_COUNT => reference_count(&event).into(),
        _ => return Err(unknown_query(name)),
    })
}

#[entry(clGetEventProfilingInfo)]
fn get_profiling_info(event: Ref<Event>, name: cl_profiling_info) -> Result<Answer> {
    let times = event.times()?;
    Ok(match name {
        CL_PROFILING_COMMAND_QUEUED => times.queued.into(),
        CL_PROFILING_COMMAND_SUBMIT => times.submitted.into(),
        CL_PROFILING_COMMAND_START => times.started.into(),
        CL_PROFILING_COMMAND_END | CL_PROFILING_COMMAND_COMPLETE => times.ended.into(),
        _ => return Err(unknown_query(name)),
    })
}

fn status_code(status: &Status) -> cl_int {
    match status {
        Status::Queued => CL_QUEUED,
        Status::Submitted => CL_SUBMITTED,
        Status::Running => CL_RUNNING,
        Status::Complete => CL_COMPLETE,
        Status::Failed(error) => error_code(error),
        Status::Aborted(code) => *code,
    }
}

fn command_type(kind: CommandKind) -> cl_command_type {
    match kind {
        CommandKind::Kernel => CL_COMMAND_NDRANGE_KERNEL,
        CommandKind::Task => CL_COMMAND_TASK,
        CommandKind::NativeKernel => CL_COMMAND_NATIVE_KERNEL,
        CommandKind::Read => CL_COMMAND_READ_BUFFER,
        CommandKind::Write => CL_COMMAND_WRITE_BUFFER,
        CommandKind::Copy => CL_COMMAND_COPY_BUFFER,
        CommandKind::ReadRect => CL_COMMAND_READ_BUFFER_RECT,
        CommandKind::WriteRect => CL_COMMAND_WRITE_BUFFER_RECT,
        CommandKind::CopyRect => CL_COMMAND_COPY_BUFFER_RECT,
        CommandKind::Fill => CL_COMMAND_FILL_BUFFER,
        CommandKind::Map => CL_COMMAND_MAP_BUFFER,
        CommandKind::Unmap => CL_COMMAND_UNMAP_MEM_OBJECT,
        CommandKind::Migrate => CL_COMMAND_MIGRATE_MEM_OBJECTS,
        CommandKind::ReadImage => CL_COMMAND_READ_IMAGE,
        CommandKind::WriteImage => CL_COMMAND_WRITE_IMAGE,
        CommandKind::CopyImage => CL_COMMAND_COPY_IMAGE,
        CommandKind::ImageToBuffer => CL_COMMAND_COPY_IMAGE_TO_BUFFER,
        CommandKind::BufferToImage => CL_COMMAND_COPY_BUFFER_TO_IMAGE,
        CommandKind::FillImage => CL_COMMAND_FILL_IMAGE,
        CommandKind::MapImage => CL_COMMAND_MAP_IMAGE,
        CommandKind::SharedFree => CL_COMMAND_SVM_FREE,
        CommandKind::SharedCopy => CL_COMMAND_SVM_MEMCPY,
        CommandKind::SharedFill => CL_COMMAND_SVM_MEMFILL,
        CommandKind::SharedMap => CL_COMMAND_SVM_MAP,
        CommandKind::SharedUnmap => CL_COMMAND_SVM_UNMAP,
        CommandKind::SharedMigrate => CL_COMMAND_SVM_MIGRATE_MEM,
        CommandKind::Marker => CL_COMMAND_MARKER,
        CommandKind::Barrier => CL_COMMAND_BARRIER,
    }
}
