//! Runs trials on a device, in this process.

use std::slice;

use crosscl_tests::opencl3::memory::{Buffer, CL_MEM_USE_HOST_PTR};
use crosscl_tests::opencl3::program::Program;
use crosscl_tests::{Argument, Device};
use region::{Allocation, Protection};

use crate::case::Placement;
use crate::trial::{self, BUFFER_ALIGNMENT, Trial};

const GUARD_BYTE: u8 = 0xA5;

/// The least room for guard bytes around a buffer.
const GUARD_BYTES: usize = 8 * BUFFER_ALIGNMENT;

/// A buffer among guard bytes, between two pages that cannot be touched.
///
/// The bytes catch stray stores on any device. The pages catch stray loads on a device that uses the
/// host's memory in place.
struct Guarded {
    buffer: Buffer<u8>,
    surroundings: Buffer<u8>,
    start: usize,
    /// Last, so that it outlives the buffers.
    _pages: Allocation,
}

impl Guarded {
    fn new(device: &Device, buffer: &trial::Buffer) -> Self {
        let (page, length) = (region::page::size(), buffer.before.len());
        let room = (length + 2 * GUARD_BYTES).next_multiple_of(page);
        let start = match buffer.placement {
            Placement::Start => 0,
            Placement::Middle => GUARD_BYTES,
            Placement::End => room - length,
        };
        let mut pages = region::alloc(room + 2 * page, Protection::NONE).expect("memory");
        // SAFETY: the range lies inside the fresh allocation, and is made accessible before use.
        let bytes = unsafe {
            let first = pages.as_mut_ptr::<u8>().add(page);
            region::protect(first, room, Protection::READ_WRITE).expect("the pages open");
            slice::from_raw_parts_mut(first, room)
        };
        bytes.fill(GUARD_BYTE);
        bytes[start..][..length].copy_from_slice(&buffer.before);
        // SAFETY: the pages outlive both buffers, and from now on only OpenCL touches them.
        unsafe {
            let host = bytes.as_mut_ptr().cast();
            let surroundings =
                Buffer::create(&device.context, CL_MEM_USE_HOST_PTR, room, host).expect("a buffer");
            Self {
                buffer: (surroundings.create_sub_buffer(0, start, length)).expect("a sub-buffer"),
                surroundings,
                start,
                _pages: pages,
            }
        }
    }

    fn difference(&self, device: &Device, expected: &trial::Buffer) -> Option<String> {
        let mut bytes = device.read(&self.surroundings);
        let inside = &mut bytes[self.start..][..expected.before.len()];
        let wrong = expected.difference(inside);
        inside.fill(GUARD_BYTE);
        let stray = bytes.iter().position(|&byte| byte != GUARD_BYTE).map(|at| {
            let distance = at as isize - self.start as isize;
            format!("a stray store at byte {distance} of {}", expected.name)
        });
        stray.or(wrong)
    }
}

/// Launches the kernel of `trial`, and says what was wrong with its results, if anything.
pub fn execute(device: &Device, program: &Program, trial: &Trial) -> Option<String> {
    let guarded: Vec<_> = (trial.buffers.iter())
        .map(|buffer| Guarded::new(device, buffer))
        .collect();
    let arguments: Vec<_> = (trial.arguments.iter())
        .map(|argument| match argument {
            trial::Argument::Value(bytes) => Argument::Bytes(bytes.clone()),
            trial::Argument::Buffer(index) => Argument::buffer(&guarded[*index].buffer),
            trial::Argument::Local(bytes) => Argument::Local(*bytes),
        })
        .collect();
    device.launch(program, &trial.kernel, &trial.range, &arguments);
    (guarded.iter().zip(&trial.buffers))
        .find_map(|(buffer, expected)| buffer.difference(device, expected))
}
