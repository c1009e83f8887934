// Packets differ in length. The group first builds the table in local memory.
__kernel void crc32_packets(__global const uchar *bytes, __global const uint *starts, __global uint *sums,
                            uint packets) {
    __local uint table[256];
    for (uint i = get_local_id(0); i < 256; i += get_local_size(0)) {
        uint entry = i;
        for (int bit = 0; bit < 8; bit++) entry = entry & 1 ? 0xEDB88320u ^ (entry >> 1) : entry >> 1;
        table[i] = entry;
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    uint packet = get_global_id(0);
    if (packet >= packets) return;
    __global const uchar *p = bytes + starts[packet], *end = bytes + starts[packet + 1];
    uint crc = ~0u;
    while (p != end) crc = table[(crc ^ *p++) & 0xFF] ^ (crc >> 8);
    sums[packet] = ~crc;
}
