//! Buffers: their creation, their queries, and the commands that map and migrate them.

use std::ffi::c_void;
use std::sync::Arc;

use crosscl_core::memory::image::Image;
use crosscl_core::memory::{MapFlags, MemoryFlags};
use crosscl_core::queue::MigrationFlags;
use crosscl_core::{Buffer, Context, Queue, Result, ensure, error};
use crosscl_icd_macros::entry;
use opencl_sys::*;

use super::context::{ObjectCallback, add_destructor};
use crate::boundary::{self, Answer, Events, In, List, Ref, UserData};
use crate::boundary::{borrow_handle, reference_count, unknown_query};

#[entry(clCreateBuffer)]
fn create(
    context: Ref<Context>,
    flags: cl_mem_flags,
    size: usize,
    host: *mut c_void,
) -> Result<Arc<Buffer>> {
    new_buffer(&context, Vec::new(), flags, size, host)
}

#[entry(clCreateBufferWithProperties)]
fn create_with_properties(
    context: Ref<Context>,
    properties: In<cl_mem_properties>,
    flags: cl_mem_flags,
    size: usize,
    host: *mut c_void,
) -> Result<Arc<Buffer>> {
    new_buffer(&context, memory_properties(properties)?, flags, size, host)
}

pub(super) fn memory_properties(properties: In<cl_mem_properties>) -> Result<Vec<u64>> {
    let list = properties.property_list();
    ensure!(
        list.len() <= 1,
        InvalidProperty,
        "unknown property {:#x}",
        list[0]
    );
    Ok(list)
}

fn new_buffer(
    context: &Arc<Context>,
    properties: Vec<u64>,
    flags: cl_mem_flags,
    size: usize,
    host: *mut c_void,
) -> Result<Arc<Buffer>> {
    let flags = MemoryFlags::parse(flags)?;
    // SAFETY: the specification asks of the application what `Buffer::new` does.
    unsafe { Buffer::new(context, flags, size as u64, host as u64, properties) }
}

#[entry(clCreateSubBuffer)]
fn create_sub_buffer(
    buffer: Ref<Buffer>,
    flags: cl_mem_flags,
    kind: cl_buffer_create_type,
    region: In<c_void>,
) -> Result<Arc<Buffer>> {
    ensure!(
        kind == CL_BUFFER_CREATE_TYPE_REGION,
        InvalidValue,
        "unknown kind of sub-buffer {kind:#x}"
    );
    let region = region.cast::<cl_buffer_region>().read();
    let region = region.ok_or_else(|| error!(InvalidValue, "the region is null"))?;
    let flags = MemoryFlags::parse(flags)?;
    buffer.sub_buffer(flags, region.origin as u64, region.size as u64)
}

#[entry(clRetainMemObject)]
fn retain(buffer: Ref<Buffer>) -> Result<()> {
    boundary::retain(buffer)
}

#[entry(clReleaseMemObject)]
fn release(buffer: Ref<Buffer>) -> Result<()> {
    boundary::release(buffer)
}

#[entry(clSetMemObjectDestructorCallback)]
fn set_destructor(buffer: Ref<Buffer>, callback: ObjectCallback, data: UserData) -> Result<()> {
    add_destructor(&buffer.destructors, borrow_handle(&buffer), callback, data)
}

#[entry(clGetMemObjectInfo)]
fn get_info(buffer: Ref<Buffer>, name: cl_mem_info) -> Result<Answer> {
    Ok(match name {
        CL_MEM_TYPE => super::image::memory_type(&buffer).into(),
        CL_MEM_FLAGS => buffer.flags().bits().into(),
        CL_MEM_SIZE => (buffer.image().map_or(buffer.bytes(), Image::padded_bytes) as usize).into(),
        CL_MEM_HOST_PTR => (buffer.lent_memory()? as usize).into(),
        CL_MEM_MAP_COUNT => (buffer.map_count() as u32).into(),
        CL_MEM_REFERENCE_COUNT => reference_count(&buffer).into(),
        CL_MEM_CONTEXT => buffer.context().into(),
        CL_MEM_ASSOCIATED_MEMOBJECT => buffer.parent().into(),
        CL_MEM_OFFSET => (buffer.offset() as usize).into(),
        CL_MEM_USES_SVM_POINTER => buffer
            .context()
            .shared
            .holding(buffer.lent_memory()?)
            .is_some()
            .into(),
        CL_MEM_PROPERTIES => Answer::array(buffer.properties().iter().copied()),
        _ => return Err(unknown_query(name)),
    })
}

#[entry(clEnqueueMapBuffer)]
fn enqueue_map(
    queue: Ref<Queue>,
    buffer: Ref<Buffer>,
    is_blocking: bool,
    flags: cl_map_flags,
    offset: usize,
    size: usize,
    events: Events,
) -> Result<*mut c_void> {
    let flags = MapFlags::parse(flags)?;
    let mut mapped = 0;
    events.enqueue(is_blocking, |order| {
        let (address, event) =
            queue.enqueue_map(&buffer, flags, offset as u64, size as u64, order)?;
        mapped = address;
        Ok(event)
    })?;
    Ok(mapped as *mut c_void)
}

#[entry(clEnqueueUnmapMemObject)]
fn enqueue_unmap(
    queue: Ref<Queue>,
    buffer: Ref<Buffer>,
    mapped: *mut c_void,
    events: Events,
) -> Result<()> {
    events.enqueue(false, |order| {
        queue.enqueue_unmap(&buffer, mapped as u64, order)
    })
}

#[entry(clEnqueueMigrateMemObjects)]
fn enqueue_migration(
    queue: Ref<Queue>,
    buffers: List<Buffer>,
    flags: cl_mem_migration_flags,
    events: Events,
) -> Result<()> {
    let flags = MigrationFlags::from_bits(flags)
        .ok_or_else(|| error!(InvalidValue, "unknown migration flags in {flags:#x}"))?;
    events.enqueue(false, |order| {
        queue.enqueue_migration(&buffers, flags, order)
    })
}
