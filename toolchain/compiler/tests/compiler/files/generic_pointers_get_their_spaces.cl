//! options = "-cl-std=CL3.0"
float sum(const float *from, const float *end)
{
    float total = 0;
    while (from != end)
        total += *from++;
    return total;
}

kernel void k(global float *g, local float *l, int n)
{
    float own[4], *rows[2] = {g, g + n};
    for (int i = 0; i < 4; i++)
        own[i] = rows[i % 2][i];
    g[0] = sum(own, own + 4) + sum(l, l + n) + (to_local(l) != NULL);
    // check: define
    // not: alloca
    // not: addrspace(4)
    // check: ret void
}
