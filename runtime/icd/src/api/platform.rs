//! The platform, and the devices that it finds.

use std::sync::{Arc, LazyLock, OnceLock};

use crosscl_abi::features::{OPENCL_VERSION, Version};
use crosscl_core::driver::DeviceKind;
use crosscl_core::{Device, Header, Result, ensure, settings};
use crosscl_icd_macros::entry;
use opencl_sys::*;

use crate::boundary::{Answer, NameVersion, Out, Raw, Ref};
use crate::boundary::{borrow_handle, give_handle, unknown_query};

pub const NAME: &str = "crosscl";
pub const RELEASE: &str = env!("CARGO_PKG_VERSION");

/// The extensions that add to the API but not to OpenCL C. Every device has them.
pub const EXTENSIONS: [&str; 7] = [
    "cl_khr_device_uuid",
    "cl_khr_icd",
    "cl_khr_il_program",
    "cl_khr_spirv_linkonce_odr",
    "cl_khr_spirv_no_integer_wrap_decoration",
    "cl_khr_spirv_queries",
    "cl_khr_suggested_local_work_size",
];
pub const EXTENSION_VERSION: Version = Version::new(1, 0);

#[repr(C)]
#[derive(Default)]
pub struct Platform {
    header: Header,
    /// Loaders ask every platform for its name, so devices are looked for only when asked for.
    devices: OnceLock<Vec<Arc<Device>>>,
}

pub static PLATFORM: LazyLock<Arc<Platform>> = LazyLock::new(|| {
    settings::start_logging();
    // The library has its own copy of `std`, so this does not touch a Rust application's hook.
    std::panic::set_hook(Box::new(|panic| tracing::debug!("{panic}")));
    make_permanent(Arc::default())
});

/// Gives an object a handle whose reference is never released.
fn make_permanent<T: crate::boundary::Object>(object: Arc<T>) -> Arc<T> {
    give_handle(object.clone());
    object
}

pub fn version_text() -> String {
    format!("OpenCL {OPENCL_VERSION} {NAME} {RELEASE}")
}

/// A device without a compiler cannot have the full profile.
pub fn profile(has_compiler: bool) -> &'static str {
    if has_compiler {
        "FULL_PROFILE"
    } else {
        "EMBEDDED_PROFILE"
    }
}

pub fn device_type(device: &Device) -> cl_device_type {
    match device.info().kind {
        DeviceKind::Cpu => CL_DEVICE_TYPE_CPU,
        DeviceKind::Gpu => CL_DEVICE_TYPE_GPU,
    }
}

impl Platform {
    /// At least one device. The first that is listed is the default.
    pub fn devices_of_type(&self, wanted: cl_device_type) -> Result<Vec<Arc<Device>>> {
        let known = CL_DEVICE_TYPE_DEFAULT
            | CL_DEVICE_TYPE_CPU
            | CL_DEVICE_TYPE_GPU
            | CL_DEVICE_TYPE_ACCELERATOR
            | CL_DEVICE_TYPE_CUSTOM;
        ensure!(
            wanted == CL_DEVICE_TYPE_ALL || (wanted != 0 && wanted & !known == 0),
            InvalidDeviceType,
            "{wanted:#x} is not a device type"
        );
        let all = self.devices.get_or_init(|| {
            let found = crosscl_drivers::discover().into_iter();
            found.map(Device::new).map(make_permanent).collect()
        });
        let mut devices = Vec::new();
        for (index, device) in all.iter().enumerate() {
            let is_default = index == 0 && wanted & CL_DEVICE_TYPE_DEFAULT != 0;
            if is_default || wanted & device_type(device) != 0 {
                devices.push(device.clone());
            }
        }
        ensure!(
            !devices.is_empty(),
            DeviceNotFound,
            "no device has type {wanted:#x}"
        );
        Ok(devices)
    }
}

/// Answers a call that fills an array as far as it has room, and says how many there are in all.
fn list(
    capacity: u32,
    handles: Out<Raw>,
    count: Out<u32>,
    find: impl FnOnce() -> Result<Vec<Raw>>,
) -> Result<()> {
    ensure!(
        capacity > 0 || handles.is_null(),
        InvalidValue,
        "the array has room for nothing"
    );
    ensure!(
        !handles.is_null() || !count.is_null(),
        InvalidValue,
        "neither the array nor the count is asked for"
    );
    // Applications often use the count without looking at the error code.
    count.write(0);
    let found = find()?;
    count.write(found.len() as u32);
    handles.write_all(found.into_iter().take(capacity as usize));
    Ok(())
}

#[entry(clGetPlatformIDs)]
fn get_platforms(capacity: u32, platforms: Out<Raw>, count: Out<u32>) -> Result<()> {
    list(capacity, platforms, count, || {
        Ok(vec![borrow_handle(&PLATFORM)])
    })
}

#[entry(clGetDeviceIDs)]
fn get_devices(
    _: Option<Ref<Platform>>,
    wanted: cl_device_type,
    capacity: u32,
    devices: Out<Raw>,
    count: Out<u32>,
) -> Result<()> {
    list(capacity, devices, count, || {
        let found = PLATFORM.devices_of_type(wanted)?;
        Ok(found.iter().map(borrow_handle).collect())
    })
}

#[entry(clGetPlatformInfo)]
fn get_info(_: Option<Ref<Platform>>, name: cl_platform_info) -> Result<Answer> {
    Ok(match name {
        CL_PLATFORM_PROFILE => profile(crosscl_core::build::can_build()).into(),
        CL_PLATFORM_VERSION => version_text().into(),
        CL_PLATFORM_NUMERIC_VERSION => OPENCL_VERSION.into(),
        CL_PLATFORM_NAME | CL_PLATFORM_VENDOR => NAME.into(),
        CL_PLATFORM_EXTENSIONS => EXTENSIONS.join(" ").into(),
        CL_PLATFORM_EXTENSIONS_WITH_VERSION => {
            Answer::array(EXTENSIONS.map(|name| NameVersion(name, EXTENSION_VERSION)))
        }
        CL_PLATFORM_HOST_TIMER_RESOLUTION => 1u64.into(),
        CL_PLATFORM_ICD_SUFFIX_KHR => "CROSSCL".into(),
        _ => return Err(unknown_query(name)),
    })
}

// Unloading is only a hint, and the compiler's memory is not in the application's process.

#[entry(clUnloadPlatformCompiler)]
fn unload_platform_compiler(_: Ref<Platform>) -> Result<()> {
    Ok(())
}

#[entry(clUnloadCompiler)]
fn unload_compiler() -> Result<()> {
    Ok(())
}
