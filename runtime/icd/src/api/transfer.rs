//! Reads, writes, copies and fills.

use std::ffi::c_void;

use crosscl_core::queue::{RectLayout, Shape};
use crosscl_core::{Buffer, Queue, Result};
use crosscl_icd_macros::entry;

use crate::boundary::{Events, In, Ref};

#[entry(clEnqueueReadBuffer)]
fn read(
    queue: Ref<Queue>,
    buffer: Ref<Buffer>,
    is_blocking: bool,
    offset: usize,
    size: usize,
    host: *mut c_void,
    events: Events,
) -> Result<()> {
    // SAFETY: the specification has the application keep its memory until the command is complete.
    events.enqueue(is_blocking, |order| unsafe {
        queue.enqueue_read(&buffer, host as u64, linear(offset, 0, size), order)
    })
}

#[entry(clEnqueueWriteBuffer)]
fn write(
    queue: Ref<Queue>,
    buffer: Ref<Buffer>,
    is_blocking: bool,
    offset: usize,
    size: usize,
    host: *const c_void,
    events: Events,
) -> Result<()> {
    // SAFETY: the specification has the application keep its memory until the command is complete.
    events.enqueue(is_blocking, |order| unsafe {
        queue.enqueue_write(host as u64, &buffer, linear(0, offset, size), order)
    })
}

#[entry(clEnqueueCopyBuffer)]
fn copy(
    queue: Ref<Queue>,
    source: Ref<Buffer>,
    destination: Ref<Buffer>,
    source_offset: usize,
    destination_offset: usize,
    size: usize,
    events: Events,
) -> Result<()> {
    let shape = linear(source_offset, destination_offset, size);
    events.enqueue(false, |order| {
        queue.enqueue_copy(&source, &destination, shape, order)
    })
}

#[entry(clEnqueueReadBufferRect)]
fn read_rect(
    queue: Ref<Queue>,
    buffer: Ref<Buffer>,
    is_blocking: bool,
    buffer_origin: In<usize>,
    host_origin: In<usize>,
    region: In<usize>,
    buffer_row_pitch: usize,
    buffer_slice_pitch: usize,
    host_row_pitch: usize,
    host_slice_pitch: usize,
    host: *mut c_void,
    events: Events,
) -> Result<()> {
    let from = layout(buffer_origin, buffer_row_pitch, buffer_slice_pitch)?;
    let to = layout(host_origin, host_row_pitch, host_slice_pitch)?;
    let shape = rect(from, to, region)?;
    // SAFETY: the specification has the application keep its memory until the command is complete.
    events.enqueue(is_blocking, |order| unsafe {
        queue.enqueue_read(&buffer, host as u64, shape, order)
    })
}

#[entry(clEnqueueWriteBufferRect)]
fn write_rect(
    queue: Ref<Queue>,
    buffer: Ref<Buffer>,
    is_blocking: bool,
    buffer_origin: In<usize>,
    host_origin: In<usize>,
    region: In<usize>,
    buffer_row_pitch: usize,
    buffer_slice_pitch: usize,
    host_row_pitch: usize,
    host_slice_pitch: usize,
    host: *const c_void,
    events: Events,
) -> Result<()> {
    let from = layout(host_origin, host_row_pitch, host_slice_pitch)?;
    let to = layout(buffer_origin, buffer_row_pitch, buffer_slice_pitch)?;
    let shape = rect(from, to, region)?;
    // SAFETY: the specification has the application keep its memory until the command is complete.
    events.enqueue(is_blocking, |order| unsafe {
        queue.enqueue_write(host as u64, &buffer, shape, order)
    })
}

#[entry(clEnqueueCopyBufferRect)]
fn copy_rect(
    queue: Ref<Queue>,
    source: Ref<Buffer>,
    destination: Ref<Buffer>,
    source_origin: In<usize>,
    destination_origin: In<usize>,
    region: In<usize>,
    source_row_pitch: usize,
    source_slice_pitch: usize,
    destination_row_pitch: usize,
    destination_slice_pitch: usize,
    events: Events,
) -> Result<()> {
    let from = layout(source_origin, source_row_pitch, source_slice_pitch)?;
    let to = layout(
        destination_origin,
        destination_row_pitch,
        destination_slice_pitch,
    )?;
    let shape = rect(from, to, region)?;
    events.enqueue(false, |order| {
        queue.enqueue_copy(&source, &destination, shape, order)
    })
}

#[entry(clEnqueueFillBuffer)]
fn fill(
    queue: Ref<Queue>,
    buffer: Ref<Buffer>,
    pattern: In<c_void>,
    pattern_size: usize,
    offset: usize,
    size: usize,
    events: Events,
) -> Result<()> {
    let pattern = pattern.cast().required(pattern_size, "the pattern")?;
    events.enqueue(false, |order| {
        queue.enqueue_fill(&buffer, pattern, offset as u64, size as u64, order)
    })
}

fn linear(from: usize, to: usize, size: usize) -> Shape {
    Shape::Linear {
        offsets: (from as u64, to as u64),
        bytes: size as u64,
    }
}

fn rect(from: RectLayout, to: RectLayout, region: In<usize>) -> Result<Shape> {
    Ok(Shape::Rect {
        layouts: (from, to),
        extent: triple(region, "the region")?,
    })
}

fn layout(origin: In<usize>, row_pitch: usize, slice_pitch: usize) -> Result<RectLayout> {
    Ok(RectLayout {
        origin: triple(origin, "an origin")?,
        row_pitch: row_pitch as u64,
        slice_pitch: slice_pitch as u64,
    })
}

pub(super) fn triple(values: In<usize>, name: &str) -> Result<[u64; 3]> {
    let values = values.required(3, name)?;
    Ok(std::array::from_fn(|axis| values[axis] as u64))
}
