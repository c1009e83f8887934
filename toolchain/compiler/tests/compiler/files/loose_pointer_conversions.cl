// Other drivers only warn of these, so kernels have them.
kernel void k(global float *data, global ulong *address)
{
    global float4 *vectors = data;
    *address = vectors + 1;
    // check: ptrtoint
}
