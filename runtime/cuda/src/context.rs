//! A CUDA context, which everything made in it keeps alive.

use std::ffi::c_int;
use std::marker::PhantomData;
use std::ops::Deref;

use crosscl_core::driver::DeviceError;

use crate::api::{Api, Handle, Status};
use crate::geometry::Limits;

/// It is not the GPU's primary context, so the application cannot reset or reconfigure it.
pub struct Context {
    api: &'static Api,
    handle: Handle,
    pub limits: Limits,
}

/// The API, while the context is current on this thread.
///
/// The application may use CUDA on the same thread, so whatever was current comes back afterwards.
pub struct Current<'a> {
    api: &'a Api,
    _on_this_thread: PhantomData<*const ()>,
}

impl Context {
    pub fn create(
        api: &'static Api,
        device: c_int,
        limits: Limits,
    ) -> Result<Context, DeviceError> {
        let mut handle = 0;
        // SAFETY: CUDA stores a handle, and makes the context current, which is then undone.
        unsafe {
            let status = (api.create_context)(&mut handle, 0, device);
            if status != Status::SUCCESS {
                return Err(DeviceError::Unavailable(status.to_string()));
            }
            (api.pop_context)(&mut 0).log("leaving a context");
        }
        Ok(Context {
            api,
            handle,
            limits,
        })
    }

    pub fn enter(&self) -> Result<Current<'_>, DeviceError> {
        // SAFETY: the context is alive.
        unsafe { (self.api.push_context)(self.handle) }.check("entering a context")?;
        Ok(Current {
            api: self.api,
            _on_this_thread: PhantomData,
        })
    }

    /// Releases something that was made in this context.
    pub fn release(&self, action: &str, release: impl FnOnce(&Api) -> Status) {
        if let Ok(api) = self.enter() {
            release(&api).log(action);
        }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: nothing that was made in the context is left, and no thread is in it.
        unsafe { (self.api.destroy_context)(self.handle) }.log("destroying a context");
    }
}

impl Deref for Current<'_> {
    type Target = Api;

    fn deref(&self) -> &Api {
        self.api
    }
}

impl Drop for Current<'_> {
    fn drop(&mut self) {
        // SAFETY: this undoes the push in `Context::enter`, on the same thread.
        unsafe { (self.api.pop_context)(&mut 0) }.log("leaving a context");
    }
}
