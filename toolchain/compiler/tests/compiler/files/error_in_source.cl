//! fails = true
kernel void k(global int *d) { *d = missing; }
// check: test.cl:2:37: error: use of undeclared identifier 'missing'
