// Three gathers for each product would be slower than scalar code.
kernel void k(global uint *out, global const uint *in, int n)
{
    size_t row = get_global_id(0);
    uint sum = 0;
    for (uint at = in[row] & 1023; at < (in[row + 1] & 2047); at++) sum += in[at + 9] * in[in[at] & 4095];
    out[row] = sum;
}
// check: scalar, because that is estimated to be fastest
