//! Finds the devices that the settings ask for. This is the one crate that knows every driver.

#![forbid(unsafe_code)]

mod choice;

use std::sync::Arc;

use crosscl_abi::target::{Architecture, Target};
use crosscl_core::driver::{Device, DeviceError};
use crosscl_core::settings::settings;
use crosscl_cpu::{CpuDevice, CpuOptions, Host};
use crosscl_remote::RemoteDevice;

use crate::choice::Choice;

const DEFAULT_DEVICES: &str = "cpu,cuda";

/// What one entry of the device list gave.
pub struct Finding {
    pub entry: String,
    pub devices: Result<Vec<Arc<dyn Device>>, DeviceError>,
}

/// Every device that can be found. The log says why others cannot.
pub fn discover() -> Vec<Arc<dyn Device>> {
    let devices = survey().into_iter().flat_map(|Finding { entry, devices }| {
        let complain = |error| tracing::warn!("no device for `{entry}`: {error}");
        devices.map_err(complain).unwrap_or_default()
    });
    devices.collect()
}

/// Tries each entry of `CROSSCL_DEVICES`, or of the default list.
pub fn survey() -> Vec<Finding> {
    let list = settings().devices.as_deref().unwrap_or(DEFAULT_DEVICES);
    let finding = |entry: &str| Finding {
        entry: entry.to_owned(),
        devices: open(entry),
    };
    choice::entries(list).map(finding).collect()
}

/// The devices that one entry, such as `cpu:threads=1`, stands for.
pub fn open(entry: &str) -> Result<Vec<Arc<dyn Device>>, DeviceError> {
    open_choice(entry.parse().map_err(DeviceError::Unavailable)?)
}

/// The devices that run the code of `target`, which `name_or_path` loads: the GPUs, this CPU if it
/// can, or else the target's emulator.
pub fn open_for(name_or_path: &str, target: &Target) -> Result<Vec<Arc<dyn Device>>, DeviceError> {
    let options = CpuOptions {
        target: Some(name_or_path.to_owned()),
        ..CpuOptions::default()
    };
    open_choice(match target.architecture {
        Architecture::Nvptx64 => Choice::Cuda(options),
        _ if Host::probe().machine.runs(target) => Choice::Cpu(options),
        _ => Choice::Emulated(options),
    })
}

fn open_choice(choice: Choice) -> Result<Vec<Arc<dyn Device>>, DeviceError> {
    match choice {
        Choice::Cpu(options) => Ok(vec![Arc::new(CpuDevice::new(&options)?)]),
        Choice::Cuda(options) => {
            crosscl_cuda::discover(&|machine| options.choose_target(machine), options.variants)
        }
        Choice::Emulated(options) => Ok(vec![Arc::new(RemoteDevice::emulated(&options)?)]),
        Choice::Remote(options, command) => {
            Ok(vec![Arc::new(RemoteDevice::remote(&command, &options)?)])
        }
    }
}
