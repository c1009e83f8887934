//! Whole buffers to and from slices, for programs in safe Rust that embed the runtime.

use std::sync::Arc;

use crate::driver::Address;
use crate::memory::MemoryFlags;
use crate::queue::{Order, Shape};
use crate::{Buffer, Context, Queue, Result};

impl Buffer {
    pub fn with_contents(context: &Arc<Context>, contents: &[u8]) -> Result<Arc<Buffer>> {
        let (flags, bytes) = (MemoryFlags::COPY_HOST_PTR, contents.len() as u64);
        let address = contents.as_ptr().expose_provenance() as Address;
        // SAFETY: The slice is copied during the call.
        unsafe { Buffer::new(context, flags, bytes, address, Vec::new()) }
    }
}

impl Queue {
    /// Fills `contents` from the start of a buffer, after the commands so far.
    pub fn read_into(self: &Arc<Self>, buffer: &Arc<Buffer>, contents: &mut [u8]) -> Result<()> {
        let shape = Shape::Linear {
            offsets: (0, 0),
            bytes: contents.len() as u64,
        };
        let order = Order {
            is_blocking: true,
            ..Order::default()
        };
        let address = contents.as_mut_ptr().expose_provenance() as Address;
        // SAFETY: The command blocks, so it is complete while the slice is still borrowed.
        unsafe { self.enqueue_read(buffer, address, shape, order) }.map(drop)
    }
}
