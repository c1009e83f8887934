kernel void k(global int2 *d)
{
    // A true lane is -1, and only a lane's top bit selects.
    d[0] = isequal((float2)(1, 2), (float2)(1, 3));
    // check: store <2 x i32> <i32 -1, i32 0>
    d[1] = select((int2)(10, 11), (int2)(20, 21), (int2)(1, -2));
    // check: store <2 x i32> <i32 10, i32 21>
    d[2] = clamp((int2)(-5, 50), 0, 9);
    // check: store <2 x i32> <i32 0, i32 9>
    d[3] = convert_int2_sat((long2)(1L << 40, -3));
    // check: store <2 x i32> <i32 2147483647, i32 -3>
}
