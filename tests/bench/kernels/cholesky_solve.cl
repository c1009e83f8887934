// Each item solves one small symmetric positive definite system.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define N 6

__kernel void cholesky_solve(__global const double *matrices, __global const double *rhs,
                             __global double *solutions, const int batch)
{
    const int id = get_global_id(0);
    if (id >= batch)
        return;

    __global const double *A = matrices + id * N * N;
    double L[N][N], y[N];

    for (int i = 0; i < N; i++) {
        for (int j = 0; j <= i; j++) {
            double s = A[i * N + j];
            for (int k = 0; k < j; k++)
                s -= L[i][k] * L[j][k];
            L[i][j] = (i == j) ? sqrt(s) : s / L[j][j];
        }
    }
    for (int i = 0; i < N; i++) {
        double s = rhs[id * N + i];
        for (int k = 0; k < i; k++)
            s -= L[i][k] * y[k];
        y[i] = s / L[i][i];
    }
    for (int i = N - 1; i >= 0; i--) {
        for (int k = i + 1; k < N; k++)
            y[i] -= L[k][i] * y[k];
        y[i] /= L[i][i];
        solutions[id * N + i] = y[i];
    }
}
