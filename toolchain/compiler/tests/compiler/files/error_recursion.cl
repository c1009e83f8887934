//! fails = true
int odd(int x);
int even(int x) { return x == 0 || odd(x - 1); }
int odd(int x) { return x != 0 && even(x - 1); }
kernel void k(global int *d) { *d = even(*d); }
// check: error: OpenCL C does not allow recursion: `even` calls `odd` calls `even`
