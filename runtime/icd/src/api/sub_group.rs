//! Queries about sub-groups.

use std::ffi::c_void;

use crosscl_abi::features;
use crosscl_core::driver::DeviceInfo;
use crosscl_core::{Device, Kernel, Result, ensure};
use crosscl_icd_macros::entry;
use opencl_sys::*;

use crate::boundary::{Answer, In, Out, Ref, unknown_query};

const WORD: usize = size_of::<usize>();

pub fn device_query(info: &DeviceInfo, name: cl_device_info) -> Option<Answer> {
    Some(match name {
        CL_DEVICE_MAX_NUM_SUB_GROUPS => {
            let smallest = *features::sub_group_sizes(&info.target).start();
            (info.max_group_size as u32 / smallest).into()
        }
        CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS
        | CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT => true.into(),
        _ => return None,
    })
}

/// The length of one answer depends on the room for it, so this writes its answers itself.
#[entry(clGetKernelSubGroupInfo)]
fn get_info(
    kernel: Ref<Kernel>,
    device: Option<Ref<Device>>,
    name: cl_kernel_sub_group_info,
    input_bytes: usize,
    input: In<c_void>,
    room: usize,
    answer: Out<c_void>,
    answer_bytes: Out<usize>,
) -> Result<()> {
    let answer: Out<usize> = answer.cast();
    let loaded = kernel.loaded_for(device.as_deref())?;
    let device = device.as_deref().unwrap_or(&kernel.program().devices()[0]);
    // A kernel that states no size cannot tell it.
    let usual = *features::sub_group_sizes(&device.info().target).end();
    let size = loaded.description.schedule.sub_group_size.unwrap_or(usual) as usize;
    let most_items = loaded.limits.max_group_size as usize;
    let input = |most_words: usize| {
        ensure!(
            input_bytes.is_multiple_of(WORD) && (1..=most_words).contains(&(input_bytes / WORD)),
            InvalidValue,
            "an input of {input_bytes} bytes does not suit query {name:#x}"
        );
        (input.cast::<usize>()).required(input_bytes / WORD, "the input")
    };
    let group_size = || -> Result<usize> {
        let sizes = input(3)?.iter().copied();
        Ok(sizes.fold(1, usize::saturating_mul))
    };
    let words = match name {
        CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE => group_size().map(|_| vec![size])?,
        CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE => vec![group_size()?.div_ceil(size)],
        CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT => {
            let items = input(1)?[0].saturating_mul(size);
            let fits = (1..=most_items).contains(&items);
            let local_size = if fits { [items, 1, 1] } else { [0; 3] };
            let dimensions = if answer.is_null() { 3 } else { room / WORD };
            local_size[..dimensions.clamp(1, 3)].to_vec()
        }
        CL_KERNEL_MAX_NUM_SUB_GROUPS => vec![(most_items / size).max(1)],
        CL_KERNEL_COMPILE_NUM_SUB_GROUPS => vec![0],
        _ => return Err(unknown_query(name)),
    };
    let bytes = words.len() * WORD;
    ensure!(
        answer.is_null() || room >= bytes,
        InvalidValue,
        "the answer takes {bytes} bytes, and there is room for {room}"
    );
    answer.write_all(words);
    answer_bytes.write(bytes);
    Ok(())
}
