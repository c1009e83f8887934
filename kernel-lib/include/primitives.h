// Functions that the compiler's back end provides.

#pragma once

#define PRIMITIVE __attribute__((const))

#define DECLARE_QUERY(name)                      \
    PRIMITIVE size_t __crosscl_##name##_x(void); \
    PRIMITIVE size_t __crosscl_##name##_y(void); \
    PRIMITIVE size_t __crosscl_##name##_z(void);

DECLARE_QUERY(global_id)
DECLARE_QUERY(local_id)
DECLARE_QUERY(group_id)
DECLARE_QUERY(local_size)
DECLARE_QUERY(enqueued_local_size)
DECLARE_QUERY(global_size)
DECLARE_QUERY(num_groups)
DECLARE_QUERY(global_offset)
PRIMITIVE size_t __crosscl_work_dim(void);
PRIMITIVE size_t __crosscl_printf_buffer(void);

// A work-group barrier that also orders local and global memory. Without a GPU as its target, LLVM
// would copy a call that is only convergent into both sides of a branch.
__attribute__((convergent, noduplicate)) void __crosscl_barrier(void);

// A sub-group is the lanes of a SIMD vector or a warp. Its size is a power of two, at most 32, and
// becomes a constant.
PRIMITIVE uint __crosscl_sub_group_size(void);
PRIMITIVE uint __crosscl_sub_group_lane(void);
PRIMITIVE uint __crosscl_sub_group_id(void);
#define AMONG_LANES __attribute__((convergent, noduplicate))
// The value of lane `source`, modulo the size. It is any value unless that lane runs this too.
PRIMITIVE AMONG_LANES uint __crosscl_sub_group_shuffle(uint value, uint source);
// A bit for each lane that runs this with a true condition.
PRIMITIVE AMONG_LANES uint __crosscl_sub_group_ballot(bool condition);
AMONG_LANES void __crosscl_sub_group_barrier(void);

// Local memory with eight bytes for each sub-group.
PRIMITIVE local void *__crosscl_group_scratch(void);

// The processor's estimates: 11 bits on x86, 14 with AVX-512, 8 on ARM and 22 on NVPTX.
PRIMITIVE float __crosscl_reciprocal_estimate_f32(float x);
PRIMITIVE float __crosscl_rsqrt_estimate_f32(float x);

// The rest exist with AVX-512 only.

// x * 2^floor(power).
PRIMITIVE float __crosscl_scale_f32(float x, float power);
// floor(log2(|x|)).
PRIMITIVE float __crosscl_exponent_f32(float x);
// x scaled by a power of two into [0.75, 1.5): NaN if x is negative, and ±1 for ±0 and infinity.
PRIMITIVE float __crosscl_mantissa_f32(float x);

#ifdef cl_khr_fp64
PRIMITIVE double __crosscl_reciprocal_estimate_f64(double x);
PRIMITIVE double __crosscl_rsqrt_estimate_f64(double x);
PRIMITIVE double __crosscl_scale_f64(double x, double power);
PRIMITIVE double __crosscl_exponent_f64(double x);
PRIMITIVE double __crosscl_mantissa_f64(double x);
#endif
