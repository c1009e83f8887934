// The guard looks at the divisor alone, and a constant divisor needs none.
kernel void k(global uint *u, global int *s, uint d, int e)
{
    u[0] /= d;
    // check: $(safe=%\d+) = call i32 @llvm.umax.i32(i32 %d, i32 1)
    // nextln: udiv i32 $(=%\d+), $safe
    s[1] %= e;
    // check: $(divisor=%\d+) = select i1 $(=%\d+), i32 1, i32 %e
    // nextln: srem i32 $(=%\d+), $divisor
    s[2] /= 7;
    // not: select
    // check: sdiv i32 $(=%\d+), 7
}
