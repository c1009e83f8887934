//! The SPIR-V that a target takes. It follows from the target's OpenCL C, since both use one
//! builtin library, and it serves the device queries and the translator alike.

use spirv::Capability::{self, *};

use crate::features::{self, Version};
use crate::target::Target;

pub const SPIRV_VERSIONS: [Version; 5] = [
    Version::new(1, 0),
    Version::new(1, 1),
    Version::new(1, 2),
    Version::new(1, 3),
    Version::new(1, 4),
];

pub const EXTENDED_INSTRUCTION_SETS: [&str; 1] = ["OpenCL.std"];

/// An extension or feature of OpenCL C, with the SPIR-V extension and capabilities that it brings.
type Offer = (&'static str, Option<&'static str>, &'static [Capability]);

const ALWAYS: &str = "";

#[rustfmt::skip]
const OFFERS: &[Offer] = &[
    (ALWAYS, None, &[Addresses, Float16Buffer, Int8, Int16, Int64, Kernel, Linkage, Vector16]),
    (ALWAYS, Some("SPV_KHR_linkonce_odr"), &[]),
    (ALWAYS, Some("SPV_KHR_no_integer_wrap_decoration"), &[]),
    ("cl_khr_expect_assume", Some("SPV_KHR_expect_assume"), &[ExpectAssumeKHR]),
    ("cl_khr_fp16", None, &[Float16]),
    ("cl_khr_fp64", None, &[Float64]),
    ("cl_khr_int64_base_atomics", None, &[Int64Atomics]),
    ("__opencl_c_generic_address_space", None, &[GenericPointer]),
    ("__opencl_c_images", None, &[ImageBasic, LiteralSampler, Sampled1D, Image1D]),
    ("__opencl_c_images", None, &[SampledBuffer, ImageBuffer]),
    ("__opencl_c_read_write_images", None, &[ImageReadWrite]),
    ("__opencl_c_work_group_collective_functions", None, &[Groups]),
    ("__opencl_c_subgroups", None, &[Groups, SubgroupDispatch]),
    ("cl_khr_subgroup_non_uniform_vote", None, &[GroupNonUniform, GroupNonUniformVote]),
    ("cl_khr_subgroup_ballot", None, &[GroupNonUniform, GroupNonUniformBallot]),
    ("cl_khr_subgroup_non_uniform_arithmetic", None, &[GroupNonUniform, GroupNonUniformArithmetic]),
    ("cl_khr_subgroup_shuffle", None, &[GroupNonUniform, GroupNonUniformShuffle]),
    ("cl_khr_subgroup_shuffle_relative", None, &[GroupNonUniform, GroupNonUniformShuffleRelative]),
    ("cl_khr_subgroup_clustered_reduce", None, &[GroupNonUniform, GroupNonUniformClustered]),
    ("cl_khr_subgroup_rotate", Some("SPV_KHR_subgroup_rotate"),
        &[GroupNonUniform, GroupNonUniformRotateKHR]),
    ("cl_khr_work_group_uniform_arithmetic", Some("SPV_KHR_uniform_group_instructions"),
        &[GroupUniformArithmeticKHR]),
    ("cl_khr_extended_bit_ops", Some("SPV_KHR_bit_instructions"), &[BitInstructions]),
    ("cl_khr_integer_dot_product", Some("SPV_KHR_integer_dot_product"),
        &[DotProduct, DotProductInput4x8BitPacked]),
    ("__opencl_c_integer_dot_product_input_4x8bit", None, &[DotProductInput4x8Bit]),
    ("__opencl_c_ext_fp16_global_atomic_add", Some("SPV_EXT_shader_atomic_float16_add"),
        &[AtomicFloat16AddEXT]),
    ("__opencl_c_ext_fp32_global_atomic_add", FLOAT_ADD, &[AtomicFloat32AddEXT]),
    ("__opencl_c_ext_fp64_global_atomic_add", FLOAT_ADD, &[AtomicFloat64AddEXT]),
    ("__opencl_c_ext_fp16_global_atomic_min_max", FLOAT_MIN_MAX, &[AtomicFloat16MinMaxEXT]),
    ("__opencl_c_ext_fp32_global_atomic_min_max", FLOAT_MIN_MAX, &[AtomicFloat32MinMaxEXT]),
    ("__opencl_c_ext_fp64_global_atomic_min_max", FLOAT_MIN_MAX, &[AtomicFloat64MinMaxEXT]),
];

const FLOAT_ADD: Option<&str> = Some("SPV_EXT_shader_atomic_float_add");
const FLOAT_MIN_MAX: Option<&str> = Some("SPV_EXT_shader_atomic_float_min_max");

#[derive(Clone, Debug)]
pub struct Environment {
    pub pointer_bits: u32,
    /// The extensions and features of OpenCL C.
    pub features: Vec<&'static str>,
}

impl Environment {
    pub fn of(target: &Target) -> Environment {
        let mut features = features::extensions(target);
        features.extend(features::language_features(target));
        Environment {
            pointer_bits: target.pointer_bits.into(),
            features,
        }
    }

    /// A device with every feature that SPIR-V can be translated for.
    pub fn complete(pointer_bits: u32) -> Environment {
        let features = OFFERS.iter().map(|offer| offer.0).collect();
        Environment {
            pointer_bits,
            features,
        }
    }

    pub fn has(&self, feature: &str) -> bool {
        feature == ALWAYS || self.features.contains(&feature)
    }

    pub fn capabilities(&self) -> Vec<Capability> {
        distinct(self.offers().flat_map(|offer| offer.2).copied())
    }

    /// The SPIR-V extensions.
    pub fn extensions(&self) -> Vec<&'static str> {
        distinct(self.offers().filter_map(|offer| offer.1))
    }

    fn offers(&self) -> impl Iterator<Item = &'static Offer> {
        OFFERS.iter().filter(|offer| self.has(offer.0))
    }
}

fn distinct<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    Vec::from_iter(std::collections::BTreeSet::from_iter(items))
}
