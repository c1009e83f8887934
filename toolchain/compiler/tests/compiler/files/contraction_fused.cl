//! options = "-cl-fast-relaxed-math"
kernel void k(global float *d)
{
    // Not even this pragma may leave LLVM a choice.
#pragma clang fp reassociate(on)
    d[0] = d[1] * d[2] + d[3];
    d[4] = d[5] / d[6];
    // not: fmuladd
    // check: call float @llvm.fma.f32
    // check: fdiv float
}
