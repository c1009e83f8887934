// Each item converts a 2 x 2 block, in fixed point.
inline void put(__global uchar *pixel, int luma, int u, int v)
{
    int c = 298 * (luma - 16) + 128;
    pixel[0] = convert_uchar_sat((c + 516 * u) >> 8);
    pixel[1] = convert_uchar_sat((c - 100 * u - 208 * v) >> 8);
    pixel[2] = convert_uchar_sat((c + 409 * v) >> 8);
    pixel[3] = 255;
}

__kernel void nv12_to_bgra(__global const uchar *src, int src_step, __global uchar *dst, int dst_step,
                           int rows, int cols)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x < cols / 2 && y < rows / 2)
    {
        __global const uchar *luma = src + mad24(y << 1, src_step, x << 1);
        __global const uchar *chroma = src + mad24(rows + y, src_step, x << 1);
        __global uchar *top = dst + mad24(y << 1, dst_step, x << 3);
        int u = chroma[0] - 128, v = chroma[1] - 128;
        put(top, luma[0], u, v);
        put(top + 4, luma[1], u, v);
        put(top + dst_step, luma[src_step], u, v);
        put(top + dst_step + 4, luma[src_step + 1], u, v);
    }
}
