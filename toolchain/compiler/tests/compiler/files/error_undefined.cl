//! fails = true
extern constant int table[];
__attribute__((overloadable)) float4 missing(float4, global int *);
kernel void k(global float4 *d) { *d = missing(*d, 0) + (float)table[0]; }
// check: error: `k` calls the undefined function `missing(float4, int*)`
// nextln: error: the variable `table` is used but undefined
