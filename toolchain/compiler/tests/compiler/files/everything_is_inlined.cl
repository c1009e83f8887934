//! options = "-cl-opt-disable"
__attribute__((noinline)) int helper(int x) { barrier(CLK_LOCAL_MEM_FENCE); return x; }
inline int twice(int x) { return 2 * x; }
kernel void inner(global int *d) { *d = twice(helper(*d)); }
kernel void outer(global int *d) { inner(d); }

// not: $(=@(helper|twice|__clang))
// check: @outer
// check: call spir_func void @__crosscl_barrier
// not: $(=@(helper|twice|__clang))
