//! Contexts.

use std::ffi::{CString, c_char, c_void};
use std::sync::Arc;

use crosscl_core::{Context, Destructors, Device, ErrorHandler, Result, ensure, error};
use crosscl_icd_macros::entry;
use opencl_sys::*;

use super::platform::PLATFORM;
use crate::boundary::{self, Answer, In, List, Raw, Ref, UserData};
use crate::boundary::{borrow_handle, reference_count, unknown_query};

type ErrorCallback = Option<unsafe extern "C" fn(*const c_char, *const c_void, usize, *mut c_void)>;

/// A callback that receives a handle and the application's data.
pub type ObjectCallback = Option<unsafe extern "C" fn(Raw, *mut c_void)>;

#[entry(clCreateContext)]
fn create(
    properties: In<cl_context_properties>,
    devices: List<Device>,
    callback: ErrorCallback,
    data: UserData,
) -> Result<Arc<Context>> {
    let properties = check_properties(properties)?;
    Context::new(&devices, properties, error_handler(callback, data)?)
}

#[entry(clCreateContextFromType)]
fn create_from_type(
    properties: In<cl_context_properties>,
    device_type: cl_device_type,
    callback: ErrorCallback,
    data: UserData,
) -> Result<Arc<Context>> {
    let properties = check_properties(properties)?;
    let handler = error_handler(callback, data)?;
    Context::new(&PLATFORM.devices_of_type(device_type)?, properties, handler)
}

fn check_properties(properties: In<cl_context_properties>) -> Result<Vec<isize>> {
    let list = properties.property_list();
    let mut seen = Vec::new();
    for &[key, value] in list.as_chunks().0 {
        ensure!(
            !seen.contains(&key),
            InvalidProperty,
            "property {key:#x} is given twice"
        );
        seen.push(key);
        match key {
            CL_CONTEXT_PLATFORM => ensure!(
                value == borrow_handle(&PLATFORM) as isize,
                InvalidPlatform,
                "{value:#x} is not this platform"
            ),
            CL_CONTEXT_INTEROP_USER_SYNC => ensure!(
                matches!(value, 0 | 1),
                InvalidProperty,
                "{value} is not a cl_bool"
            ),
            _ => return Err(error!(InvalidProperty, "unknown property {key:#x}")),
        }
    }
    Ok(list)
}

fn error_handler(callback: ErrorCallback, data: UserData) -> Result<Option<ErrorHandler>> {
    data.check_wanted(callback.is_some())?;
    Ok(callback.map(|callback| -> ErrorHandler {
        Box::new(move |error| {
            let text = CString::new(error.to_string()).unwrap_or_default();
            // SAFETY: the application vouches for its callback.
            unsafe { callback(text.as_ptr(), std::ptr::null(), 0, data.pointer()) };
        })
    }))
}

#[entry(clRetainContext)]
fn retain(context: Ref<Context>) -> Result<()> {
    boundary::retain(context)
}

#[entry(clReleaseContext)]
fn release(context: Ref<Context>) -> Result<()> {
    boundary::release(context)
}

#[entry(clGetContextInfo)]
fn get_info(context: Ref<Context>, name: cl_context_info) -> Result<Answer> {
    Ok(match name {
        CL_CONTEXT_REFERENCE_COUNT => reference_count(&context).into(),
        CL_CONTEXT_NUM_DEVICES => (context.devices().len() as u32).into(),
        CL_CONTEXT_DEVICES => Answer::array(context.devices()),
        CL_CONTEXT_PROPERTIES => Answer::array(context.properties().iter().copied()),
        _ => return Err(unknown_query(name)),
    })
}

#[entry(clSetContextDestructorCallback)]
fn set_destructor(context: Ref<Context>, callback: ObjectCallback, data: UserData) -> Result<()> {
    let handle = borrow_handle(&context);
    add_destructor(&context.destructors, handle, callback, data)
}

pub fn add_destructor(
    destructors: &Destructors,
    handle: Raw,
    callback: ObjectCallback,
    data: UserData,
) -> Result<()> {
    let callback = callback.ok_or_else(|| error!(InvalidValue, "the callback is null"))?;
    let handle = UserData::new(handle);
    // SAFETY: the application vouches for its callback.
    destructors.push(move || unsafe { callback(handle.pointer(), data.pointer()) });
    Ok(())
}
