// One upwind step of a level set, with fifth-order WENO derivatives. Arrays have three ghost cells a side.
#define GHOST 3
#define SQR(x) ((x) * (x))

float weno5(float a, float b, float c, float d, float e)
{
    float s1 = 13.0f / 12.0f * SQR(a - 2 * b + c) + 0.25f * SQR(a - 4 * b + 3 * c);
    float s2 = 13.0f / 12.0f * SQR(b - 2 * c + d) + 0.25f * SQR(b - d);
    float s3 = 13.0f / 12.0f * SQR(c - 2 * d + e) + 0.25f * SQR(3 * c - 4 * d + e);
    float w1 = 0.1f / SQR(s1 + 1e-6f);
    float w2 = 0.6f / SQR(s2 + 1e-6f);
    float w3 = 0.3f / SQR(s3 + 1e-6f);
    return (w1 * (2 * a - 7 * b + 11 * c) + w2 * (-b + 5 * c + 2 * d) + w3 * (2 * c + 5 * d - e))
           / (6 * (w1 + w2 + w3));
}

float upwind(__global const float *p, int stride, float speed)
{
    float d[6];
    for (int m = 0; m < 6; m++)
        d[m] = p[(m - 2) * stride] - p[(m - 3) * stride];
    if (speed > 0)
        return speed * weno5(d[0], d[1], d[2], d[3], d[4]);
    else
        return speed * weno5(d[5], d[4], d[3], d[2], d[1]);
}

__kernel void weno_advect(__global const float *phi, __global const float2 *velocity, __global float *next,
                          int nx, int ny, float dt_over_h)
{
    int i = get_global_id(0) + GHOST;
    int j = get_global_id(1) + GHOST;
    int pitch = nx + 2 * GHOST;
    if (i < nx + GHOST && j < ny + GHOST) {
        int at = j * pitch + i;
        float2 v = velocity[at];
        next[at] = phi[at] - dt_over_h * (upwind(&phi[at], 1, v.x) + upwind(&phi[at], pitch, v.y));
    }
}
