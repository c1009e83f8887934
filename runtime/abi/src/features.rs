//! The OpenCL C that a target speaks. Device queries and the compiler's macros both come from here,
//! so they cannot disagree.

use std::fmt;
use std::ops::RangeInclusive;

use crate::gpu::WARP;
use crate::target::{Architecture, Target};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version {
    pub major: u8,
    pub minor: u8,
}

impl Version {
    pub const fn new(major: u8, minor: u8) -> Version {
        Version { major, minor }
    }
}

impl fmt::Display for Version {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}.{}", self.major, self.minor)
    }
}

/// The version of OpenCL that devices report, and that `__OPENCL_VERSION__` holds.
pub const OPENCL_VERSION: Version = Version::new(3, 1);

/// The language of programs built without `-cl-std`, which is also `CL_DEVICE_OPENCL_C_VERSION`.
pub const DEFAULT_LANGUAGE: Version = Version::new(1, 2);

/// `CL_DEVICE_OPENCL_C_ALL_VERSIONS`.
pub const LANGUAGES: [Version; 5] = [
    Version::new(1, 0),
    Version::new(1, 1),
    Version::new(1, 2),
    Version::new(3, 0),
    Version::new(3, 1),
];

/// The extensions that change OpenCL C, each at version 1.0.0 and each with a macro of its name.
pub fn extensions(target: &Target) -> Vec<&'static str> {
    let opencl = &target.opencl;
    present(&[
        ("cl_ext_float_atomics", true),
        ("cl_khr_byte_addressable_store", true),
        ("cl_khr_extended_bit_ops", true),
        ("cl_khr_integer_dot_product", true),
        ("cl_khr_global_int32_base_atomics", true),
        ("cl_khr_global_int32_extended_atomics", true),
        ("cl_khr_local_int32_base_atomics", true),
        ("cl_khr_local_int32_extended_atomics", true),
        ("cl_khr_int64_base_atomics", opencl.int64_atomics),
        ("cl_khr_int64_extended_atomics", opencl.int64_atomics),
        ("cl_khr_fp16", true),
        ("cl_khr_fp64", opencl.fp64),
        ("cl_khr_3d_image_writes", true),
        ("cl_khr_depth_images", true),
        ("cl_khr_image2d_from_buffer", true),
        ("cl_khr_subgroups", true),
        ("cl_khr_subgroup_ballot", true),
        ("cl_khr_subgroup_clustered_reduce", true),
        ("cl_khr_subgroup_extended_types", true),
        ("cl_khr_subgroup_non_uniform_arithmetic", true),
        ("cl_khr_subgroup_non_uniform_vote", true),
        ("cl_khr_subgroup_rotate", true),
        ("cl_khr_subgroup_shuffle", true),
        ("cl_khr_subgroup_shuffle_relative", true),
    ])
}

/// These come with `cl_khr_integer_dot_product`, in every version of OpenCL C.
pub const DOT_PRODUCT_FEATURES: [&str; 2] = [
    "__opencl_c_integer_dot_product_input_4x8bit",
    "__opencl_c_integer_dot_product_input_4x8bit_packed",
];

/// `CL_DEVICE_OPENCL_C_FEATURES`, each at version 3.0.0.
pub fn language_features(target: &Target) -> Vec<&'static str> {
    let double_atomics = target.opencl.fp64 && target.opencl.int64_atomics;
    present(&[
        (DOT_PRODUCT_FEATURES[0], true),
        (DOT_PRODUCT_FEATURES[1], true),
        ("__opencl_c_ext_fp32_global_atomic_add", true),
        ("__opencl_c_ext_fp32_global_atomic_min_max", true),
        ("__opencl_c_ext_fp32_local_atomic_add", true),
        ("__opencl_c_ext_fp32_local_atomic_min_max", true),
        ("__opencl_c_ext_fp64_global_atomic_add", double_atomics),
        ("__opencl_c_ext_fp64_global_atomic_min_max", double_atomics),
        ("__opencl_c_ext_fp64_local_atomic_add", double_atomics),
        ("__opencl_c_ext_fp64_local_atomic_min_max", double_atomics),
        ("__opencl_c_generic_address_space", true),
        ("__opencl_c_program_scope_global_variables", true),
        ("__opencl_c_atomic_scope_all_devices", true),
        ("__opencl_c_atomic_order_acq_rel", true),
        ("__opencl_c_atomic_order_seq_cst", true),
        ("__opencl_c_atomic_scope_device", true),
        ("__opencl_c_fp64", target.opencl.fp64),
        ("__opencl_c_int64", true),
        ("__opencl_c_images", true),
        ("__opencl_c_3d_image_writes", true),
        ("__opencl_c_read_write_images", true),
        ("__opencl_c_subgroups", true),
        ("__opencl_c_work_group_collective_functions", true),
    ])
}

/// The smallest and the largest size of a kernel's sub-groups. On a CPU they are the lanes of a vector
/// of floats, or single work-items in a kernel that cannot be vectorised.
pub fn sub_group_sizes(target: &Target) -> RangeInclusive<u32> {
    match target.architecture {
        Architecture::Nvptx64 => WARP as u32..=WARP as u32,
        _ => 1..=(u32::from(target.vector_bits) / 32).max(1),
    }
}

fn present(table: &[(&'static str, bool)]) -> Vec<&'static str> {
    (table.iter())
        .filter_map(|&(name, is_present)| is_present.then_some(name))
        .collect()
}
