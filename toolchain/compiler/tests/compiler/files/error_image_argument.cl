//! fails = true
kernel void k(read_only image2d_t image) {}
// check: error: kernel `k` takes an argument of type image2d_t, which this device does not have
