//! The device queries on shared virtual memory, variables and atomics on reals.

use crosscl_abi::features;
use crosscl_core::driver::DeviceInfo;
use opencl_sys::*;

use crate::boundary::Answer;

/// Variables are a buffer, so this is no limit: their initial values pass through the compiler.
const VARIABLE_BYTES: u64 = 64 << 20;

// From `cl_ext_float_atomics`.
const SINGLE_ATOMIC_CAPABILITIES: cl_device_info = 0x4231;
const DOUBLE_ATOMIC_CAPABILITIES: cl_device_info = 0x4232;
const HALF_ATOMIC_CAPABILITIES: cl_device_info = 0x4233;
/// Loads and stores, additions, and minima and maxima, in global and in local memory.
const EVERY_ATOMIC: cl_bitfield = 0b111 | 0b111 << 16;

pub fn device_query(info: &DeviceInfo, name: cl_device_info) -> Option<Answer> {
    let atomics = |precision: &str| {
        let feature = format!("__opencl_c_ext_{precision}_global_atomic_add");
        let is_present = features::language_features(&info.target).contains(&feature.as_str());
        Answer::from(if is_present { EVERY_ATOMIC } else { 0 })
    };
    Some(match name {
        CL_DEVICE_SVM_CAPABILITIES if info.shares_host_memory => Answer::from(
            CL_DEVICE_SVM_COARSE_GRAIN_BUFFER
                | CL_DEVICE_SVM_FINE_GRAIN_BUFFER
                | CL_DEVICE_SVM_FINE_GRAIN_SYSTEM
                | CL_DEVICE_SVM_ATOMICS,
        ),
        CL_DEVICE_SVM_CAPABILITIES if info.has_svm() => CL_DEVICE_SVM_COARSE_GRAIN_BUFFER.into(),
        CL_DEVICE_SVM_CAPABILITIES => 0u64.into(),
        CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT => true.into(),
        CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE | CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE => {
            (VARIABLE_BYTES.min(info.max_allocation_bytes / 2) as usize).into()
        }
        SINGLE_ATOMIC_CAPABILITIES => atomics("fp32"),
        DOUBLE_ATOMIC_CAPABILITIES => atomics("fp64"),
        HALF_ATOMIC_CAPABILITIES => atomics("fp16"),
        _ => return None,
    })
}
