// Sums every sample's wave at every voxel.
struct Sample {
  float kx, ky, kz, magnitude;
};

__kernel void mri_samples(int count, __constant struct Sample *samples, __global const float *x,
                          __global const float *y, __global const float *z, __global float2 *q) {
  int voxel = get_group_id(0) * get_local_size(0) + get_local_id(0);
  float px = x[voxel], py = y[voxel], pz = z[voxel];
  float real = 0.0f, imaginary = 0.0f;
  for (int k = 0; k < count; k++) {
    float phase = 2.0f * M_PI_F * (samples[k].kx * px + samples[k].ky * py + samples[k].kz * pz);
    real += samples[k].magnitude * cos(phase);
    imaginary += samples[k].magnitude * sin(phase);
  }
  q[voxel] = (float2)(real, imaginary);
}
