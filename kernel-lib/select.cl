// The relational functions that work on every type. Those that compare reals are under math/.

#include "builtin.h"

#define DEFINE_SELECTS(type, ...)                                                    \
    BUILTIN type select(type if_false, type if_true, SIGNED(type) condition) {       \
        return condition ? if_true : if_false;                                       \
    }                                                                                \
    BUILTIN type select(type if_false, type if_true, UNSIGNED(type) condition) {     \
        return condition ? if_true : if_false;                                       \
    }                                                                                \
    BUILTIN type bitselect(type if_clear, type if_set, type mask) {                  \
        UNSIGNED(type) base = AS(UNSIGNED(type), if_clear);                          \
        UNSIGNED(type) changes = base ^ AS(UNSIGNED(type), if_set);                  \
        UNSIGNED(type) result = base ^ (changes & AS(UNSIGNED(type), mask));         \
        return AS(type, result);                                                     \
    }

EACH_TYPE(DEFINE_SELECTS)

#define DEFINE_TEST(name, combine, type)                     \
    BUILTIN int name(type x) {                               \
        return x < 0;                                        \
    }                                                        \
    BUILTIN int name(type##2 x) {                            \
        return name((type)(x.x combine x.y));                \
    }                                                        \
    BUILTIN int name(type##3 x) {                            \
        return name((type)(x.x combine x.y combine x.z));    \
    }                                                        \
    BUILTIN int name(type##4 x) {                            \
        return name(x.lo combine x.hi);                      \
    }                                                        \
    BUILTIN int name(type##8 x) {                            \
        return name(x.lo combine x.hi);                      \
    }                                                        \
    BUILTIN int name(type##16 x) {                           \
        return name(x.lo combine x.hi);                      \
    }

#define DEFINE_TESTS(type) DEFINE_TEST(any, |, type) DEFINE_TEST(all, &, type)

DEFINE_TESTS(char)
DEFINE_TESTS(short)
DEFINE_TESTS(int)
DEFINE_TESTS(long)
