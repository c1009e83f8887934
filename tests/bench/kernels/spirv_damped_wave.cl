// This reaches the device as SPIR-V.
kernel void spirv_damped_wave(global const float *t, global float *y) {
    size_t i = get_global_id(0);
    y[i] = exp(-t[i]) * cos(8 * t[i]);
}
