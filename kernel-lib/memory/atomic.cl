// The atomic functions of OpenCL 1.x, which order nothing but themselves.

#include "builtin.h"

#define DEFINE_UPDATE(name, operation, space, type)            \
    BUILTIN type name(volatile space type *object, type operand) { \
        return operation(object, operand, __ATOMIC_RELAXED);   \
    }

#define DEFINE_ATOMICS(space, prefix, type)                                                  \
    DEFINE_UPDATE(prefix##add, __atomic_fetch_add, space, type)                              \
    DEFINE_UPDATE(prefix##sub, __atomic_fetch_sub, space, type)                              \
    DEFINE_UPDATE(prefix##and, __atomic_fetch_and, space, type)                              \
    DEFINE_UPDATE(prefix##or, __atomic_fetch_or, space, type)                                \
    DEFINE_UPDATE(prefix##xor, __atomic_fetch_xor, space, type)                              \
    DEFINE_UPDATE(prefix##min, __atomic_fetch_min, space, type)                              \
    DEFINE_UPDATE(prefix##max, __atomic_fetch_max, space, type)                              \
    DEFINE_UPDATE(prefix##xchg, __atomic_exchange_n, space, type)                            \
    BUILTIN type prefix##inc(volatile space type *object) {                                  \
        return __atomic_fetch_add(object, 1, __ATOMIC_RELAXED);                              \
    }                                                                                        \
    BUILTIN type prefix##dec(volatile space type *object) {                                  \
        return __atomic_fetch_sub(object, 1, __ATOMIC_RELAXED);                              \
    }                                                                                        \
    BUILTIN type prefix##cmpxchg(volatile space type *object, type expected, type desired) { \
        __atomic_compare_exchange_n(object, &expected, desired, false, __ATOMIC_RELAXED,     \
                                    __ATOMIC_RELAXED);                                       \
        return expected;                                                                     \
    }

EACH_SHARED_SPACE(DEFINE_ATOMICS, atomic_, int)
EACH_SHARED_SPACE(DEFINE_ATOMICS, atomic_, uint)
EACH_SHARED_SPACE(DEFINE_ATOMICS, atom_, int)
EACH_SHARED_SPACE(DEFINE_ATOMICS, atom_, uint)

#ifdef cl_khr_int64_base_atomics
EACH_SHARED_SPACE(DEFINE_ATOMICS, atom_, long)
EACH_SHARED_SPACE(DEFINE_ATOMICS, atom_, ulong)
#endif

#define DEFINE_FLOAT_EXCHANGE(space, ...)                                               \
    BUILTIN float atomic_xchg(volatile space float *object, float desired) {            \
        return as_float(atomic_xchg((volatile space uint *)object, as_uint(desired)));  \
    }

EACH_SHARED_SPACE(DEFINE_FLOAT_EXCHANGE)
