//! variant = { work_dim = 2, scalars = [[1, 0x12], [8, 0x10b5], [9, 0x10d2]] }
// With the sampler and the format known (clamp to edge, RGBA of normalised bytes), a read is one load.
kernel void k(read_only image2d_t image, sampler_t sampler, global float4 *out)
{
    // check: @k(ptr addrspace(1) noalias %0, i32 %1, ptr addrspace(1) noalias
    // not: $(=br |load|__image|target\()
    // check: load i32
    // not: $(=br |load|__image)
    // check: ret void
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    out[at.x] = read_imagef(image, sampler, at);
}
