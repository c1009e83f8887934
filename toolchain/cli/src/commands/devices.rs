//! `crosscl devices`.

use std::io::{self, Write};

use anyhow::{Result, ensure};
use crosscl_core::driver::{DeviceInfo, DeviceKind};
use crosscl_core::settings::start_logging;
use crosscl_drivers::Finding;
use indicatif::HumanBytes;
use serde_json::json;

#[derive(clap::Args)]
pub struct Arguments {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: Arguments) -> Result<()> {
    start_logging();
    let mut found = Vec::new();
    let mut failures = 0;
    for Finding { entry, devices } in crosscl_drivers::survey() {
        match devices {
            Ok(devices) => found.extend(devices.into_iter().map(|device| (entry.clone(), device))),
            Err(error) => {
                eprintln!("{entry}: {error}");
                failures += 1;
            }
        }
    }
    let mut output = io::stdout().lock();
    if arguments.json {
        let all = found.iter().map(|(entry, one)| to_json(entry, one.info()));
        writeln!(output, "{:#}", serde_json::Value::from_iter(all))?;
    } else {
        for (index, (entry, device)) in found.iter().enumerate() {
            writeln!(output, "{index}  {}", describe(entry, device.info()))?;
        }
    }
    ensure!(failures == 0, "not every listed device was found");
    ensure!(!found.is_empty(), "no device was found");
    Ok(())
}

fn describe(entry: &str, info: &DeviceInfo) -> String {
    let units = match (info.kind, info.compute_units) {
        (DeviceKind::Cpu, 1) => "thread",
        (DeviceKind::Cpu, _) => "threads",
        (DeviceKind::Gpu, _) => "multiprocessors",
    };
    format!(
        "{}\n   {entry}: target {}, {}-bit, {} {units}, {}",
        info.name,
        info.target.name,
        info.target.pointer_bits,
        info.compute_units,
        HumanBytes(info.global_memory_bytes),
    )
}

fn to_json(entry: &str, info: &DeviceInfo) -> serde_json::Value {
    json!({
        "entry": entry,
        "name": info.name,
        "kind": if info.kind == DeviceKind::Cpu { "cpu" } else { "gpu" },
        "target": info.target.name,
        "features": info.machine.features,
        "address_bits": info.target.pointer_bits,
        "compute_units": info.compute_units,
        "memory_bytes": info.global_memory_bytes,
    })
}
