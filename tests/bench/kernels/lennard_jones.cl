// Forces from neighbour lists, which are stored neighbour by neighbour.
__kernel void lennard_jones(__global float4 *force, __global const float4 *position, const int neighbours,
                            __global const int *list, const float cutoff2, const int atoms)
{
    uint idx = get_global_id(0);
    float4 here = position[idx];
    float4 f = {0.0f, 0.0f, 0.0f, 0.0f};
    int j = 0;
    while (j < neighbours)
    {
        float4 there = position[list[j * atoms + idx]];
        float dx = here.x - there.x, dy = here.y - there.y, dz = here.z - there.z;
        float r2 = dx * dx + dy * dy + dz * dz;
        if (r2 < cutoff2)
        {
            float inverse2 = 1.0f / r2;
            float inverse6 = inverse2 * inverse2 * inverse2;
            float scale = inverse2 * inverse6 * (48.0f * inverse6 - 24.0f);
            f.x += dx * scale;
            f.y += dy * scale;
            f.z += dz * scale;
        }
        j++;
    }
    force[idx] = f;
}
