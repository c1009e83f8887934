// A 15-point Good-Thomas transform down each column of a batch of matrices. It needs no twiddle factors.
typedef float2 cfloat;

inline cfloat times_minus_i(cfloat z) { return (cfloat)(z.y, -z.x); }

inline void dft3(cfloat *a, cfloat *b, cfloat *c)
{
    cfloat sum = *b + *c;
    cfloat middle = *a - 0.5f * sum;
    cfloat turned = 0.8660254038f * times_minus_i(*b - *c);
    *a += sum;
    *b = middle + turned;
    *c = middle - turned;
}

inline void dft5(cfloat *z)
{
    const float c1 = 0.3090169944f, c2 = -0.8090169944f, s1 = 0.9510565163f, s2 = 0.5877852523f;
    cfloat p1 = z[1] + z[4], p2 = z[2] + z[3];
    cfloat m1 = z[1] - z[4], m2 = z[2] - z[3];
    cfloat a1 = z[0] + c1 * p1 + c2 * p2, b1 = times_minus_i(s1 * m1 + s2 * m2);
    cfloat a2 = z[0] + c2 * p1 + c1 * p2, b2 = times_minus_i(s2 * m1 - s1 * m2);
    z[0] += p1 + p2;
    z[1] = a1 + b1;
    z[2] = a2 + b2;
    z[3] = a2 - b2;
    z[4] = a1 - b1;
}

__kernel void fft_prime_factor(__global const cfloat *in, __global cfloat *out, uint columns)
{
    size_t first = get_global_id(1) * 15 * columns + get_global_id(0);
    in += first;
    out += first;

    cfloat z[3][5];
    for (uint i = 0; i < 3; i++) {
        for (uint j = 0; j < 5; j++)
            z[i][j] = in[(5 * i + 3 * j) % 15 * columns];
        dft5(z[i]);
    }
    for (uint j = 0; j < 5; j++) {
        dft3(&z[0][j], &z[1][j], &z[2][j]);
        for (uint i = 0; i < 3; i++)
            out[(10 * i + 6 * j) % 15 * columns] = z[i][j];
    }
}
