//! Reads, writes, copies, fills and maps of images.

use std::ffi::c_void;
use std::sync::Arc;

use crosscl_core::memory::MapFlags;
use crosscl_core::queue::{HostPixels, Region};
use crosscl_core::{Buffer, Queue, Result, ensure};
use crosscl_icd_macros::entry;
use opencl_sys::cl_map_flags;

use super::image::slice_pitch;
use super::transfer::triple;
use crate::boundary::{Events, In, Out, Ref};

#[entry(clEnqueueReadImage)]
fn read(
    queue: Ref<Queue>,
    image: Ref<Buffer>,
    is_blocking: bool,
    origin: In<usize>,
    size: In<usize>,
    row_pitch: usize,
    slice_pitch: usize,
    host: *mut c_void,
    events: Events,
) -> Result<()> {
    let from = region(&image, origin, size)?;
    let to = host_pixels(host, row_pitch, slice_pitch);
    // SAFETY: the specification has the application keep its memory until the command is complete.
    events.enqueue(is_blocking, |order| unsafe {
        queue.enqueue_image_read(from, to, order)
    })
}

#[entry(clEnqueueWriteImage)]
fn write(
    queue: Ref<Queue>,
    image: Ref<Buffer>,
    is_blocking: bool,
    origin: In<usize>,
    size: In<usize>,
    row_pitch: usize,
    slice_pitch: usize,
    host: *const c_void,
    events: Events,
) -> Result<()> {
    let from = host_pixels(host, row_pitch, slice_pitch);
    let to = region(&image, origin, size)?;
    // SAFETY: the specification has the application keep its memory until the command is complete.
    events.enqueue(is_blocking, |order| unsafe {
        queue.enqueue_image_write(from, to, order)
    })
}

#[entry(clEnqueueCopyImage)]
fn copy(
    queue: Ref<Queue>,
    source: Ref<Buffer>,
    destination: Ref<Buffer>,
    source_origin: In<usize>,
    destination_origin: In<usize>,
    size: In<usize>,
    events: Events,
) -> Result<()> {
    let from = region(&source, source_origin, size)?;
    let origin = triple(destination_origin, "an origin")?;
    events.enqueue(false, |order| {
        queue.enqueue_image_copy(from, &destination, origin, order)
    })
}

#[entry(clEnqueueCopyImageToBuffer)]
fn copy_to_buffer(
    queue: Ref<Queue>,
    image: Ref<Buffer>,
    buffer: Ref<Buffer>,
    origin: In<usize>,
    size: In<usize>,
    offset: usize,
    events: Events,
) -> Result<()> {
    let from = region(&image, origin, size)?;
    events.enqueue(false, |order| {
        queue.enqueue_image_to_buffer(from, &buffer, offset as u64, order)
    })
}

#[entry(clEnqueueCopyBufferToImage)]
fn copy_from_buffer(
    queue: Ref<Queue>,
    buffer: Ref<Buffer>,
    image: Ref<Buffer>,
    offset: usize,
    origin: In<usize>,
    size: In<usize>,
    events: Events,
) -> Result<()> {
    let to = region(&image, origin, size)?;
    events.enqueue(false, |order| {
        queue.enqueue_buffer_to_image(&buffer, offset as u64, to, order)
    })
}

#[entry(clEnqueueFillImage)]
fn fill(
    queue: Ref<Queue>,
    image: Ref<Buffer>,
    colour: In<c_void>,
    origin: In<usize>,
    size: In<usize>,
    events: Events,
) -> Result<()> {
    let length = image.as_image()?.format.colour_length();
    let words = colour.cast::<[u8; 4]>().required(length, "the colour")?;
    let colour = Vec::from_iter(words.iter().map(|&word| u32::from_ne_bytes(word)));
    let to = region(&image, origin, size)?;
    events.enqueue(false, |order| queue.enqueue_image_fill(to, &colour, order))
}

#[entry(clEnqueueMapImage)]
fn map(
    queue: Ref<Queue>,
    memory: Ref<Buffer>,
    is_blocking: bool,
    flags: cl_map_flags,
    origin: In<usize>,
    size: In<usize>,
    mapped_row_pitch: Out<usize>,
    mapped_slice_pitch: Out<usize>,
    events: Events,
) -> Result<*mut c_void> {
    let (image, flags) = (memory.as_image()?, MapFlags::parse(flags)?);
    let region = region(&memory, origin, size)?;
    let has_slices = image.image_type.has_slices();
    ensure!(
        !(mapped_row_pitch.is_null() || (has_slices && mapped_slice_pitch.is_null())),
        InvalidValue,
        "there is no place for a pitch of the mapped pixels"
    );
    let mut mapped = 0;
    events.enqueue(is_blocking, |order| {
        let (address, event) = queue.enqueue_image_map(region, flags, order)?;
        mapped = address;
        Ok(event)
    })?;
    mapped_row_pitch.write(image.row_pitch as usize);
    mapped_slice_pitch.write(slice_pitch(image));
    Ok(mapped as *mut c_void)
}

fn region(image: &Arc<Buffer>, origin: In<usize>, size: In<usize>) -> Result<Region<'_>> {
    Ok(Region {
        image,
        origin: triple(origin, "an origin")?,
        size: triple(size, "the region")?,
    })
}

fn host_pixels(host: *const c_void, row_pitch: usize, slice_pitch: usize) -> HostPixels {
    HostPixels {
        address: host as u64,
        row_pitch: row_pitch as u64,
        slice_pitch: slice_pitch as u64,
    }
}
