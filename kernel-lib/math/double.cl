// Every builtin on doubles.

#ifdef cl_khr_fp64
#define REAL_BITS 64
#include "all.inc"
#endif
