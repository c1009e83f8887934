//! Keeps the memory of released buffers for the next buffer of the same size.
//!
//! Array libraries create and release a buffer for every intermediate result. New host memory costs
//! a page fault for each page, which is more than most kernels do with it, and new device memory
//! costs a round trip to the driver.

use std::collections::VecDeque;

use parking_lot::Mutex;

use super::Location;
use crate::driver::Allocation;

const MAX_BLOCKS: usize = 64;
const MAX_BYTES: u64 = 512 << 20;

/// At most one part in so many of the smallest device's memory is kept.
const MEMORY_SHARE: u64 = 32;

/// The C heap reuses smaller blocks well by itself.
const MIN_HOST_BYTES: u64 = 16 << 10;

pub(crate) struct Recycler {
    /// Oldest first.
    blocks: Mutex<VecDeque<Block>>,
    max_bytes: u64,
}

struct Block {
    location: Location,
    bytes: u64,
    allocation: Box<dyn Allocation>,
}

impl Recycler {
    pub fn new(smallest_memory: u64) -> Self {
        Self {
            blocks: Mutex::default(),
            max_bytes: MAX_BYTES.min(smallest_memory / MEMORY_SHARE),
        }
    }

    pub fn take(&self, location: Location, bytes: u64) -> Option<Box<dyn Allocation>> {
        let mut blocks = self.blocks.lock();
        // The newest is the likeliest to be in a cache still.
        let fits = |block: &Block| block.location == location && block.bytes == bytes;
        let index = blocks.iter().rposition(fits)?;
        blocks.remove(index).map(|block| block.allocation)
    }

    pub fn keep(&self, location: Location, bytes: u64, allocation: Box<dyn Allocation>) {
        if bytes > self.max_bytes || (location == Location::Host && bytes < MIN_HOST_BYTES) {
            return;
        }
        // Freeing can be slow, so it happens after the lock is released.
        let mut evicted = Vec::new();
        let mut blocks = self.blocks.lock();
        blocks.push_back(Block {
            location,
            bytes,
            allocation,
        });
        while blocks.len() > MAX_BLOCKS
            || blocks.iter().map(|block| block.bytes).sum::<u64>() > self.max_bytes
        {
            evicted.extend(blocks.pop_front());
        }
    }

    /// Frees everything.
    pub fn clear(&self) {
        let blocks = std::mem::take(&mut *self.blocks.lock());
        drop(blocks);
    }
}
