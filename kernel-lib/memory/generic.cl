// The functions that ask where a generic pointer points.

#include "builtin.h"

// SPIR's numbers.
enum { PRIVATE_SPACE = 0, GLOBAL_SPACE = 1, LOCAL_SPACE = 3 };

// The compiler answers this at once wherever it can trace the pointer.
PRIMITIVE int __crosscl_space_of(const generic void *pointer);

// Clang calls these for to_global, to_local and to_private.
#define DEFINE_CAST(space, number)                                                    \
    space void *__to_##space(generic void *pointer) {                                 \
        return __crosscl_space_of(pointer) == number ? AS(space void *, pointer) : 0; \
    }

DEFINE_CAST(global, GLOBAL_SPACE)
DEFINE_CAST(local, LOCAL_SPACE)
DEFINE_CAST(private, PRIVATE_SPACE)

BUILTIN cl_mem_fence_flags get_fence(const generic void *pointer) {
    return __crosscl_space_of(pointer) == LOCAL_SPACE ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE;
}

BUILTIN cl_mem_fence_flags get_fence(generic void *pointer) {
    return get_fence((const generic void *)pointer);
}

BUILTIN void wait_group_events(int count, generic event_t *events) {
    __crosscl_barrier();
}
