//! The part of the CUDA driver API that is used, and its errors.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::sync::OnceLock;

use crosscl_core::driver::DeviceError;
use libloading::Library;

const LIBRARY: &str = "libcuda.so.1";

/// A context, stream, event, module or function. CUDA's handles may be used on any thread.
pub type Handle = usize;

/// An address in the one space that the host and all GPUs share.
pub type Pointer = u64;

/// A `CUresult`.
#[must_use]
#[repr(transparent)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Status(c_int);

/// One side of a `CUDA_MEMCPY3D`.
#[repr(C)]
#[derive(Default)]
pub struct CopySide {
    pub origin_and_level: [usize; 4],
    pub memory_type: c_uint,
    pub host: usize,
    pub device: Pointer,
    pub array: Handle,
    pub reserved: usize,
    pub pitch: usize,
    pub height: usize,
}

/// A `CUDA_MEMCPY3D`.
#[repr(C)]
pub struct BoxCopy {
    pub from: CopySide,
    pub to: CopySide,
    pub extent: [usize; 3],
}

macro_rules! driver_api {
    ($($name:ident = $symbol:literal($($parameter:ty),*);)*) => {
        pub struct Api {
            $(pub $name: unsafe extern "C" fn($($parameter),*) -> Status,)*
            /// Drivers before CUDA 11.7 lack it.
            pub write_word: Option<unsafe extern "C" fn(Handle, Pointer, u32, c_uint) -> Status>,
            _library: Library,
        }

        impl Api {
            fn resolve(library: Library) -> Result<Api, libloading::Error> {
                Ok(Api {
                    // SAFETY: each type is that of the function's declaration in `cuda.h`, and the
                    // library is kept with its functions.
                    $($name: *unsafe { library.get($symbol) }?,)*
                    // SAFETY: as above.
                    write_word: unsafe { library.get("cuStreamWriteValue32_v2") }.ok().map(|it| *it),
                    _library: library,
                })
            }
        }
    };
}

driver_api! {
    init = "cuInit"(c_uint);
    driver_version = "cuDriverGetVersion"(*mut c_int);
    error_name = "cuGetErrorName"(Status, *mut *const c_char);
    error_text = "cuGetErrorString"(Status, *mut *const c_char);

    device_count = "cuDeviceGetCount"(*mut c_int);
    device = "cuDeviceGet"(*mut c_int, c_int);
    device_name = "cuDeviceGetName"(*mut c_char, c_int, c_int);
    device_uuid = "cuDeviceGetUuid"(*mut [u8; 16], c_int);
    device_attribute = "cuDeviceGetAttribute"(*mut c_int, c_int, c_int);
    device_memory = "cuDeviceTotalMem_v2"(*mut usize, c_int);

    create_context = "cuCtxCreate_v2"(*mut Handle, c_uint, c_int);
    destroy_context = "cuCtxDestroy_v2"(Handle);
    push_context = "cuCtxPushCurrent_v2"(Handle);
    pop_context = "cuCtxPopCurrent_v2"(*mut Handle);

    allocate = "cuMemAlloc_v2"(*mut Pointer, usize);
    free = "cuMemFree_v2"(Pointer);
    allocate_pinned = "cuMemHostAlloc"(*mut usize, usize, c_uint);
    free_pinned = "cuMemFreeHost"(usize);
    pointer_attribute = "cuPointerGetAttribute"(*mut c_void, c_int, Pointer);
    copy = "cuMemcpyAsync"(Pointer, Pointer, usize, Handle);
    copy_box = "cuMemcpy3DAsync_v2"(*const BoxCopy, Handle);
    fill_8 = "cuMemsetD8Async"(Pointer, u8, usize, Handle);
    fill_16 = "cuMemsetD16Async"(Pointer, u16, usize, Handle);
    fill_32 = "cuMemsetD32Async"(Pointer, u32, usize, Handle);

    load_module = "cuModuleLoadDataEx"(*mut Handle, *const c_char, c_uint, *mut c_int, *mut usize);
    unload_module = "cuModuleUnload"(Handle);
    function = "cuModuleGetFunction"(*mut Handle, Handle, *const c_char);
    function_attribute = "cuFuncGetAttribute"(*mut c_int, c_int, Handle);
    launch = "cuLaunchKernel"(
        Handle, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, Handle,
        *const *const c_void, *const *const c_void
    );

    create_stream = "cuStreamCreate"(*mut Handle, c_uint);
    destroy_stream = "cuStreamDestroy_v2"(Handle);
    wait_for_stream = "cuStreamSynchronize"(Handle);
    create_event = "cuEventCreate"(*mut Handle, c_uint);
    destroy_event = "cuEventDestroy_v2"(Handle);
    record_event = "cuEventRecord"(Handle, Handle);
    wait_for_event = "cuEventSynchronize"(Handle);
    time_between = "cuEventElapsedTime"(*mut f32, Handle, Handle);
}

/// The API, or `None` on a machine without an NVIDIA driver.
pub fn load() -> Option<&'static Api> {
    static API: OnceLock<Option<Api>> = OnceLock::new();
    let open = || {
        // SAFETY: the CUDA driver is made to be loaded like this.
        let library = unsafe { Library::new(LIBRARY) };
        let api = library.and_then(Api::resolve);
        (api.inspect_err(|error| tracing::debug!("no NVIDIA GPU: {LIBRARY}: {error}"))).ok()
    };
    API.get_or_init(open).as_ref()
}

impl Status {
    pub const SUCCESS: Status = Status(0);
    pub const OUT_OF_MEMORY: Status = Status(2);
    pub const NO_DEVICE: Status = Status(100);
    const LAUNCH_OUT_OF_RESOURCES: Status = Status(701);

    /// After these, the context refuses every call.
    fn is_fatal(self) -> bool {
        matches!(self.0, 214 | 700 | 702 | 709 | 710 | 714..=719)
    }

    /// Turns a failure into an error that says what was being done.
    pub fn check(self, action: &str) -> Result<(), DeviceError> {
        if self == Status::SUCCESS {
            return Ok(());
        }
        let text = format!("{action}: {self}");
        Err(match self {
            Status::OUT_OF_MEMORY | Status::LAUNCH_OUT_OF_RESOURCES => {
                DeviceError::OutOfResources(text)
            }
            _ if self.is_fatal() => DeviceError::Lost(text),
            _ => DeviceError::Failed(text),
        })
    }

    /// For releasing things, where nobody is left to tell.
    pub fn log(self, action: &str) {
        if let Err(error) = self.check(action) {
            tracing::debug!("{error}");
        }
    }
}

impl std::fmt::Display for Status {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let words = |describe: unsafe extern "C" fn(Status, *mut *const c_char) -> Status| {
            let mut text = std::ptr::null();
            // SAFETY: on success, CUDA has stored the address of a static string.
            unsafe {
                let is_known = describe(*self, &mut text) == Status::SUCCESS;
                is_known.then(|| CStr::from_ptr(text).to_string_lossy())
            }
        };
        match load().and_then(|api| words(api.error_text).zip(words(api.error_name))) {
            Some((text, name)) => write!(out, "{text} ({name})"),
            None => write!(out, "CUDA error {}", self.0),
        }
    }
}
