//! The calls of optional features that no device has. Each answers as the specification prescribes.

use std::ffi::c_void;

use crosscl_core::memory::MemoryFlags;
use crosscl_core::{Context, Result, ensure};
use crosscl_icd_macros::entry;
use opencl_sys::*;

use crate::boundary::{Out, Ref};

/// An entry point that fails with an error of `$kind`, because there is no `$feature`.
///
/// The parameters' types are inferred from the dispatch slot, so only their number is stated: one
/// letter each. `-> object` marks a call that returns a pointer and has a last, uncounted parameter
/// for the error code.
macro_rules! refuse {
    ($kind:ident, $feature:literal, $($parameter:ident)+) => {{
        extern "C" fn entry<$($parameter),+>($(_: $parameter),+) -> i32 {
            $crate::boundary::status($feature, || {
                Err(crosscl_core::error!($kind, "no device has this feature"))
            })
        }
        Some(entry)
    }};
    ($kind:ident, $feature:literal, $($parameter:ident)+ -> object) => {{
        unsafe extern "C" fn entry<$($parameter),+>(
            $(_: $parameter,)+
            code: *mut i32,
        ) -> $crate::boundary::Raw {
            let fail = || Err(crosscl_core::error!($kind, "no device has this feature"));
            // SAFETY: the application vouches for the pointer.
            unsafe { $crate::boundary::create::<$crate::boundary::Raw>($feature, code, fail) }
        }
        Some(entry)
    }};
}

pub(crate) use refuse;

#[entry(clGetSupportedImageFormats)]
fn get_image_formats(
    _: Ref<Context>,
    flags: cl_mem_flags,
    image_type: cl_mem_object_type,
    capacity: u32,
    formats: Out<cl_image_format>,
    count: Out<u32>,
) -> Result<()> {
    MemoryFlags::parse(flags & !CL_MEM_KERNEL_READ_AND_WRITE)?;
    ensure!(
        (CL_MEM_OBJECT_IMAGE2D..=CL_MEM_OBJECT_IMAGE1D_BUFFER).contains(&image_type),
        InvalidValue,
        "{image_type:#x} is not an image type"
    );
    ensure!(
        capacity > 0 || formats.is_null(),
        InvalidValue,
        "the array has room for nothing"
    );
    count.write(0);
    Ok(())
}

pub extern "C" fn allocate_shared(_: cl_context, _: u64, _: usize, _: u32) -> *mut c_void {
    tracing::debug!("clSVMAlloc: no device has shared virtual memory");
    std::ptr::null_mut()
}

pub extern "C" fn free_shared(_: cl_context, _: *mut c_void) {}
