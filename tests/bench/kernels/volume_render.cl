// Marches rays through a cube of bytes, compositing from front to back until they are nearly opaque.
float voxel(__global const uchar *volume, int n, int x, int y, int z)
{
    return volume[(z * n + y) * n + x];
}

float trilinear(__global const uchar *volume, int n, float4 position)
{
    int4 i = clamp(convert_int4(position), 0, n - 2);
    float4 f = position - convert_float4(i);
    float4 low = (float4)(voxel(volume, n, i.x, i.y, i.z), voxel(volume, n, i.x + 1, i.y, i.z),
                          voxel(volume, n, i.x, i.y + 1, i.z), voxel(volume, n, i.x + 1, i.y + 1, i.z));
    float4 high = (float4)(voxel(volume, n, i.x, i.y, i.z + 1), voxel(volume, n, i.x + 1, i.y, i.z + 1),
                           voxel(volume, n, i.x, i.y + 1, i.z + 1), voxel(volume, n, i.x + 1, i.y + 1, i.z + 1));
    float4 plane = mix(low, high, f.z);
    float2 line = mix(plane.lo, plane.hi, f.y);
    return mix(line.x, line.y, f.x);
}

__kernel void volume_render(__global const uchar *volume, int n, __constant float4 *palette, float4 eye,
                            float stepSize, __global float4 *frame, uint width, uint height)
{
    uint x = get_global_id(0);
    uint y = get_global_id(1);
    if (x >= width || y >= height) return;

    float4 ray = normalize((float4)((x + 0.5f) / width - 0.5f, (y + 0.5f) / height - 0.5f, 1.0f, 0.0f));
    float3 t0 = -eye.xyz / ray.xyz;
    float3 t1 = ((float)(n - 1) - eye.xyz) / ray.xyz;
    float3 enter = fmin(t0, t1), leave = fmax(t0, t1);
    float tNear = fmax(fmax(enter.x, enter.y), enter.z);
    float tFar = fmin(fmin(leave.x, leave.y), leave.z);

    float4 sum = (float4)(0.0f);
    for (float t = tNear; t < tFar; t += stepSize) {
        float4 colour = palette[(int)(trilinear(volume, n, eye + t * ray) + 0.5f)];
        colour.xyz *= colour.w;
        sum += (1.0f - sum.w) * colour;
        if (sum.w > 0.95f) break;
    }
    frame[y * width + x] = sum;
}
