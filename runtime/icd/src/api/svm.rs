//! Shared virtual memory.

use std::ffi::c_void;

use crosscl_core::memory::MapFlags;
use crosscl_core::queue::{CommandKind, MigrationFlags};
use crosscl_core::{Context, Kernel, Queue, Result, ensure, error};
use crosscl_icd_macros::entry;
use opencl_sys::*;

use crate::boundary::{self, Events, In, Out, Raw, Ref, UserData, borrow_handle};

type FreeCallback = Option<unsafe extern "C" fn(Raw, u32, *mut *mut c_void, *mut c_void)>;

/// Unlike other calls, this has no place for an error code.
pub unsafe extern "C" fn allocate(
    context: cl_context,
    flags: cl_svm_mem_flags,
    size: usize,
    alignment: u32,
) -> *mut c_void {
    let body = || {
        // SAFETY: the application vouches for the handle.
        let context = unsafe { Ref::<Context>::new(context) }?;
        Ok(context.allocate_shared(flags, size as u64, alignment.into())? as *mut c_void)
    };
    // SAFETY: the place for the code may be null.
    unsafe { boundary::create("clSVMAlloc", std::ptr::null_mut(), body) }
}

pub unsafe extern "C" fn free(context: cl_context, pointer: *mut c_void) {
    boundary::status("clSVMFree", || {
        // SAFETY: the application vouches for the handle.
        let context = unsafe { Ref::<Context>::new(context) }?;
        context.shared.free(pointer as u64);
        Ok(())
    });
}

#[entry(clEnqueueSVMFree)]
fn enqueue_free(
    queue: Ref<Queue>,
    count: u32,
    pointers: *mut *mut c_void,
    callback: FreeCallback,
    data: UserData,
    events: Events,
) -> Result<()> {
    queue.check_has_svm()?;
    ensure!(
        (count == 0) == pointers.is_null(),
        InvalidValue,
        "the count of {count} does not go with the list of pointers"
    );
    // SAFETY: the application vouches for the list, which is only read.
    let pointers: In<*mut c_void> = unsafe { boundary::Argument::from_c(pointers.cast_const()) }?;
    let pointers = pointers.slice(count as usize).unwrap_or_default();
    let addresses: Vec<u64> = pointers.iter().map(|&pointer| pointer as u64).collect();
    let free = callback.map(|callback| -> Box<dyn FnOnce() + Send> {
        let (queue, addresses) = (std::sync::Arc::clone(&queue), addresses.clone());
        Box::new(move || {
            let mut pointers = Vec::from_iter(addresses.iter().map(|&it| it as *mut c_void));
            let (queue, pointers) = (borrow_handle(&queue), pointers.as_mut_ptr());
            // SAFETY: the application vouches for its function.
            unsafe { callback(queue, count, pointers, data.pointer()) }
        })
    });
    events.enqueue(false, |order| {
        queue.enqueue_shared_free(addresses, free, order)
    })
}

#[entry(clEnqueueSVMMemcpy)]
fn copy(
    queue: Ref<Queue>,
    is_blocking: bool,
    to: *mut c_void,
    from: *const c_void,
    size: usize,
    events: Events,
) -> Result<()> {
    // SAFETY: the specification has the application keep its memory until the command is complete.
    events.enqueue(is_blocking, |order| unsafe {
        queue.enqueue_shared_copy(from as u64, to as u64, size as u64, order)
    })
}

#[entry(clEnqueueSVMMemFill)]
fn fill(
    queue: Ref<Queue>,
    pointer: *mut c_void,
    pattern: In<c_void>,
    pattern_size: usize,
    size: usize,
    events: Events,
) -> Result<()> {
    queue.check_has_svm()?;
    let pattern = pattern.cast().required(pattern_size, "the pattern")?;
    // SAFETY: the specification has the application keep its memory until the command is complete.
    events.enqueue(false, |order| unsafe {
        queue.enqueue_shared_fill(pointer as u64, pattern, size as u64, order)
    })
}

#[entry(clEnqueueSVMMap)]
fn map(
    queue: Ref<Queue>,
    is_blocking: bool,
    flags: cl_map_flags,
    pointer: *mut c_void,
    size: usize,
    events: Events,
) -> Result<()> {
    queue.check_has_svm()?;
    MapFlags::parse(flags)?;
    ensure!(size > 0, InvalidValue, "an empty region cannot be mapped");
    let range = (pointer as u64, size as u64);
    events.enqueue(is_blocking, |order| {
        queue.enqueue_shared_access(CommandKind::SharedMap, [range], order)
    })
}

#[entry(clEnqueueSVMUnmap)]
fn unmap(queue: Ref<Queue>, pointer: *mut c_void, events: Events) -> Result<()> {
    events.enqueue(false, |order| {
        queue.enqueue_shared_access(CommandKind::SharedUnmap, [(pointer as u64, 0)], order)
    })
}

#[entry(clEnqueueSVMMigrateMem)]
fn migrate(
    queue: Ref<Queue>,
    count: u32,
    pointers: Out<*const c_void>,
    sizes: In<usize>,
    flags: cl_mem_migration_flags,
    events: Events,
) -> Result<()> {
    queue.check_has_svm()?;
    ensure!(count > 0, InvalidValue, "no pointers to migrate");
    MigrationFlags::from_bits(flags)
        .ok_or_else(|| error!(InvalidValue, "unknown migration flags in {flags:#x}"))?;
    let pointers = pointers.pointers(count as usize, "the list of pointers")?;
    let sizes = sizes.slice(count as usize).unwrap_or_default();
    let size = |index| sizes.get(index).map_or(0, |&size: &usize| size as u64);
    let ranges = pointers.iter().enumerate();
    let ranges = ranges.map(|(index, pointer)| (pointer.address() as u64, size(index)));
    events.enqueue(false, |order| {
        queue.enqueue_shared_access(CommandKind::SharedMigrate, ranges, order)
    })
}

#[entry(clSetKernelArgSVMPointer)]
fn set_argument(kernel: Ref<Kernel>, index: u32, pointer: *const c_void) -> Result<()> {
    kernel.set_address(index, pointer as u64)
}

/// A device can reach all of the context's allocations, so it need not be told which will be used.
#[entry(clSetKernelExecInfo)]
fn set_execution_info(
    kernel: Ref<Kernel>,
    name: cl_kernel_exec_info,
    size: usize,
    value: In<c_void>,
) -> Result<()> {
    let is_well_formed = match name {
        CL_KERNEL_EXEC_INFO_SVM_PTRS => size.is_multiple_of(size_of::<usize>()),
        CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM => size == size_of::<cl_bool>(),
        _ => return Err(error!(InvalidValue, "unknown information {name:#x}")),
    };
    ensure!(
        is_well_formed && (size == 0 || !value.is_null()),
        InvalidValue,
        "the value does not have the {size} bytes that are stated, or needs others"
    );
    let context = kernel.program().context();
    match name {
        CL_KERNEL_EXEC_INFO_SVM_PTRS => context.check_has_svm(false),
        _ if value.cast::<cl_bool>().read() == Some(CL_FALSE) => Ok(()),
        _ => context.check_has_svm(true),
    }
}
