#define AT(i, j, k) ((i) + nx * ((j) + ny * (k)))

__kernel void heat_3d(float c0, float c1, __global float *now, __global float *next, int nx, int ny, int nz)
{
    int i = get_global_id(0) + 1;
    int j = get_global_id(1) + 1;
    int k = get_global_id(2) + 1;
    if (i < nx - 1 && j < ny - 1 && k < nz - 1) {
        next[AT(i, j, k)] = c1 * (now[AT(i, j, k + 1)] + now[AT(i, j, k - 1)] + now[AT(i, j + 1, k)] +
                                  now[AT(i, j - 1, k)] + now[AT(i + 1, j, k)] + now[AT(i - 1, j, k)]) +
                            c0 * now[AT(i, j, k)];
    }
}
