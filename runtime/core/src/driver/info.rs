//! What a driver says about its hardware. All other device queries derive from the target.

use crosscl_abi::target::{Machine, Target};
use sha2::{Digest, Sha256};

use crate::build::VariantPolicy;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeviceKind {
    Cpu,
    Gpu,
}

#[derive(Clone, Debug)]
pub struct DeviceInfo {
    pub name: String,
    pub vendor: String,
    pub vendor_id: u32,
    /// The same in every process.
    pub uuid: [u8; 16],
    pub kind: DeviceKind,
    pub target: Target,
    /// What the device can run, which decides whether the code in a program binary fits.
    pub machine: Machine,
    pub variants: VariantPolicy,
    pub compute_units: u32,
    /// [`Device::sub_device`](super::Device::sub_device) works.
    pub divisible: bool,
    pub clock_mhz: u32,
    /// Device addresses are addresses in this process.
    pub shares_host_memory: bool,
    /// Kernels can use [pinned memory](super::Session::allocate_pinned), at the host's addresses.
    pub reaches_pinned_memory: bool,
    pub global_memory_bytes: u64,
    pub max_allocation_bytes: u64,
    /// The size of the last cache before global memory.
    pub cache_bytes: u64,
    pub cache_line_bytes: u32,
    pub local_memory_bytes: u64,
    pub max_constant_bytes: u64,
    /// The largest argument block.
    pub max_argument_bytes: u32,
    pub max_group_size: u64,
    pub max_local_size: [u64; 3],
}

impl DeviceInfo {
    /// Whether the device has shared virtual memory of any kind.
    pub fn has_svm(&self) -> bool {
        self.shares_host_memory || self.reaches_pinned_memory
    }
}

/// The UUID for something that has none of its own. It is of version 8, which may hold any hash.
pub fn uuid_from_name(name: &str) -> [u8; 16] {
    let hash = Sha256::digest(name);
    let mut uuid = std::array::from_fn(|index| hash[index]);
    uuid[6] = uuid[6] & 0x0f | 0x80;
    uuid[8] = uuid[8] & 0x3f | 0x80;
    uuid
}

/// What a device can do with one kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FunctionLimits {
    pub max_group_size: u64,
    pub preferred_group_size_multiple: u64,
    /// For each work-item.
    pub private_bytes: u64,
}
