//! Kernels and their arguments.

use std::ffi::{c_char, c_void};
use std::sync::Arc;

use crosscl_abi::image::ImageAccess;
use crosscl_abi::kernel::{Argument, ArgumentKind};
use crosscl_core::{Buffer, Device, Kernel, Program, Result, Sampler, ensure, error};
use crosscl_icd_macros::entry;
use opencl_sys::*;

use crate::boundary::{self, Answer, In, Out, Raw, Ref, reference_count, unknown_query};

#[entry(clCreateKernel)]
fn create(program: Ref<Program>, name: In<c_char>) -> Result<Arc<Kernel>> {
    let name = name.text();
    let name = name.ok_or_else(|| error!(InvalidValue, "the kernel's name is null"))?;
    Kernel::new(&program, &name)
}

#[entry(clCreateKernelsInProgram)]
fn create_all(
    program: Ref<Program>,
    capacity: u32,
    kernels: Out<Raw>,
    count: Out<u32>,
) -> Result<()> {
    let all = Kernel::all_in(&program)?;
    count.write(all.len() as u32);
    kernels.give_all(capacity, all)
}

#[entry(clCloneKernel)]
fn duplicate(kernel: Ref<Kernel>) -> Result<Arc<Kernel>> {
    Ok(kernel.duplicate())
}

#[entry(clRetainKernel)]
fn retain(kernel: Ref<Kernel>) -> Result<()> {
    boundary::retain(kernel)
}

#[entry(clReleaseKernel)]
fn release(kernel: Ref<Kernel>) -> Result<()> {
    boundary::release(kernel)
}

#[entry(clSetKernelArg)]
fn set_argument(kernel: Ref<Kernel>, index: u32, size: usize, value: In<c_void>) -> Result<()> {
    let Argument { kind, name, .. } = kernel.argument(index)?;
    let handle = || -> Result<Raw> {
        ensure!(
            size == size_of::<Raw>(),
            InvalidArgumentSize,
            "`{name}` takes a handle, not {size} bytes"
        );
        Ok(value.cast::<Raw>().read().unwrap_or(std::ptr::null_mut()))
    };
    match kind {
        ArgumentKind::Value => {
            let bytes = value.cast().slice(size);
            let bytes = bytes.ok_or_else(|| error!(InvalidArgumentValue, "`{name}` needs a value"));
            kernel.set_value(index, bytes?)
        }
        ArgumentKind::Global | ArgumentKind::Constant => {
            // SAFETY: the application vouches for the handle.
            let buffer: Option<Ref<Buffer>> = unsafe { boundary::Argument::from_c(handle()?) }?;
            kernel.set_buffer(index, buffer.as_deref())
        }
        ArgumentKind::Image(..) if value.is_null() => {
            Err(error!(InvalidArgumentValue, "`{name}` needs a value"))
        }
        // SAFETY: the application vouches for the handle.
        ArgumentKind::Image(..) => kernel.set_image(index, &*unsafe { Ref::new(handle()?) }?),
        ArgumentKind::Sampler => {
            // SAFETY: the application vouches for the handle.
            let sampler: Ref<Sampler> = unsafe { Ref::new(handle()?) }?;
            kernel.set_sampler(index, &sampler)
        }
        ArgumentKind::Local => {
            ensure!(
                value.is_null(),
                InvalidArgumentValue,
                "__local argument `{name}` takes a size but no value"
            );
            kernel.set_local(index, size as u64)
        }
    }
}

#[entry(clGetKernelInfo)]
fn get_info(kernel: Ref<Kernel>, name: cl_kernel_info) -> Result<Answer> {
    let signature = kernel.signature();
    Ok(match name {
        CL_KERNEL_FUNCTION_NAME => signature.name.as_str().into(),
        CL_KERNEL_NUM_ARGS => (signature.declared().len() as u32).into(),
        CL_KERNEL_REFERENCE_COUNT => reference_count(&kernel).into(),
        CL_KERNEL_CONTEXT => kernel.program().context().into(),
        CL_KERNEL_PROGRAM => kernel.program().into(),
        CL_KERNEL_ATTRIBUTES => signature.attributes.as_str().into(),
        _ => return Err(unknown_query(name)),
    })
}

#[entry(clGetKernelWorkGroupInfo)]
fn get_group_info(
    kernel: Ref<Kernel>,
    device: Option<Ref<Device>>,
    name: cl_kernel_work_group_info,
) -> Result<Answer> {
    let loaded = kernel.loaded_for(device.as_deref())?;
    let limits = loaded.limits;
    Ok(match name {
        CL_KERNEL_WORK_GROUP_SIZE => (limits.max_group_size as usize).into(),
        CL_KERNEL_COMPILE_WORK_GROUP_SIZE => {
            let required = loaded.description.signature.required_group_size;
            Answer::array(required.unwrap_or_default().map(|size| size as usize))
        }
        CL_KERNEL_LOCAL_MEM_SIZE => kernel.local_bytes(loaded).into(),
        CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => {
            (limits.preferred_group_size_multiple as usize).into()
        }
        CL_KERNEL_PRIVATE_MEM_SIZE => limits.private_bytes.into(),
        _ => return Err(unknown_query(name)),
    })
}

#[entry(clGetKernelArgInfo)]
fn get_argument_info(kernel: Ref<Kernel>, index: u32, name: cl_kernel_arg_info) -> Result<Answer> {
    let argument = kernel.argument_info(index)?;
    Ok(match name {
        CL_KERNEL_ARG_ADDRESS_QUALIFIER => Answer::from(match argument.kind {
            ArgumentKind::Value | ArgumentKind::Sampler => CL_KERNEL_ARG_ADDRESS_PRIVATE,
            ArgumentKind::Global | ArgumentKind::Image(..) => CL_KERNEL_ARG_ADDRESS_GLOBAL,
            ArgumentKind::Constant => CL_KERNEL_ARG_ADDRESS_CONSTANT,
            ArgumentKind::Local => CL_KERNEL_ARG_ADDRESS_LOCAL,
        }),
        CL_KERNEL_ARG_ACCESS_QUALIFIER => Answer::from(match argument.kind {
            ArgumentKind::Image(_, ImageAccess::ReadOnly) => CL_KERNEL_ARG_ACCESS_READ_ONLY,
            ArgumentKind::Image(_, ImageAccess::WriteOnly) => CL_KERNEL_ARG_ACCESS_WRITE_ONLY,
            ArgumentKind::Image(_, ImageAccess::ReadWrite) => CL_KERNEL_ARG_ACCESS_READ_WRITE,
            _ => CL_KERNEL_ARG_ACCESS_NONE,
        }),
        CL_KERNEL_ARG_TYPE_NAME => argument.type_name.as_str().into(),
        CL_KERNEL_ARG_TYPE_QUALIFIER => {
            let qualifiers = [
                (argument.is_const, CL_KERNEL_ARG_TYPE_CONST),
                (argument.is_restrict, CL_KERNEL_ARG_TYPE_RESTRICT),
                (argument.is_volatile, CL_KERNEL_ARG_TYPE_VOLATILE),
            ];
            let present = qualifiers.iter().filter(|(is_present, _)| *is_present);
            // The bindings make the type narrower than the bit field that it is.
            present.map(|&(_, bit)| u64::from(bit)).sum::<u64>().into()
        }
        CL_KERNEL_ARG_NAME => argument.name.as_str().into(),
        _ => return Err(unknown_query(name)),
    })
}
