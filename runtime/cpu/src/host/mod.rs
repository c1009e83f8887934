//! What this machine is, and how much of it this process may use.

mod cgroup;

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::num::NonZero;

use crosscl_abi::target::{Architecture, FloatAbi, Machine, Target, features};
use crosscl_core::build::VariantPolicy;
use crosscl_core::driver::{DeviceInfo, DeviceKind};
use serde::{Deserialize, Serialize};

use crate::shape;

const FIRST_CPU: &str = "/sys/devices/system/cpu/cpu0";

/// What a 32-bit process can count on finding free in its address space.
const ADDRESSABLE_32_BIT_BYTES: u64 = 1 << 30;

/// For a system that does not describe its caches, as most ARM boards do not.
const USUAL_CACHE_BYTES: u64 = 1 << 20;

const ARCHITECTURE: Architecture = if cfg!(target_arch = "x86_64") {
    Architecture::X86_64
} else if cfg!(target_arch = "arm") {
    Architecture::Arm
} else if cfg!(target_arch = "aarch64") {
    Architecture::Aarch64
} else {
    Architecture::Riscv64
};

/// A machine that runs the CPU driver: this one, or an agent's.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Host {
    pub machine: Machine,
    pub name: String,
    pub vendor: String,
    pub threads: u32,
    pub clock_mhz: u32,
    pub memory_bytes: u64,
    pub cache_bytes: u64,
}

impl Host {
    pub fn probe() -> Host {
        let description = Description::read();
        // This follows the affinity mask and the cgroup's quota.
        let threads = std::thread::available_parallelism().map_or(1, NonZero::get);
        let top_khz = read_number(&format!("{FIRST_CPU}/cpufreq/cpuinfo_max_freq"), "");
        let top_mhz = top_khz.map(|khz| (khz / 1000) as u32);
        Host {
            machine: machine(),
            name: description.name,
            vendor: description.vendor,
            threads: threads as u32,
            clock_mhz: top_mhz.unwrap_or(description.clock_mhz),
            memory_bytes: memory_bytes(),
            cache_bytes: last_cache_bytes().unwrap_or(USUAL_CACHE_BYTES),
        }
    }

    /// The device that this machine is when it runs a target's code.
    pub fn device_info(&self, target: Target, variants: VariantPolicy) -> DeviceInfo {
        DeviceInfo {
            name: format!("{} ({})", self.name, target.name),
            vendor: self.vendor.clone(),
            vendor_id: match self.vendor.as_str() {
                "GenuineIntel" => 0x8086,
                "AuthenticAMD" => 0x1022,
                "ARM" => 0x13b5,
                _ => 0,
            },
            uuid: crosscl_core::driver::uuid_from_name(&self.name),
            kind: DeviceKind::Cpu,
            target,
            machine: self.machine.clone(),
            variants,
            compute_units: self.threads,
            divisible: self.threads > 1,
            clock_mhz: self.clock_mhz,
            shares_host_memory: true,
            reaches_pinned_memory: false,
            global_memory_bytes: self.memory_bytes,
            max_allocation_bytes: self.memory_bytes / 2,
            cache_bytes: self.cache_bytes,
            cache_line_bytes: 64,
            local_memory_bytes: crosscl_abi::entry::LOCAL_REACH,
            max_constant_bytes: (self.memory_bytes / 16).min(16 << 20),
            max_argument_bytes: 4096,
            max_group_size: shape::MAX_GROUP_SIZE,
            max_local_size: [shape::MAX_GROUP_SIZE; 3],
        }
    }
}

fn machine() -> Machine {
    #[cfg(target_arch = "x86_64")]
    let features = features::from_cpuid();
    #[cfg(not(target_arch = "x86_64"))]
    let features = {
        // SAFETY: The call has no preconditions.
        let bits = |entry| unsafe { libc::getauxval(entry) } as u64;
        features::from_hwcaps(ARCHITECTURE, bits(libc::AT_HWCAP), bits(libc::AT_HWCAP2))
    };
    let is_soft = cfg!(all(target_arch = "arm", target_abi = "eabi"));
    Machine {
        architecture: ARCHITECTURE,
        float_abi: if is_soft {
            FloatAbi::Softfp
        } else {
            FloatAbi::Hard
        },
        features,
    }
}

struct Description {
    name: String,
    vendor: String,
    clock_mhz: u32,
}

impl Description {
    fn read() -> Description {
        let generic = |name: &str, vendor: &str| {
            let board = fs::read_to_string("/proc/device-tree/model");
            let name = board.as_deref().unwrap_or(name).trim_end_matches('\0');
            Description {
                name: name.to_owned(),
                vendor: vendor.to_owned(),
                clock_mhz: 0,
            }
        };
        // Only x86 names itself in cpuinfo, and an emulator shows its host's file.
        match ARCHITECTURE {
            Architecture::Arm => generic("ARMv7 processor", "ARM"),
            Architecture::Aarch64 => generic("ARMv8 processor", "ARM"),
            Architecture::Riscv64 => generic("RISC-V processor", "RISC-V"),
            _ => Description::from_cpuinfo().unwrap_or_else(|| generic("x86-64 processor", "x86")),
        }
    }

    fn from_cpuinfo() -> Option<Description> {
        // The kernel makes this file as it is read, so stop after the first processor.
        let lines = BufReader::with_capacity(512, File::open("/proc/cpuinfo").ok()?).lines();
        let mut lines = lines.map_while(Result::ok);
        let mut next = |key: &str| {
            let line = lines.find(|line| line.starts_with(key))?;
            Some(line.split_once(':')?.1.trim().to_owned())
        };
        Some(Description {
            vendor: next("vendor_id")?,
            name: next("model name")?,
            clock_mhz: next("cpu MHz")?
                .split('.')
                .next()?
                .parse()
                .unwrap_or_default(),
        })
    }
}

fn memory_bytes() -> u64 {
    let system = rustix::system::sysinfo();
    #[allow(
        clippy::useless_conversion,
        reason = "the width varies by architecture"
    )]
    let installed = u64::from(system.totalram) * u64::from(system.mem_unit);
    let addressable = (usize::BITS == 32).then_some(ADDRESSABLE_32_BIT_BYTES);
    let limits = [cgroup::memory_limit(), addressable].into_iter().flatten();
    limits.fold(installed, u64::min)
}

fn last_cache_bytes() -> Option<u64> {
    let kib = |index| read_number(&format!("{FIRST_CPU}/cache/index{index}/size"), "K");
    Some((2..=3).rev().find_map(kib)? << 10)
}

fn read_number(path: &str, unit: &str) -> Option<u64> {
    let text = fs::read_to_string(path).ok()?;
    text.trim().strip_suffix(unit)?.parse().ok()
}
