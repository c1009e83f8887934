//! Shared virtual memory: allocations that have one address on the host and on the devices.
//!
//! A device that shares the host's memory takes any address. A GPU takes those of pinned host memory,
//! which it reads and writes across the bus. So there are no copies to keep current.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crosscl_abi::entry::MEMORY_ALIGNMENT;
use parking_lot::RwLock;

use super::MemoryFlags;
use crate::driver::{Address, Allocation, DeviceInfo};
use crate::os::HostMemory;
use crate::{Context, Result, ensure, error};

/// The bits that `cl_svm_mem_flags` adds to those for a kernel's access.
const FINE_GRAIN: u64 = 1 << 10;
const ATOMICS: u64 = 1 << 11;

type SizedAllocation = (u64, Box<dyn Allocation>);

/// A context's allocations.
#[derive(Default)]
pub struct SharedMemory {
    /// By the address that the application has, with their sizes.
    allocations: RwLock<BTreeMap<Address, SizedAllocation>>,
    has_had_atomics: AtomicBool,
}

impl SharedMemory {
    /// The allocation that `address` lies in, or just after.
    pub fn around(&self, address: Address) -> Option<Range<Address>> {
        let allocations = self.allocations.read();
        let (&start, &(bytes, _)) = allocations.range(..=address).next_back()?;
        (address - start <= bytes).then_some(start..start + bytes)
    }

    /// The allocation that holds the byte at `address`.
    pub fn holding(&self, address: Address) -> Option<Range<Address>> {
        self.around(address).filter(|range| address < range.end)
    }

    /// Does nothing if no allocation starts there.
    pub fn free(&self, address: Address) {
        let freed = self.allocations.write().remove(&address);
        drop(freed);
    }

    /// Whether kernels and the host may be talking through atomics.
    pub(crate) fn has_had_atomics(&self) -> bool {
        self.has_had_atomics.load(Relaxed)
    }
}

impl Context {
    fn infos(&self) -> impl Iterator<Item = &DeviceInfo> {
        self.devices().iter().map(|device| device.info())
    }

    /// Refuses a context without shared virtual memory, or without its `fine_grained` kinds.
    pub fn check_has_svm(&self, fine_grained: bool) -> Result<()> {
        ensure!(
            (self.infos()).any(|it| it.shares_host_memory || (it.has_svm() && !fine_grained)),
            InvalidOperation,
            "no device of the context has this kind of shared virtual memory"
        );
        Ok(())
    }

    /// An `alignment` of 0 is enough for any type.
    pub fn allocate_shared(&self, flags: u64, bytes: u64, alignment: u64) -> Result<Address> {
        let access = MemoryFlags::parse(flags & !(FINE_GRAIN | ATOMICS))?;
        ensure!(
            MemoryFlags::KERNEL_ACCESS.contains(access)
                && flags & (FINE_GRAIN | ATOMICS) != ATOMICS,
            InvalidValue,
            "{flags:#x} are not flags for shared virtual memory"
        );
        self.check_has_svm(flags & FINE_GRAIN != 0)?;
        let limit = self.infos().map(|it| it.max_allocation_bytes).min();
        let limit = limit.unwrap_or(0);
        ensure!(
            (1..=limit).contains(&bytes),
            InvalidBufferSize,
            "an allocation must have from 1 to {limit} bytes, not {bytes}"
        );
        ensure!(
            alignment == 0 || alignment.is_power_of_two(),
            InvalidValue,
            "an alignment of {alignment} is not a power of two"
        );
        let room = bytes + alignment.saturating_sub(MEMORY_ALIGNMENT as u64);
        let pinned = match self.infos().position(|it| it.reaches_pinned_memory) {
            Some(device) => self.session(device)?.allocate_pinned(room)?,
            None => None,
        };
        let allocation = match pinned {
            Some(pinned) => pinned,
            None => Box::new(HostMemory::new(room)?),
        };
        let address = allocation.address().next_multiple_of(alignment.max(1));
        (self.shared.allocations.write()).insert(address, (bytes, allocation));
        (self.shared.has_had_atomics).fetch_or(flags & ATOMICS != 0, Relaxed);
        Ok(address)
    }

    /// Whether every device can work in place on memory that the application lends to a buffer.
    pub(super) fn is_shared_by_all(&self, address: Address, bytes: u64) -> Result<bool> {
        let Some(allocation) = self.shared.holding(address) else {
            return Ok(false);
        };
        let room = allocation.end - address;
        ensure!(
            bytes <= room,
            InvalidBufferSize,
            "the shared allocation has {room} bytes from there, not {bytes}"
        );
        Ok(self.infos().all(DeviceInfo::has_svm))
    }

    /// All that a kernel on `device` may reach from an address, or `None` if that is not known.
    pub(crate) fn reach(
        &self,
        device: &DeviceInfo,
        address: Address,
    ) -> Result<Option<Range<Address>>> {
        if device.shares_host_memory {
            return Ok(self.shared.holding(address));
        }
        let allocation = self.shared.around(address).filter(|_| device.has_svm());
        let name = &device.name;
        let refusal = || {
            error!(
                InvalidOperation,
                "`{name}` cannot reach address {address:#x}"
            )
        };
        allocation.ok_or_else(refusal).map(Some)
    }
}
