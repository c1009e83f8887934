// The sum of absolute differences between each 16 x 16 block and each of its 8 x 8 displacements.
kernel void block_match(global const uchar *frame, global const uchar *reference, global ushort *costs,
                        int pitch) {
    const int shift = get_global_id(0), bx = get_global_id(1), by = get_global_id(2);
    global const uchar *a = frame + 16 * (by * pitch + bx);
    global const uchar *b = reference + (16 * by + shift / 8) * pitch + 16 * bx + shift % 8;
    ushort16 sums = 0;
    for (int row = 0; row < 16; row++, a += pitch, b += pitch)
        sums += convert_ushort16(abs_diff(vload16(0, a), vload16(0, b)));
    const ushort8 eight = sums.lo + sums.hi;
    const ushort4 four = eight.lo + eight.hi;
    costs[(by * get_global_size(1) + bx) * 64 + shift] = four.s0 + four.s1 + four.s2 + four.s3;
}
