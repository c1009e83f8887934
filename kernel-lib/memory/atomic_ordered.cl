// The atomic functions of OpenCL C 3.0, which take a memory order and a scope.
//
// Every scope is served as the device's, and every order above relaxed as sequentially consistent,
// except in loads and stores, where the difference costs time. A CPU's own scope is the whole system,
// and a GPU shares no memory with others while a kernel runs.

#include "builtin.h"

#ifdef cl_khr_int64_base_atomics
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
#endif

#define UNWRAP(...) __VA_ARGS__

// The forms that leave out the scope, or the order too, from the form that has both.
#define DEFINE_SHORT_FORMS(result, name, parameters, arguments)                              \
    BUILTIN result name##_explicit(UNWRAP parameters, memory_order order) {                  \
        return name##_explicit(UNWRAP arguments, order, memory_scope_device);                \
    }                                                                                        \
    BUILTIN result name(UNWRAP parameters) {                                                 \
        return name##_explicit(UNWRAP arguments, memory_order_seq_cst, memory_scope_device); \
    }

#define ORDERED(operation, ...)                                               \
    (order == memory_order_relaxed ? operation(__VA_ARGS__, __ATOMIC_RELAXED) \
                                   : operation(__VA_ARGS__, __ATOMIC_SEQ_CST))

// The object as a plain integer. Reals are moved and compared as their bits.
#define PLAIN(space, type) ((volatile space UNSIGNED(type) *)object)

#define DEFINE_FETCH(key, space, type, operand_type)                                            \
    BUILTIN type atomic_fetch_##key##_explicit(volatile space atomic_##type *object,            \
                                               operand_type operand, memory_order order,        \
                                               memory_scope scope) {                            \
        return ORDERED(__atomic_fetch_##key, (volatile space type *)object, (type)operand);     \
    }                                                                                           \
    DEFINE_SHORT_FORMS(type, atomic_fetch_##key,                                                \
                       (volatile space atomic_##type *object, operand_type operand),            \
                       (object, operand))

#define DEFINE_FETCHES(space, type, operand_type) \
    DEFINE_FETCH(add, space, type, operand_type)  \
    DEFINE_FETCH(sub, space, type, operand_type)  \
    DEFINE_FETCH(and, space, type, operand_type)  \
    DEFINE_FETCH(or, space, type, operand_type)   \
    DEFINE_FETCH(xor, space, type, operand_type)  \
    DEFINE_FETCH(min, space, type, operand_type)  \
    DEFINE_FETCH(max, space, type, operand_type)

#define DEFINE_COMPARE_EXCHANGE(expected_space, name, space, type)                               \
    BUILTIN bool name##_explicit(volatile space atomic_##type *object,                           \
                                 expected_space type *expected, type desired,                    \
                                 memory_order success, memory_order failure,                     \
                                 memory_scope scope) {                                           \
        type seen = *expected;                                                                   \
        bool relaxed = success == memory_order_relaxed && failure == memory_order_relaxed;       \
        bool swapped = compare_exchange(object, &seen, desired, relaxed);                        \
        if (!swapped) {                                                                          \
            *expected = seen;                                                                    \
        }                                                                                        \
        return swapped;                                                                          \
    }                                                                                            \
    BUILTIN bool name##_explicit(volatile space atomic_##type *object,                           \
                                 expected_space type *expected, type desired,                    \
                                 memory_order success, memory_order failure) {                   \
        return name##_explicit(object, expected, desired, success, failure,                      \
                               memory_scope_device);                                             \
    }                                                                                            \
    BUILTIN bool name(volatile space atomic_##type *object, expected_space type *expected,       \
                      type desired) {                                                            \
        return name##_explicit(object, expected, desired, memory_order_seq_cst,                  \
                               memory_order_seq_cst, memory_scope_device);                       \
    }

#define DEFINE_ACCESSES(space, each_expected, type)                                              \
    BUILTIN void atomic_init(volatile space atomic_##type *object, type value) {                 \
        *PLAIN(space, type) = AS(UNSIGNED(type), value);                                         \
    }                                                                                            \
    BUILTIN type atomic_load_explicit(volatile space atomic_##type *object, memory_order order,  \
                                      memory_scope scope) {                                      \
        return AS(type, __atomic_load_n(PLAIN(space, type), order));                             \
    }                                                                                            \
    BUILTIN void atomic_store_explicit(volatile space atomic_##type *object, type desired,       \
                                       memory_order order, memory_scope scope) {                 \
        __atomic_store_n(PLAIN(space, type), AS(UNSIGNED(type), desired), order);                \
    }                                                                                            \
    BUILTIN type atomic_exchange_explicit(volatile space atomic_##type *object, type desired,    \
                                          memory_order order, memory_scope scope) {              \
        UNSIGNED(type) bits = AS(UNSIGNED(type), desired);                                       \
        return AS(type, ORDERED(__atomic_exchange_n, PLAIN(space, type), bits));                 \
    }                                                                                            \
    HELPER bool compare_exchange(volatile space atomic_##type *object, private type *expected,   \
                                 type desired, bool relaxed) {                                   \
        UNSIGNED(type) seen = AS(UNSIGNED(type), *expected);                                     \
        UNSIGNED(type) bits = AS(UNSIGNED(type), desired);                                       \
        bool swapped = relaxed                                                                   \
            ? __atomic_compare_exchange_n(PLAIN(space, type), &seen, bits, false,                \
                                          __ATOMIC_RELAXED, __ATOMIC_RELAXED)                    \
            : __atomic_compare_exchange_n(PLAIN(space, type), &seen, bits, false,                \
                                          __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);                   \
        *expected = AS(type, seen);                                                              \
        return swapped;                                                                          \
    }                                                                                            \
    DEFINE_SHORT_FORMS(type, atomic_load, (volatile space atomic_##type *object), (object))      \
    DEFINE_SHORT_FORMS(void, atomic_store,                                                       \
                       (volatile space atomic_##type *object, type desired), (object, desired))  \
    DEFINE_SHORT_FORMS(type, atomic_exchange,                                                    \
                       (volatile space atomic_##type *object, type desired), (object, desired))  \
    each_expected(DEFINE_COMPARE_EXCHANGE, atomic_compare_exchange_strong, space, type)          \
    each_expected(DEFINE_COMPARE_EXCHANGE, atomic_compare_exchange_weak, space, type)

// A generic object goes with a generic expected value, and any other with one in a named space.
#define GENERIC_SPACE(each, ...) each(generic, __VA_ARGS__)
#define NAMED_SPACES(each, ...) \
    each(global, __VA_ARGS__) each(local, __VA_ARGS__) each(private, __VA_ARGS__)

#define DEFINE_OBJECT(type)                     \
    DEFINE_ACCESSES(global, NAMED_SPACES, type) \
    DEFINE_ACCESSES(local, NAMED_SPACES, type)  \
    DEFINE_ACCESSES(generic, GENERIC_SPACE, type)

// The bits of reals that are not negative are in the order of signed integers, and those of the
// others in the reverse order of unsigned ones. So one integer operation does, unless it leaves a NaN.
#define DEFINE_REAL_EXTREME(key, opposite, space, type)                                         \
    SLOW_PATH type replace_nan_by_##key(volatile space atomic_##type *object, type operand) {   \
        type old = atomic_load(object);                                                         \
        while (!compare_exchange(object, &old, f##key(old, operand), false)) {                  \
        }                                                                                       \
        return old;                                                                             \
    }                                                                                           \
    BUILTIN type atomic_fetch_##key##_explicit(volatile space atomic_##type *object,            \
                                               type operand, memory_order order,                \
                                               memory_scope scope) {                            \
        SIGNED(type) bits = AS(SIGNED(type), operand), old, new;                                \
        if (RARELY(operand != operand)) {                                                       \
            return replace_nan_by_##key(object, operand);                                       \
        } else if (bits >= 0) {                                                                 \
            old = ORDERED(__atomic_fetch_##key, (volatile space SIGNED(type) *)object, bits);   \
            new = key(old, bits);                                                               \
        } else {                                                                                \
            old = ORDERED(__atomic_fetch_##opposite, PLAIN(space, type), bits);                 \
            new = opposite((UNSIGNED(type))old, (UNSIGNED(type))bits);                          \
        }                                                                                       \
        return RARELY(isnan(AS(type, new))) ? replace_nan_by_##key(object, operand)             \
                                            : AS(type, old);                                    \
    }                                                                                           \
    DEFINE_SHORT_FORMS(type, atomic_fetch_##key,                                                \
                       (volatile space atomic_##type *object, type operand), (object, operand))

// A GPU's atomic sum of floats flushes denormals, which cannot matter beside an operand of this size.
#ifdef CROSSCL_ARCH_NVPTX64
#define MAY_FLUSH(operand) (sizeof(operand) == 4 && fabs(operand) < 0x1p-100f)
#else
#define MAY_FLUSH(operand) false
#endif

#define DEFINE_REAL_SUM(key, sign, space, type)                                                 \
    BUILTIN type atomic_fetch_##key##_explicit(volatile space atomic_##type *object,            \
                                               type operand, memory_order order,                \
                                               memory_scope scope) {                            \
        if (!RARELY(MAY_FLUSH(operand))) {                                                      \
            return ORDERED(__atomic_fetch_##key, (volatile space type *)object, operand);       \
        }                                                                                       \
        bool relaxed = order == memory_order_relaxed;                                           \
        type old = AS(type, ORDERED(__atomic_load_n, PLAIN(space, type)));                      \
        /* Zeros are common operands, and work-items must not compete to change nothing. */     \
        while (!(relaxed && AS(UNSIGNED(type), old sign operand) == AS(UNSIGNED(type), old)) && \
               !compare_exchange(object, &old, old sign operand, relaxed)) {                    \
        }                                                                                       \
        return old;                                                                             \
    }                                                                                           \
    DEFINE_SHORT_FORMS(type, atomic_fetch_##key,                                                \
                       (volatile space atomic_##type *object, type operand), (object, operand))

#define DEFINE_REAL_FETCHES(space, type)       \
    DEFINE_REAL_SUM(add, +, space, type)       \
    DEFINE_REAL_SUM(sub, -, space, type)       \
    DEFINE_REAL_EXTREME(min, max, space, type) \
    DEFINE_REAL_EXTREME(max, min, space, type)

#define DEFINE_REAL(type) DEFINE_OBJECT(type) EACH_SHARED_SPACE(DEFINE_REAL_FETCHES, type)

#define DEFINE_INTEGER(type) DEFINE_OBJECT(type) EACH_SHARED_SPACE(DEFINE_FETCHES, type, type)

// atomic_uintptr_t and atomic_intptr_t also take an operand of the other signedness.
#define DEFINE_MIXED_SIGNS(type) \
    EACH_SHARED_SPACE(DEFINE_FETCHES, type, u##type) \
    EACH_SHARED_SPACE(DEFINE_FETCHES, u##type, type)

DEFINE_INTEGER(int)
DEFINE_INTEGER(uint)
DEFINE_REAL(float)
#if __SIZEOF_POINTER__ == 4
DEFINE_MIXED_SIGNS(int)
#endif

#ifdef cl_khr_int64_base_atomics
DEFINE_INTEGER(long)
DEFINE_INTEGER(ulong)
#ifdef cl_khr_fp64
DEFINE_REAL(double)
#endif
#if __SIZEOF_POINTER__ == 8
DEFINE_MIXED_SIGNS(long)
#endif
#endif

#define DEFINE_FLAG(space, ...)                                                                  \
    BUILTIN bool atomic_flag_test_and_set_explicit(volatile space atomic_flag *object,           \
                                                   memory_order order, memory_scope scope) {     \
        return atomic_exchange_explicit(object, 1, order, scope);                                \
    }                                                                                            \
    BUILTIN void atomic_flag_clear_explicit(volatile space atomic_flag *object,                  \
                                            memory_order order, memory_scope scope) {            \
        atomic_store_explicit(object, 0, order, scope);                                          \
    }                                                                                            \
    DEFINE_SHORT_FORMS(bool, atomic_flag_test_and_set, (volatile space atomic_flag *object),     \
                       (object))                                                                 \
    DEFINE_SHORT_FORMS(void, atomic_flag_clear, (volatile space atomic_flag *object), (object))

EACH_SHARED_SPACE(DEFINE_FLAG)
