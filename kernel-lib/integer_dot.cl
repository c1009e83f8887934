// Dot products of four bytes. They work on whole words, so each work-item needs one 32-bit lane.

#include "builtin.h"

#define BYTE(type, word, index) ((int)(type)((word) >> (8 * (index))))
#define TERM(index, left, right) BYTE(left, a, index) * BYTE(right, b, index)
#define SUM_OF(first, second, third, fourth) first + second + third + fourth
#define SUM(...) SUM_OF(__VA_ARGS__)

#define DEFINE_DOT(signs, result, left, right)                                             \
    BUILTIN result dot_4x8packed_##signs##_##result(uint a, uint b) {                      \
        return SUM(ELEMENTS(4, TERM, left, right));                                        \
    }                                                                                      \
    BUILTIN result dot_acc_sat_4x8packed_##signs##_##result(uint a, uint b, result sum) {  \
        return add_sat(dot_4x8packed_##signs##_##result(a, b), sum);                       \
    }                                                                                      \
    BUILTIN result dot(left##4 a, right##4 b) {                                            \
        return dot_4x8packed_##signs##_##result(as_uint(a), as_uint(b));                   \
    }                                                                                      \
    BUILTIN result dot_acc_sat(left##4 a, right##4 b, result sum) {                        \
        return add_sat(dot(a, b), sum);                                                    \
    }

DEFINE_DOT(uu, uint, uchar, uchar)
DEFINE_DOT(ss, int, char, char)
DEFINE_DOT(us, int, uchar, char)
DEFINE_DOT(su, int, char, uchar)
