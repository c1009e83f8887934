kernel void k(global int *g, local int *a, local int *b)
{
    a[0] = 5;
    b[0] = 6;
    g[0] = 7;
    g[1] = a[0];
    // not: load
    // check: store i32 5, ptr addrspace(1)
}
