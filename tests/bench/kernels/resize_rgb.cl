// Bilinear scaling of a three-channel image that is described by a byte step and offset.
#define PIXEL 3
#define fetch(row, col) convert_float3(vload3(0, srcptr + mad24(row, src_step, mad24(col, PIXEL, src_offset))))

__kernel void resize_rgb(__global const uchar *srcptr, int src_step, int src_offset, int src_rows, int src_cols,
                         __global uchar *dstptr, int dst_step, int dst_offset, int dst_rows, int dst_cols,
                         float scale_x, float scale_y)
{
    int dx = get_global_id(0), dy = get_global_id(1);
    if (dx < dst_cols && dy < dst_rows)
    {
        float sx = (dx + 0.5f) * scale_x - 0.5f, sy = (dy + 0.5f) * scale_y - 0.5f;
        int x = floor(sx), y = floor(sy);
        float u = sx - x, v = sy - y;
        int x0 = max(x, 0), x1 = min(x + 1, src_cols - 1);
        int y0 = max(y, 0), y1 = min(y + 1, src_rows - 1);
        float3 value = mix(mix(fetch(y0, x0), fetch(y0, x1), u), mix(fetch(y1, x0), fetch(y1, x1), u), v);
        vstore3(convert_uchar3_sat_rte(value), 0, dstptr + mad24(dy, dst_step, mad24(dx, PIXEL, dst_offset)));
    }
}
