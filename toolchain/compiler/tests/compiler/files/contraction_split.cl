//! target = "x86_64"
kernel void k(global float *d)
{
    d[0] = d[1] * d[2] + d[3];
    // check: fmul float
    // nextln: fadd float
    // not: llvm.fm
}
