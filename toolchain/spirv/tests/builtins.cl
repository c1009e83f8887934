// Builtins whose SPIR-V instructions must come back as the calls that Clang writes.

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

constant sampler_t linear = CLK_FILTER_LINEAR | CLK_ADDRESS_CLAMP | CLK_NORMALIZED_COORDS_TRUE;

kernel void images(global float4 *out, read_only image2d_array_t layers, read_only image3d_t volume,
                   write_only image1d_buffer_t row, read_write image2d_t plane, sampler_t sampler) {
    out[0] = read_imagef(layers, linear, out[1]) + read_imagef(plane, (int2)(1, 2));
    write_imagei(row, 3, read_imagei(volume, sampler, (int4)(1)));
    write_imageui(row, 4, read_imageui(volume, sampler, (int4)(2)));
    out[2].x = get_image_array_size(layers) + get_image_width(layers) + get_image_height(layers) +
               get_image_channel_data_type(volume) + get_image_channel_data_type(row);
}

kernel void groups(global int *out, global float *reals) {
    out[0] = work_group_reduce_add(out[1]) + work_group_scan_exclusive_max((uint)out[2]);
    out[3] = sub_group_broadcast(out[4], 1) + work_group_broadcast(out[5], 1, 2);
    reals[0] = sub_group_scan_inclusive_min(reals[1]) + sub_group_shuffle_xor(reals[2], 1);
    out[6] = sub_group_non_uniform_reduce_mul(out[7]) + sub_group_clustered_reduce_add(out[8], 4);
    out[9] = get_sub_group_local_id() + get_local_id(1);
    work_group_barrier(CLK_LOCAL_MEM_FENCE, memory_scope_work_group);
}

kernel void atomics(global atomic_int *counter, global atomic_uint *limit, global int *out) {
    int expected = out[0];
    atomic_compare_exchange_strong_explicit(counter, &expected, 3, memory_order_acq_rel,
                                            memory_order_relaxed, memory_scope_device);
    out[1] = expected + atomic_fetch_max_explicit(limit, 7, memory_order_relaxed, memory_scope_device);
}

kernel void numbers(global half4 *halves, global float4 *reals, global int4 *ints, local int4 *tile) {
    halves[0] = clamp(halves[1], halves[2], halves[3]);
    reals[0] = remquo(reals[1], reals[2], ints) + sincos(reals[3], reals + 4) + vload_half4(1, (global half *)halves);
    vstore_half4_rtz(reals[5], 2, (global half *)halves);
    ints[1] = convert_int4_sat_rtp(reals[6]) + shuffle2(ints[2], ints[3], as_uint4(ints[4]));
    event_t event = async_work_group_strided_copy(tile, ints, 4, 2, 0);
    wait_group_events(1, &event);
}
