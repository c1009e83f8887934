//! The host's end of the link: an agent as a device.

mod connection;
mod session;
mod stream;

use std::sync::Arc;

use crosscl_abi::layout::AGENT;
use crosscl_abi::target::Target;
use crosscl_core::driver::{Device, DeviceError, DeviceInfo, Session};
use crosscl_core::os::Command;
use crosscl_core::settings::settings;
use crosscl_cpu::CpuOptions;

use self::connection::{Connection, greet};
use self::session::RemoteSession;

pub struct RemoteDevice {
    command: Command,
    info: DeviceInfo,
}

impl RemoteDevice {
    /// The device that `command` serves. The agent runs only for as long as it takes to ask it.
    pub fn remote(command: &str, options: &CpuOptions) -> Result<RemoteDevice, DeviceError> {
        let parsed = Command::parse(command).map_err(unavailable)?;
        RemoteDevice::new(parsed, options, "remote", command)
    }

    /// The target that `options` name, under its emulator.
    pub fn emulated(options: &CpuOptions) -> Result<RemoteDevice, DeviceError> {
        let name = options.target.as_deref().unwrap_or_default();
        let target = settings().catalogue().load(name).map_err(unavailable)?;
        let command = emulator_command(&target).map_err(DeviceError::Unavailable)?;
        RemoteDevice::new(command, options, "emulated", name)
    }

    /// `identity` tells the device from others of its name.
    fn new(
        command: Command,
        options: &CpuOptions,
        how: &str,
        identity: &str,
    ) -> Result<RemoteDevice, DeviceError> {
        let (_, host) = greet(&command)?;
        let info = options.device_info(&host)?;
        let info = DeviceInfo {
            name: format!("{how} {}", info.name),
            uuid: crosscl_core::driver::uuid_from_name(&format!("{} {identity}", info.name)),
            shares_host_memory: false,
            divisible: false,
            ..info
        };
        Ok(RemoteDevice { command, info })
    }
}

impl Device for RemoteDevice {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn start(&self) -> Result<Arc<dyn Session>, DeviceError> {
        let (helper, host) = greet(&self.command)?;
        // The same command may reach another machine by now.
        if let Some(reason) = host.machine.refusal(&self.info.target) {
            return Err(DeviceError::Unavailable(reason));
        }
        let connection = Connection::new(helper)?;
        let session = RemoteSession::start(connection, self.info.compute_units)?;
        Ok(Arc::new(session))
    }
}

fn emulator_command(target: &Target) -> Result<Command, String> {
    let name = &target.name;
    let Some((program, arguments)) = target.emulator.split_first() else {
        return Err(format!("target {name} names no emulator"));
    };
    let layout = settings().layout.as_ref();
    let folder = layout.and_then(|layout| layout.runtime_folder(target));
    let agent = (folder.ok_or_else(|| format!("target {name} has no runtime"))?).join(AGENT);
    if !agent.is_file() {
        let agent = agent.display();
        return Err(format!(
            "the runtime for {name} is not installed: {agent} is missing"
        ));
    }
    let emulator = arguments.iter().fold(Command::new(program), Command::with);
    Ok(emulator.with(agent))
}

fn unavailable(error: impl ToString) -> DeviceError {
    DeviceError::Unavailable(error.to_string())
}
