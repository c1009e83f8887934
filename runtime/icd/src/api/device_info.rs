//! Device queries. They derive from the driver's description and from its target.

use std::sync::Arc;

use crosscl_abi::entry::MEMORY_ALIGNMENT;
use crosscl_abi::features::{self, DEFAULT_LANGUAGE, LANGUAGES, OPENCL_VERSION};
use crosscl_abi::printf;
use crosscl_abi::target::Target;
use crosscl_core::driver::{DeviceInfo, DeviceKind};
use crosscl_core::queue::QueueFlags;
use crosscl_core::{Device, Result, build};
use crosscl_icd_macros::entry;
use opencl_sys::*;

use super::device::partition_properties;
use super::platform::{self, EXTENSION_VERSION, PLATFORM};
use crate::boundary::{Answer, NameVersion, Ref, reference_count, unknown_query};

const WARP_SIZE: usize = 32;

#[entry(clGetDeviceInfo)]
fn get_info(device: Ref<Device>, name: cl_device_info) -> Result<Answer> {
    let info = device.info();
    identity(&device, name)
        .or_else(|| limit(info, name))
        .or_else(|| arithmetic(info, name))
        .or_else(|| language(&info.target, name))
        .or_else(|| super::il::device_query(&info.target, name))
        .or_else(|| super::image::device_query(name))
        .or_else(|| super::memory_info::device_query(info, name))
        .or_else(|| super::extension_info::device_query(info, name))
        .or_else(|| super::sub_group::device_query(info, name))
        .or_else(|| partitioning(&device, name))
        .or_else(|| absent_feature(name))
        .ok_or_else(|| unknown_query(name))
}

fn identity(device: &Arc<Device>, name: cl_device_info) -> Option<Answer> {
    let info = device.info();
    Some(match name {
        CL_DEVICE_TYPE => platform::device_type(device).into(),
        CL_DEVICE_NAME => info.name.as_str().into(),
        CL_DEVICE_VENDOR => info.vendor.as_str().into(),
        CL_DEVICE_VENDOR_ID => info.vendor_id.into(),
        CL_DEVICE_PLATFORM => (&*PLATFORM).into(),
        CL_DRIVER_VERSION => platform::RELEASE.into(),
        CL_DEVICE_VERSION => format!("{} {}", platform::version_text(), info.target.name).into(),
        CL_DEVICE_NUMERIC_VERSION => OPENCL_VERSION.into(),
        CL_DEVICE_PROFILE => platform::profile(build::can_build()).into(),
        CL_DEVICE_COMPILER_AVAILABLE | CL_DEVICE_LINKER_AVAILABLE => build::can_build().into(),
        // This is the form that the specification gives for a device that has passed none.
        CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED => "v0000-01-01-00".into(),
        CL_DEVICE_AVAILABLE
        | CL_DEVICE_ENDIAN_LITTLE
        | CL_DEVICE_PREFERRED_INTEROP_USER_SYNC
        | CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT => true.into(),
        CL_DEVICE_ERROR_CORRECTION_SUPPORT => false.into(),
        CL_DEVICE_HOST_UNIFIED_MEMORY => info.shares_host_memory.into(),
        CL_DEVICE_EXECUTION_CAPABILITIES => {
            (CL_EXEC_KERNEL | bit_if(info.shares_host_memory, CL_EXEC_NATIVE_KERNEL)).into()
        }
        CL_DEVICE_QUEUE_ON_HOST_PROPERTIES => QueueFlags::all().bits().into(),
        CL_DEVICE_PROFILING_TIMER_RESOLUTION => 1usize.into(),
        _ => return None,
    })
}

fn limit(info: &DeviceInfo, name: cl_device_info) -> Option<Answer> {
    let pointer_bits = u32::from(info.target.pointer_bits);
    Some(match name {
        CL_DEVICE_MAX_COMPUTE_UNITS => info.compute_units.into(),
        CL_DEVICE_MAX_CLOCK_FREQUENCY => info.clock_mhz.into(),
        CL_DEVICE_ADDRESS_BITS => pointer_bits.into(),
        CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS => 3u32.into(),
        CL_DEVICE_MAX_WORK_ITEM_SIZES => {
            Answer::array(info.max_local_size.map(|size| size as usize))
        }
        CL_DEVICE_MAX_WORK_GROUP_SIZE => (info.max_group_size as usize).into(),
        CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => match info.kind {
            DeviceKind::Cpu => (native_width(info, 32) as usize).into(),
            DeviceKind::Gpu => WARP_SIZE.into(),
        },
        CL_DEVICE_GLOBAL_MEM_SIZE => info.global_memory_bytes.into(),
        CL_DEVICE_MAX_MEM_ALLOC_SIZE => info.max_allocation_bytes.into(),
        CL_DEVICE_GLOBAL_MEM_CACHE_TYPE => CL_READ_WRITE_CACHE.into(),
        CL_DEVICE_GLOBAL_MEM_CACHE_SIZE => info.cache_bytes.into(),
        CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE => info.cache_line_bytes.into(),
        CL_DEVICE_LOCAL_MEM_SIZE => info.local_memory_bytes.into(),
        CL_DEVICE_LOCAL_MEM_TYPE => match info.kind {
            DeviceKind::Cpu => CL_GLOBAL.into(),
            DeviceKind::Gpu => CL_LOCAL.into(),
        },
        CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE => info.max_constant_bytes.into(),
        // Constant buffers are ordinary ones, so only the argument block limits their number.
        CL_DEVICE_MAX_CONSTANT_ARGS => (info.max_argument_bytes / 8).min(64).into(),
        CL_DEVICE_MAX_PARAMETER_SIZE => (info.max_argument_bytes as usize).into(),
        CL_DEVICE_MEM_BASE_ADDR_ALIGN => (MEMORY_ALIGNMENT as u32 * 8).into(),
        CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE => (MEMORY_ALIGNMENT as u32).into(),
        CL_DEVICE_PRINTF_BUFFER_SIZE => printf::BUFFER_BYTES.into(),
        // 0 stands for the natural alignment of the type.
        CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT
        | CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT
        | CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT => 0u32.into(),
        _ => return None,
    })
}

fn arithmetic(info: &DeviceInfo, name: cl_device_info) -> Option<Answer> {
    let capabilities = &info.target.opencl;
    let rounding = CL_FP_ROUND_TO_NEAREST | CL_FP_INF_NAN;
    Some(match name {
        CL_DEVICE_SINGLE_FP_CONFIG => {
            let optional = bit_if(capabilities.denormals, CL_FP_DENORM)
                | bit_if(capabilities.fma, CL_FP_FMA)
                | bit_if(capabilities.denormals, CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT);
            (rounding | optional).into()
        }
        CL_DEVICE_HALF_FP_CONFIG => (rounding | CL_FP_DENORM).into(),
        CL_DEVICE_DOUBLE_FP_CONFIG => {
            // OpenCL 1.x asks for the directed roundings too, which only conversions can select.
            let directed = CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF;
            let all = rounding | directed | CL_FP_DENORM | CL_FP_FMA;
            bit_if(capabilities.fp64, all).into()
        }
        // Kernels are vectorised across work-items, so scalar code loses nothing.
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR
        | CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT
        | CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT
        | CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG
        | CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF
        | CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT => 1u32.into(),
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE => u32::from(capabilities.fp64).into(),
        CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR => native_width(info, 8).into(),
        CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT => native_width(info, 16).into(),
        CL_DEVICE_NATIVE_VECTOR_WIDTH_INT
        | CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF
        | CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT => native_width(info, 32).into(),
        CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG => native_width(info, 64).into(),
        CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE => {
            (u32::from(capabilities.fp64) * native_width(info, 64)).into()
        }
        _ => return None,
    })
}

fn language(target: &Target, name: cl_device_info) -> Option<Answer> {
    let extensions = || [&platform::EXTENSIONS[..], &features::extensions(target)].concat();
    let with_version = |names: Vec<&'static str>, version| {
        Answer::array(names.into_iter().map(|name| NameVersion(name, version)))
    };
    Some(match name {
        CL_DEVICE_OPENCL_C_VERSION => {
            format!("OpenCL C {DEFAULT_LANGUAGE} {}", platform::NAME).into()
        }
        CL_DEVICE_OPENCL_C_ALL_VERSIONS => {
            Answer::array(LANGUAGES.map(|version| NameVersion("OpenCL C", version)))
        }
        CL_DEVICE_OPENCL_C_FEATURES => with_version(
            features::language_features(target),
            features::Version::new(3, 0),
        ),
        CL_DEVICE_EXTENSIONS => extensions().join(" ").into(),
        CL_DEVICE_EXTENSIONS_WITH_VERSION => {
            Answer::array(extensions().into_iter().map(|name| match name {
                // Its second version added the queries on acceleration.
                "cl_khr_integer_dot_product" => NameVersion(name, features::Version::new(2, 0)),
                _ => NameVersion(name, EXTENSION_VERSION),
            }))
        }
        CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES => atomic_capabilities(target).into(),
        CL_DEVICE_ATOMIC_FENCE_CAPABILITIES => {
            (atomic_capabilities(target) | CL_DEVICE_ATOMIC_ORDER_ACQ_REL).into()
        }
        _ => return None,
    })
}

fn atomic_capabilities(target: &Target) -> cl_device_atomic_capabilities {
    let bit = |feature| match feature {
        "__opencl_c_atomic_order_acq_rel" => CL_DEVICE_ATOMIC_ORDER_ACQ_REL,
        "__opencl_c_atomic_order_seq_cst" => CL_DEVICE_ATOMIC_ORDER_SEQ_CST,
        "__opencl_c_atomic_scope_device" => CL_DEVICE_ATOMIC_SCOPE_DEVICE,
        "__opencl_c_atomic_scope_all_devices" => CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES,
        _ => 0,
    };
    let required = CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP;
    let features = features::language_features(target).into_iter();
    features.fold(required, |bits, feature| bits | bit(feature))
}

fn partitioning(device: &Arc<Device>, name: cl_device_info) -> Option<Answer> {
    let origin = device.origin();
    Some(match name {
        CL_DEVICE_REFERENCE_COUNT => reference_count(device).into(),
        CL_DEVICE_PARENT_DEVICE => origin.map(|(parent, _)| parent).into(),
        CL_DEVICE_PARTITION_MAX_SUB_DEVICES => device.max_sub_devices().into(),
        CL_DEVICE_PARTITION_PROPERTIES if device.max_sub_devices() == 0 => 0isize.into(),
        CL_DEVICE_PARTITION_PROPERTIES => {
            Answer::array([CL_DEVICE_PARTITION_EQUALLY, CL_DEVICE_PARTITION_BY_COUNTS])
        }
        CL_DEVICE_PARTITION_AFFINITY_DOMAIN => 0u64.into(),
        CL_DEVICE_PARTITION_TYPE => match origin {
            Some((_, partition)) => Answer::array(partition_properties(partition)),
            None => 0isize.into(),
        },
        _ => return None,
    })
}

/// What the specification prescribes for the optional features that no device has.
fn absent_feature(name: cl_device_info) -> Option<Answer> {
    Some(match name {
        CL_DEVICE_PIPE_SUPPORT => false.into(),
        CL_DEVICE_MAX_PIPE_ARGS
        | CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS
        | CL_DEVICE_PIPE_MAX_PACKET_SIZE
        | CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE
        | CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE
        | CL_DEVICE_MAX_ON_DEVICE_QUEUES
        | CL_DEVICE_MAX_ON_DEVICE_EVENTS => 0u32.into(),
        CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES | CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES => 0u64.into(),
        CL_DEVICE_BUILT_IN_KERNELS => "".into(),
        CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION => Answer::array::<NameVersion<'_>>([]),
        _ => return None,
    })
}

/// The elements in a SIMD register, up to the widest vector of OpenCL C.
fn native_width(info: &DeviceInfo, element_bits: u32) -> u32 {
    (u32::from(info.target.vector_bits) / element_bits).clamp(1, 16)
}

fn bit_if(condition: bool, bit: cl_bitfield) -> cl_bitfield {
    if condition { bit } else { 0 }
}
