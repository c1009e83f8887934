// The loop repeats while any lane is in it.
kernel void k(global uint *out, global const uint *in, int n)
{
    uint value = in[get_global_id(0)] % 1000, steps = 0;
    for (; value > 1 && steps < n; steps++) value = value & 1 ? 3 * value + 1 : value / 2;
    out[get_global_id(0)] = steps;
}
// check: $(v=v\d+): i1 = any
// check: branch $v
