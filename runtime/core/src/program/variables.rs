//! A program's variables on one device. They are a buffer, which every launch gets as an argument.

use std::sync::Arc;

use crosscl_abi::binary::Variables;

use crate::driver::{DeviceError, Direction, Transfer};
use crate::memory::{Access, Location, MemoryFlags};
use crate::{Buffer, Context, Result};

/// Allocates the variables, and gives them their initial values.
pub(super) fn create(
    context: &Arc<Context>,
    device: usize,
    variables: &Variables,
) -> Result<Arc<Buffer>> {
    let (bytes, alignment) = (
        variables.bytes.max(1),
        u64::from(variables.alignment.max(1)),
    );
    let (flags, room) = (MemoryFlags::READ_WRITE, bytes.saturating_add(alignment));
    // SAFETY: no host memory is given.
    let padded = unsafe { Buffer::new(context, flags, room, 0, Vec::new()) }?;
    let location = Location::of(context, device);
    let start = padded.storage().address(location)?;
    let address = start.next_multiple_of(alignment);
    let buffer = padded.sub_buffer(flags, address - start, bytes)?;

    let mut contents = Vec::new();
    contents.try_reserve_exact(bytes as usize)?;
    contents.extend(&variables.contents);
    contents.resize(bytes as usize, 0);
    let word = usize::from(context.devices()[device].info().target.pointer_bits / 8);
    for &(place, offset) in &variables.pointers {
        let slot = (contents.get_mut(place as usize..)).and_then(|rest| rest.get_mut(..word));
        let outside = || DeviceError::InvalidCode("a pointer lies outside the variables".into());
        let pointer = address.wrapping_add(offset).to_le_bytes();
        slot.ok_or_else(outside)?.copy_from_slice(&pointer[..word]);
    }
    let from = contents.as_ptr() as u64;
    let upload = Transfer::linear(Direction::HostToDevice, from, address, bytes);
    // SAFETY: both the vector and the buffer have this many bytes.
    unsafe { context.transfer_now(device, upload) }?;
    (buffer.storage()).acquire(buffer.whole(), location, Access::Overwrite)?;
    Ok(buffer)
}
