// A struct that is only read is never copied, even if it is indexed.
typedef struct { float scale; int table[100]; } Settings;

kernel void k(global int *d, Settings settings)
{
    // check: @k(
    // sameln: ptr addrspace(2) noalias readonly align 4 dereferenceable(404)
    d[0] = settings.table[d[0]];
    // not: alloca
    // check: load i32, ptr addrspace(2)
}
