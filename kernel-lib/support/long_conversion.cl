// Conversions between 64-bit integers and floating point, for 32-bit ARM.

#include "support.h"

#ifdef CROSSCL_ARCH_ARM

HELPER float to_float(ulong value) {
    // Keep 32 bits, the last of which says whether any were dropped, so that it rounds only once.
    int dropped = 32 - clz((uint)(value >> 32));
    uint kept = value >> dropped;
    kept |= (ulong)kept << dropped != value;
    return (float)kept * as_float((127 + dropped) << 23);
}

float SUPPORT(aeabi_ul2f)(ulong value) {
    return to_float(value);
}

float SUPPORT(aeabi_l2f)(long value) {
    float magnitude = to_float(abs(value));
    return value < 0 ? -magnitude : magnitude;
}

// Every step is exact for a value that is in range.
#define DEFINE_TRUNCATIONS(type, letter)         \
    HELPER ulong truncate(type value) {          \
        uint high = value * 0x1p-32f;            \
        uint low = value - (type)high * 0x1p32f; \
        return upsample(high, low);              \
    }                                            \
    ulong SUPPORT(aeabi_##letter##2ulz)(type value) { \
        return truncate(value);                  \
    }                                            \
    long SUPPORT(aeabi_##letter##2lz)(type value) { \
        ulong magnitude = truncate(fabs(value)); \
        return value < 0 ? -magnitude : magnitude; \
    }

DEFINE_TRUNCATIONS(float, f)

#ifdef cl_khr_fp64

DEFINE_TRUNCATIONS(double, d)

// Both halves convert exactly, so only the sum rounds.

double SUPPORT(aeabi_ul2d)(ulong value) {
    return (double)(uint)(value >> 32) * 0x1p32 + (double)(uint)value;
}

double SUPPORT(aeabi_l2d)(long value) {
    return (double)(int)(value >> 32) * 0x1p32 + (double)(uint)value;
}

#endif
#endif
