// Sorts each group's keys by four of their bits, one bit at a time, with four keys per item.
#define GROUP 128

uint scan_exclusive(uint value, __local uint *scratch, uint *total)
{
    const uint at = get_local_id(0) + GROUP;
    scratch[at - GROUP] = 0;
    scratch[at] = value;
    for (uint reach = 1; reach < GROUP; reach *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        uint earlier = scratch[at - reach];
        barrier(CLK_LOCAL_MEM_FENCE);
        scratch[at] += earlier;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    *total = scratch[2 * GROUP - 1];
    return scratch[at] - value;
}

__kernel void radix_blocks(__global const uint4 *in, __global uint4 *out, uint first_bit)
{
    __local uint scratch[2 * GROUP], keys[4 * GROUP];
    const uint lid = get_local_id(0);
    uint4 key = in[get_global_id(0)];
    for (uint bit = first_bit; bit < first_bit + 4; bit++) {
        const uint4 zero = (~key >> bit) & 1;
        uint zeros;
        uint4 before = scan_exclusive(zero.x + zero.y + zero.z + zero.w, scratch, &zeros);
        before += (uint4)(0, zero.x, zero.x + zero.y, zero.x + zero.y + zero.z);
        const uint4 rank = select(zeros + 4 * lid + (uint4)(0, 1, 2, 3) - before, before, zero != 0);
        keys[rank.x] = key.x;
        keys[rank.y] = key.y;
        keys[rank.z] = key.z;
        keys[rank.w] = key.w;
        barrier(CLK_LOCAL_MEM_FENCE);
        key = vload4(lid, keys);
    }
    out[get_global_id(0)] = key;
}
