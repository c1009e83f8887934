//! The CPU as a device: its options, its target and its sub-devices.

use std::ops::Range;
use std::sync::Arc;

use crosscl_abi::target::{Machine, Target};
use crosscl_core::build::VariantPolicy;
use crosscl_core::driver::{Device, DeviceError, DeviceInfo, Session};
use crosscl_core::settings::settings;

use crate::{CpuSession, Host};

/// What a user may say about a CPU, here or on another machine. The default leaves all to probing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CpuOptions {
    pub threads: Option<u32>,
    /// A target's name, or the path of its file.
    pub target: Option<String>,
    pub variants: VariantPolicy,
}

impl CpuOptions {
    pub const MAX_THREADS: u32 = 1024;

    /// The device that a machine is under these options.
    pub fn device_info(&self, host: &Host) -> Result<DeviceInfo, DeviceError> {
        let mut host = host.clone();
        host.threads = self
            .threads
            .unwrap_or(host.threads)
            .clamp(1, Self::MAX_THREADS);
        let target = self.choose_target(&mut host.machine)?;
        tracing::debug!("{} runs target {}", host.name, target.name);
        Ok(host.device_info(target, self.variants))
    }

    /// The target for a machine under these options. A named one also narrows the machine.
    pub fn choose_target(&self, machine: &mut Machine) -> Result<Target, DeviceError> {
        let Some(name) = &self.target else {
            return best_target(machine).map_err(DeviceError::Unavailable);
        };
        let target = named_target(name, machine).map_err(DeviceError::Unavailable)?;
        // The device stands for that target, so it must not take a binary's code for a higher one.
        *machine = Machine::least_for(&target);
        Ok(target)
    }
}

fn named_target(name: &str, machine: &Machine) -> Result<Target, String> {
    let target = (settings().catalogue().load(name)).map_err(|error| error.to_string())?;
    machine.refusal(&target).map_or(Ok(target), Err)
}

fn best_target(machine: &Machine) -> Result<Target, String> {
    let targets = settings().catalogue().all().into_iter();
    let skip = |error| tracing::warn!("a target file is ignored: {error}");
    let targets: Vec<Target> = targets.filter_map(|one| one.map_err(skip).ok()).collect();
    let features = || machine.features.join(", ");
    (machine.best(&targets).cloned())
        .ok_or_else(|| format!("no target runs on a processor with only {}", features()))
}

pub struct CpuDevice(DeviceInfo);

impl CpuDevice {
    pub fn new(options: &CpuOptions) -> Result<CpuDevice, DeviceError> {
        options.device_info(&Host::probe()).map(CpuDevice)
    }
}

impl Device for CpuDevice {
    fn info(&self) -> &DeviceInfo {
        &self.0
    }

    fn start(&self) -> Result<Arc<dyn Session>, DeviceError> {
        Ok(Arc::new(CpuSession::new(self.0.compute_units)))
    }

    /// A sub-device is a number of threads. The operating system places them.
    fn sub_device(&self, compute_units: Range<u32>) -> Result<Arc<dyn Device>, DeviceError> {
        let compute_units = compute_units.len() as u32;
        Ok(Arc::new(CpuDevice(DeviceInfo {
            compute_units,
            divisible: compute_units > 1,
            ..self.0.clone()
        })))
    }
}
