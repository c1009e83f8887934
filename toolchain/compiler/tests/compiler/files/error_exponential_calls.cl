//! fails = true
#define LEVEL(f, g) void f(global int *d) { g(d); g(d); g(d); g(d); g(d); g(d); g(d); g(d); g(d); g(d); }
void a(global int *d) { *d += 1; }
LEVEL(b, a) LEVEL(c, b) LEVEL(e, c) LEVEL(f, e) LEVEL(g, f) LEVEL(h, g) LEVEL(i, h) LEVEL(j, i)
kernel void k(global int *d) { j(d); }
// check: is too large
