// Barriers and memory fences.

#include "builtin.h"

// Orders a work-item's accesses as its own group sees them.
HELPER void fence_in_group(void) {
#ifdef CROSSCL_ARCH_NVPTX64
    __asm__ volatile("membar.cta;" ::: "memory");
#else
    // One thread runs a whole group, so this only has to restrain the compiler. It is the cheapest
    // fence that does.
    __atomic_thread_fence(__ATOMIC_ACQ_REL);
#endif
}

BUILTIN void atomic_work_item_fence(cl_mem_fence_flags flags, memory_order order,
                                    memory_scope scope) {
    if (order == memory_order_relaxed) {
        return;
    }
    if (flags == CLK_LOCAL_MEM_FENCE || scope == memory_scope_work_group ||
        scope == memory_scope_sub_group) {
        fence_in_group();
    } else if (order == memory_order_seq_cst) {
        __atomic_thread_fence(__ATOMIC_SEQ_CST);
    } else {
        __atomic_thread_fence(__ATOMIC_ACQ_REL);
    }
}

// The specification limits these to the group, but programs use them to publish results to other
// groups, and other drivers let them.
BUILTIN void mem_fence(cl_mem_fence_flags flags) {
    atomic_work_item_fence(flags, memory_order_acq_rel, memory_scope_device);
}

BUILTIN void read_mem_fence(cl_mem_fence_flags flags) {
    atomic_work_item_fence(flags, memory_order_acquire, memory_scope_device);
}

BUILTIN void write_mem_fence(cl_mem_fence_flags flags) {
    atomic_work_item_fence(flags, memory_order_release, memory_scope_device);
}

BUILTIN void barrier(cl_mem_fence_flags flags) {
    __crosscl_barrier();
}

BUILTIN void work_group_barrier(cl_mem_fence_flags flags) {
    __crosscl_barrier();
}

BUILTIN void work_group_barrier(cl_mem_fence_flags flags, memory_scope scope) {
    bool beyond_group = scope != memory_scope_work_group && (flags & CLK_GLOBAL_MEM_FENCE);
    if (beyond_group) {
        __atomic_thread_fence(__ATOMIC_RELEASE);
    }
    __crosscl_barrier();
    if (beyond_group) {
        __atomic_thread_fence(__ATOMIC_ACQUIRE);
    }
}
