//! options = "-cl-std=CL3.0"
// In OpenCL C 3.0 the last group may be smaller than the required size.
__attribute__((reqd_work_group_size(32, 1, 1))) kernel void k(global size_t *d)
{
    d[0] = get_enqueued_local_size(0);
    // check: store i64 32
    d[1] = get_local_size(0);
    // check: @__crosscl_local_size_x
}
