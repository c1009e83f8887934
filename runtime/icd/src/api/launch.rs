//! The commands that run kernels.

use std::ffi::c_void;

use crosscl_core::queue::RequestedRange;
use crosscl_core::{Buffer, Kernel, Queue, Result, ensure, error};
use crosscl_icd_macros::entry;

use crate::boundary::{Events, In, List, Out, Ref};

#[entry(clEnqueueNDRangeKernel)]
fn enqueue_kernel(
    queue: Ref<Queue>,
    kernel: Ref<Kernel>,
    work_dim: u32,
    global_offset: In<usize>,
    global_size: In<usize>,
    local_size: In<usize>,
    events: Events,
) -> Result<()> {
    let range = requested_range(work_dim, global_offset, global_size, local_size)?;
    events.enqueue(false, |order| queue.enqueue_kernel(&kernel, &range, order))
}

#[entry(clGetKernelSuggestedLocalWorkSize)]
fn suggest_local_size(
    queue: Ref<Queue>,
    kernel: Ref<Kernel>,
    work_dim: u32,
    global_offset: In<usize>,
    global_size: In<usize>,
    local_size: Out<usize>,
) -> Result<()> {
    let range = RequestedRange {
        local_size: None,
        ..requested_range(work_dim, global_offset, global_size, global_size)?
    };
    ensure!(
        !range.global_size.contains(&0),
        InvalidGlobalSize,
        "the range is empty"
    );
    ensure!(
        !local_size.is_null(),
        InvalidValue,
        "there is no place for the answer"
    );
    let sizes = queue.local_size_for(&kernel, &range)?;
    local_size.write_all(sizes[..work_dim as usize].iter().map(|&size| size as usize));
    Ok(())
}

fn requested_range(
    work_dim: u32,
    global_offset: In<usize>,
    global_size: In<usize>,
    local_size: In<usize>,
) -> Result<RequestedRange> {
    ensure!(
        (1..=3).contains(&work_dim),
        InvalidWorkDimension,
        "{work_dim} dimensions"
    );
    let padded = |values: In<usize>, unused: u64| {
        let values = values.slice(work_dim as usize)?;
        let at = |axis: usize| values.get(axis).map_or(unused, |&value| value as u64);
        Some([at(0), at(1), at(2)])
    };
    Ok(RequestedRange {
        work_dim,
        global_offset: padded(global_offset, 0).unwrap_or([0; 3]),
        // Since OpenCL 2.1, no size at all is an empty range.
        global_size: padded(global_size, 1).unwrap_or([0; 3]),
        local_size: padded(local_size, 1),
    })
}

#[entry(clEnqueueTask)]
fn enqueue_task(queue: Ref<Queue>, kernel: Ref<Kernel>, events: Events) -> Result<()> {
    events.enqueue(false, |order| queue.enqueue_task(&kernel, order))
}

#[entry(clEnqueueNativeKernel)]
fn enqueue_native_kernel(
    queue: Ref<Queue>,
    function: Option<unsafe extern "C" fn(*mut c_void)>,
    block: *mut c_void,
    block_size: usize,
    buffers: List<Buffer>,
    places: Out<*const c_void>,
    events: Events,
) -> Result<()> {
    let function = function.ok_or_else(|| error!(InvalidValue, "the function is null"))?;
    ensure!(
        block.is_null() == (block_size == 0) && places.is_null() == buffers.is_empty(),
        InvalidValue,
        "the sizes do not go with the arguments and their locations"
    );
    let mut offsets = Vec::new();
    for place in places.pointers(buffers.len(), "").unwrap_or_default() {
        let offset = place.address().wrapping_sub(block as usize);
        ensure!(
            offset.saturating_add(size_of::<usize>()) <= block_size,
            InvalidValue,
            "a buffer's location is outside the arguments"
        );
        offsets.push(offset);
    }

    // Wide elements give the copy the alignment of any C struct.
    let (mut copy, length) = (Vec::new(), block_size.div_ceil(size_of::<u128>()));
    copy.try_reserve_exact(length)?;
    copy.resize(length, 0u128);
    let bind = |addresses: &[u64]| {
        let bytes = copy.as_mut_ptr().cast::<u8>();
        // SAFETY: the application vouches for its block, and the offsets were checked against it.
        unsafe {
            bytes.copy_from_nonoverlapping(block.cast(), block_size);
            for (&offset, &address) in offsets.iter().zip(addresses) {
                (bytes.add(offset).cast::<usize>()).write_unaligned(address as usize);
            }
        }
        move || {
            let arguments = match block_size {
                0 => std::ptr::null_mut(),
                _ => copy.as_mut_ptr().cast(),
            };
            // SAFETY: the application vouches for its function.
            unsafe { function(arguments) }
        }
    };
    events.enqueue(false, |order| queue.enqueue_native(&buffers, bind, order))
}
