#pragma OPENCL EXTENSION cl_khr_fp16 : enable

// The gated activation of a transformer's feed-forward layer.
kernel void swish_half(global const half *gate, global const half *up, global half *out) {
    size_t i = get_global_id(0);
    out[i] = gate[i] / (1.0h + exp(-gate[i])) * up[i];
}
