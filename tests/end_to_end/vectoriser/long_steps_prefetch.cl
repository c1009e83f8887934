// The processor does not follow steps of a whole row.
//! n = 100
kernel void k(global uint *out, global const uint *in, int n)
{
    uint sum = 0;
    for (int row = 0; row < n; row++) sum = sum * 3 + in[row * 1001 + get_global_id(0)];
    out[get_global_id(0)] = sum;
}
// check: prefetch
