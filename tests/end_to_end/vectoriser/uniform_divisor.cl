// Division by a value that all lanes share is a multiplication.
kernel void k(global uint *out, global const uint *in, int n)
{
    size_t i = get_global_id(0);
    out[i] = in[i] / (in[0] % 1000 + 1) + (int)(in[i] << 9) % (int)(in[1] % 64 - 70);
}
// not: $(=x16 = [su]div|fdiv)
// check: i64x16 = mul
// not: $(=x16 = [su]div|fdiv)
