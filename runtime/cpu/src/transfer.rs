//! Copies and fills. Large ones are shared between the threads.

use std::ops::Range;
use std::ptr;
use std::time::Duration;

use crosscl_core::driver::{Address, DeviceError, Transfer};

use crate::pool::{Pool, Task};
use crate::stores::{repeat, stream};
use crate::workspace::{Scratch, Workspace};

/// The unit of work. Every fill pattern divides it.
const BLOCK_BYTES: u64 = 16 << 10;

/// Less than this is done sooner than a worker can join in.
const SHARED_BYTES: u64 = 512 << 10;

/// A copy of this size would only push everything else out of the caches, so it bypasses them.
const STREAMED_BYTES: u64 = 48 << 20;

const BYTES_PER_NANOSECOND: u64 = 16;

/// Work on a number of bytes, of which any range can be done by itself.
pub trait Bytes: Sync {
    fn bytes(&self) -> u64;

    /// # Safety
    ///
    /// The operation's addresses must be valid.
    unsafe fn write(&self, range: Range<u64>);
}

/// How long one thread takes to write this many bytes.
pub fn estimate(bytes: u64) -> Duration {
    Duration::from_nanos(bytes / BYTES_PER_NANOSECOND)
}

/// # Safety
///
/// The operation's addresses must be valid.
pub unsafe fn carry_out(
    pool: &Pool,
    workspace: &mut Workspace,
    operation: &impl Bytes,
) -> Result<(), DeviceError> {
    let bytes = operation.bytes();
    if bytes < SHARED_BYTES || pool.threads() == 1 {
        // SAFETY: The caller vouches for the addresses.
        unsafe { operation.write(0..bytes) };
        return Ok(());
    }
    let (blocks, split) = (
        bytes.div_ceil(BLOCK_BYTES),
        pool.split(Some(estimate(bytes))),
    );
    pool.run(workspace, &Blocks(operation), blocks, split, || {})?;
    Ok(())
}

struct Blocks<'a, T>(&'a T);

impl<T: Bytes> Task for Blocks<'_, T> {
    fn run(&self, _: &mut Scratch, blocks: Range<u64>) {
        let end = (blocks.end * BLOCK_BYTES).min(self.0.bytes());
        // SAFETY: Only `carry_out` makes this task, and its caller vouches for the addresses.
        unsafe { self.0.write(blocks.start * BLOCK_BYTES..end) };
    }
}

impl Bytes for Transfer {
    fn bytes(&self) -> u64 {
        Transfer::bytes(self)
    }

    unsafe fn write(&self, range: Range<u64>) {
        let sources = self.from.runs(self.extent, range.clone());
        let is_streamed = self.bytes() >= STREAMED_BYTES && self.extent[0] >= BLOCK_BYTES;
        let copy = if is_streamed { stream } else { ptr::copy };
        for ((from, bytes), (to, _)) in sources.zip(self.to.runs(self.extent, range)) {
            // SAFETY: The bytes are within one row of each box.
            unsafe { copy(pointer(from), pointer(to), bytes as usize) };
        }
    }
}

pub struct Fill<'a> {
    pub address: Address,
    pub bytes: u64,
    pub pattern: &'a [u8],
}

impl Bytes for Fill<'_> {
    fn bytes(&self) -> u64 {
        self.bytes
    }

    unsafe fn write(&self, range: Range<u64>) {
        let start = pointer(self.address + range.start);
        let bytes = (range.end - range.start) as usize;
        // SAFETY: The range is within the memory to be filled, and no other thread has it.
        let memory = unsafe { std::slice::from_raw_parts_mut(start, bytes) };
        repeat(memory, self.pattern);
    }
}

fn pointer(address: Address) -> *mut u8 {
    ptr::with_exposed_provenance_mut(address as usize)
}

#[cfg(test)]
mod tests {
    use crosscl_core::driver::{Direction, Place};

    use super::*;

    fn run(operation: &impl Bytes) {
        // SAFETY: Each test's addresses are within its own vectors.
        unsafe { carry_out(&Pool::new(3), &mut Workspace::default(), operation) }.unwrap();
    }

    #[test]
    fn boxes_are_copied_and_their_gaps_are_left() {
        for [width, rows, slices] in [[1, 1, 1], [5, 3, 2], [1001, 70, 9], [300_001, 1, 2]] {
            let bytes = ((width + 3) * (rows + 1) * slices) as usize;
            let mut source: Vec<u8> = (0..bytes).map(|index| (index % 251) as u8).collect();
            let (mut copy, mut expected) = (vec![255; bytes], vec![255; bytes]);
            let place = |memory: &mut [u8], gap| Place {
                address: memory.as_mut_ptr().expose_provenance() as Address,
                row_pitch: width + gap,
                slice_pitch: (width + gap) * (rows + 1),
            };
            let transfer = Transfer {
                direction: Direction::DeviceToDevice,
                from: place(&mut source, 1),
                to: place(&mut copy, 3),
                extent: [width, rows, slices],
            };
            run(&transfer);
            for (from, to) in transfer.rows() {
                let row = &source[(from - transfer.from.address) as usize..][..width as usize];
                expected[(to - transfer.to.address) as usize..][..row.len()].copy_from_slice(row);
            }
            assert!(copy == expected, "{width} {rows} {slices}");
        }
    }

    #[test]
    fn a_streamed_copy_is_exact_between_odd_addresses() {
        let bytes = STREAMED_BYTES + 100;
        let source = Vec::from_iter(1..=251_u8).repeat(bytes as usize / 251 + 1);
        let mut copy = vec![0; bytes as usize + 4];
        let from = source.as_ptr().expose_provenance() as Address;
        let to = copy[3..].as_mut_ptr().expose_provenance() as Address;
        run(&Transfer::linear(
            Direction::DeviceToDevice,
            from,
            to,
            bytes,
        ));
        assert!(copy == [&[0; 3], &source[..bytes as usize], &[0]].concat());
    }

    #[test]
    fn patterns_are_repeated_exactly() {
        let counting: Vec<u8> = (1..=128).collect();
        for pattern in [
            &[7][..],
            &[7; 4],
            &counting[..2],
            &counting[..8],
            &counting[..32],
            &counting,
        ] {
            for count in [1, 5, 600_000 / pattern.len() + 1] {
                let bytes = count * pattern.len();
                let mut memory = vec![0; bytes + 2];
                run(&Fill {
                    address: memory[1..].as_mut_ptr().expose_provenance() as Address,
                    bytes: bytes as u64,
                    pattern,
                });
                assert!(memory == [&[0][..], &pattern.repeat(count), &[0]].concat());
            }
        }
    }
}
