//! Memory on the GPU, and host memory that the GPU can reach directly.

use std::sync::Arc;

use crosscl_core::driver::{Address, Allocation, DeviceError};

use crate::api::Status;
use crate::context::{Context, Current};

const PAGE_BYTES: usize = 4096;

/// `CU_MEMHOSTALLOC_PORTABLE`: the memory counts as pinned for every GPU.
const PORTABLE: u32 = 1;

/// `CU_POINTER_ATTRIBUTE_MEMORY_TYPE`.
const MEMORY_TYPE: i32 = 2;

pub struct DeviceMemory {
    context: Arc<Context>,
    address: Address,
}

pub struct PinnedMemory {
    context: Arc<Context>,
    start: usize,
}

fn check_allocation(status: Status, bytes: u64) -> Result<(), DeviceError> {
    match status {
        Status::OUT_OF_MEMORY => Err(DeviceError::OutOfMemory { bytes }),
        _ => status.check("allocating memory"),
    }
}

impl DeviceMemory {
    pub fn new(context: &Arc<Context>, bytes: u64) -> Result<DeviceMemory, DeviceError> {
        let mut address = 0;
        // SAFETY: CUDA stores an address.
        let status = unsafe { (context.enter()?.allocate)(&mut address, bytes.max(1) as usize) };
        check_allocation(status, bytes)?;
        let context = context.clone();
        Ok(DeviceMemory { context, address })
    }
}

impl Allocation for DeviceMemory {
    fn address(&self) -> Address {
        self.address
    }
}

impl Drop for DeviceMemory {
    fn drop(&mut self) {
        // SAFETY: the memory is ours, and the operations that used it are complete.
        (self.context).release("freeing memory", |api| unsafe { (api.free)(self.address) });
    }
}

impl PinnedMemory {
    pub fn new(context: &Arc<Context>, bytes: u64) -> Result<PinnedMemory, DeviceError> {
        // CUDA packs small allocations more tightly than a page.
        let padded = (bytes as usize).saturating_add(PAGE_BYTES);
        let mut start = 0;
        // SAFETY: CUDA stores an address.
        let status = unsafe { (context.enter()?.allocate_pinned)(&mut start, padded, PORTABLE) };
        check_allocation(status, bytes)?;
        let context = context.clone();
        Ok(PinnedMemory { context, start })
    }
}

impl Allocation for PinnedMemory {
    fn address(&self) -> Address {
        self.start.next_multiple_of(PAGE_BYTES) as Address
    }
}

impl Drop for PinnedMemory {
    fn drop(&mut self) {
        // SAFETY: the memory is ours, and the operations that used it are complete.
        (self.context).release("freeing memory", |api| unsafe {
            (api.free_pinned)(self.start)
        });
    }
}

/// Whether CUDA knows this host address. It knows nothing of ordinary memory.
pub fn is_pinned(api: &Current, address: Address) -> bool {
    let mut memory_type = 0u32;
    // SAFETY: this attribute is one integer, and the address is only looked up.
    let status =
        unsafe { (api.pointer_attribute)((&raw mut memory_type).cast(), MEMORY_TYPE, address) };
    status == Status::SUCCESS
}
