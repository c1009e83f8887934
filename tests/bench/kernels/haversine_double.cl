#pragma OPENCL EXTENSION cl_khr_fp64 : enable
kernel void haversine_double(global const double *lat, global const double *lon, global double *km, double lat0, double lon0) {
    size_t i = get_global_id(0);
    double a = sin((lat[i] - lat0) / 2), b = sin((lon[i] - lon0) / 2);
    km[i] = 12742.0 * asin(sqrt(a * a + cos(lat[i]) * cos(lat0) * b * b));
}
