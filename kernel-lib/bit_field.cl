// The extended bit operations.

#include "builtin.h"

// Shifts take their count modulo the width, so a field of no bits needs its own case.
#define DEFINE_FIELDS(type, ...)                                                             \
    BUILTIN UNSIGNED(type) bitfield_extract_unsigned(type base, uint offset, uint count) {   \
        UNSIGNED(type) top = (UNSIGNED(type))base << (BITS(type) - offset - count);          \
        return count == 0 ? 0 : top >> (BITS(type) - count);                                 \
    }                                                                                        \
    BUILTIN SIGNED(type) bitfield_extract_signed(type base, uint offset, uint count) {       \
        SIGNED(type) top = (UNSIGNED(type))base << (BITS(type) - offset - count);            \
        return count == 0 ? 0 : top >> (BITS(type) - count);                                 \
    }                                                                                        \
    BUILTIN type bitfield_insert(type base, type insert, uint offset, uint count) {          \
        UNSIGNED(type) field = bitfield_extract_unsigned((type)-1, 0u, count) << offset;     \
        return (base & ~field) | (((UNSIGNED(type))insert << offset) & field);               \
    }

EACH_INTEGER(DEFINE_FIELDS)

#define DEFINE_REVERSE(type, bits)                                                  \
    BUILTIN type bit_reverse(type base) { return __builtin_bitreverse##bits(base); } \
    BUILTIN u##type bit_reverse(u##type base) { return __builtin_bitreverse##bits(base); }

DEFINE_REVERSE(char, 8)
DEFINE_REVERSE(short, 16)
DEFINE_REVERSE(int, 32)
DEFINE_REVERSE(long, 64)
