// Every builtin on floats.

#define REAL_BITS 32
#include "all.inc"
