// A hash on the kernel's own long vectors. Its general code does not split them either.
//! global = [100]
#define STEP(i) a = rotate(a + (b ^ c), (uint16)(i)) + b; b ^= a * 5; c += b;
#define FOUR(i) STEP(i) STEP(i + 1) STEP(i + 2) STEP(i + 3)
#define SIXTEEN FOUR(1) FOUR(5) FOUR(9) FOUR(13)
kernel void k(global uint *out, global const uint *in, int n)
{
    uint16 a = vload16(get_global_id(0), in), b = a + n, c = ~a;
    SIXTEEN SIXTEEN SIXTEEN SIXTEEN
    vstore16(a ^ b ^ c, get_global_id(0), out);
}
// check: in flight
