//! Host memory for buffers, laid out for speed.

use std::alloc::{self, Layout};
use std::ptr::{self, NonNull};
use std::sync::atomic::{AtomicUsize, Ordering};

use crosscl_abi::entry::MEMORY_ALIGNMENT;
use rustix::mm::{self, Advice, MapFlags, ProtFlags};

use crate::driver::{Address, Allocation, DeviceError};

/// From this size on, memory comes straight from the kernel, which gives it zeroed and untouched.
const MAPPED_BYTES: usize = 256 << 10;
const HUGE_PAGE_BYTES: usize = 2 << 20;

const PAGE_BYTES: usize = 4096;

/// Kernels walk several buffers at the same index. If all started at the same place in a page they
/// would compete for the same cache sets, and loads from one would wait for stores to another. So
/// from this size on, each starts a little over a page later than the one before.
const STAGGERED_BYTES: usize = 8 << 10;
const STAGGER_BYTES: usize = 41 * MEMORY_ALIGNMENT;
const STAGGER_STEPS: usize = 16;

/// Zeroed memory, aligned to [`MEMORY_ALIGNMENT`].
pub struct HostMemory {
    start: NonNull<u8>,
    source: Source,
}

enum Source {
    Heap { base: *mut u8, layout: Layout },
    Mapping { base: *mut u8, bytes: usize },
}

// SAFETY: The value owns its memory and only hands out the address.
unsafe impl Send for HostMemory {}
// SAFETY: As above.
unsafe impl Sync for HostMemory {}

impl HostMemory {
    pub fn new(bytes: u64) -> Result<HostMemory, DeviceError> {
        let memory = match usize::try_from(bytes) {
            Ok(bytes) if bytes < MAPPED_BYTES => HostMemory::from_heap(bytes),
            Ok(bytes) => HostMemory::from_mapping(bytes),
            Err(_) => None,
        };
        memory.ok_or(DeviceError::OutOfMemory { bytes })
    }

    pub fn as_ptr(&self) -> *mut u8 {
        self.start.as_ptr()
    }

    fn from_heap(bytes: usize) -> Option<HostMemory> {
        let is_staggered = bytes >= STAGGERED_BYTES;
        let room = bytes.max(1) + if is_staggered { PAGE_BYTES } else { 0 };
        let layout = Layout::from_size_align(room, MEMORY_ALIGNMENT)
            .ok()?
            .pad_to_align();
        // SAFETY: The size is not zero.
        let base = NonNull::new(unsafe { alloc::alloc_zeroed(layout) })?.as_ptr();
        let offset = is_staggered.then(|| next_stagger().wrapping_sub(base.addr()) % PAGE_BYTES);
        let start = NonNull::new(base.wrapping_add(offset.unwrap_or(0)))?;
        let source = Source::Heap { base, layout };
        Some(HostMemory { start, source })
    }

    fn from_mapping(wanted: usize) -> Option<HostMemory> {
        let stagger = next_stagger();
        // A huge page is taken wherever at least half of it would be used.
        let used = wanted.checked_add(stagger)?;
        let huge_bytes = used.checked_add(HUGE_PAGE_BYTES / 2)? / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES;
        let is_huge = huge_bytes > 0;
        let alignment = if is_huge { HUGE_PAGE_BYTES } else { 1 };
        let bytes = used.max(huge_bytes).checked_add(alignment)?;

        let access = ProtFlags::READ | ProtFlags::WRITE;
        // SAFETY: The kernel chooses an address that is not in use.
        let base = unsafe { mm::mmap_anonymous(ptr::null_mut(), bytes, access, MapFlags::PRIVATE) };
        let base = base.ok()?.cast::<u8>();
        let aligned = base.wrapping_add(base.align_offset(alignment));
        if is_huge {
            // SAFETY: The range is ours, and the advice changes no contents. A kernel without huge
            // pages refuses it, which costs only speed.
            let _ = unsafe { mm::madvise(aligned.cast(), huge_bytes, Advice::LinuxHugepage) };
        }
        let start = NonNull::new(aligned.wrapping_add(stagger))?;
        let source = Source::Mapping { base, bytes };
        Some(HostMemory { start, source })
    }
}

fn next_stagger() -> usize {
    static COUNT: AtomicUsize = AtomicUsize::new(0);
    COUNT.fetch_add(1, Ordering::Relaxed) % STAGGER_STEPS * STAGGER_BYTES
}

impl Allocation for HostMemory {
    fn address(&self) -> Address {
        self.as_ptr().expose_provenance() as Address
    }
}

impl Drop for HostMemory {
    fn drop(&mut self) {
        // SAFETY: The memory came from this source, and is freed once.
        unsafe {
            match self.source {
                Source::Heap { base, layout } => alloc::dealloc(base, layout),
                Source::Mapping { base, bytes } => drop(mm::munmap(base.cast(), bytes)),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn memory_is_aligned_and_zeroed_to_its_end() {
        for bytes in [
            0,
            1,
            129,
            STAGGERED_BYTES,
            MAPPED_BYTES,
            1 << 20,
            HUGE_PAGE_BYTES,
            5 << 20 | 3,
        ] {
            let memory = HostMemory::new(bytes as u64).unwrap();
            assert_eq!(memory.as_ptr().addr() % MEMORY_ALIGNMENT, 0);
            // SAFETY: The memory has this many bytes.
            let contents = unsafe { std::slice::from_raw_parts(memory.as_ptr(), bytes) };
            assert!(contents.iter().rev().take(9000).all(|&byte| byte == 0));
        }
    }

    #[test]
    fn too_much_memory_is_an_error() {
        for bytes in [1 << 60, u64::MAX] {
            let error = HostMemory::new(bytes).err();
            assert_eq!(error, Some(DeviceError::OutOfMemory { bytes }));
        }
    }
}
