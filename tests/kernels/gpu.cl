// Kernels for what a GPU does differently from a CPU.

// Counts each work-item at a place that its global id gives.
#define COUNT_VISIT(visits)                                                        \
    size_t x = get_global_id(0) - get_global_offset(0);                            \
    size_t y = get_global_id(1) - get_global_offset(1);                            \
    size_t z = get_global_id(2) - get_global_offset(2);                            \
    size_t place = (z * get_global_size(1) + y) * get_global_size(0) + x;          \
    visits[place] += 1 + get_global_id(0) + 3 * get_global_id(1) + 5 * get_global_id(2)

kernel void visit_without_groups(global uint *visits) {
    COUNT_VISIT(visits);
}

kernel void visit_in_groups(global uint *visits) {
    for (uint axis = 0; axis < 3; axis++) {
        size_t start = get_group_id(axis) * get_enqueued_local_size(axis);
        size_t left = get_global_size(axis) - start;
        bool is_last = get_group_id(axis) == get_num_groups(axis) - 1;
        if (start + get_local_id(axis) + get_global_offset(axis) != get_global_id(axis) ||
            get_local_size(axis) != (is_last ? left : get_enqueued_local_size(axis))) {
            return;
        }
    }
    COUNT_VISIT(visits);
}

typedef struct {
    char tag;
    int4 weights;
    short table[6];
} settings;

constant int built_in[] = {100, 200};

kernel void arguments(local char *bytes, constant int *first, settings given, local int *words,
                      constant int *second, char3 small, global int *out) {
    local int own[64];
    size_t item = get_local_id(0), mirror = get_local_size(0) - 1 - item;
    constant int *chosen = item % 3 == 0 ? first : item % 3 == 1 ? second : built_in;
    bytes[item] = item;
    words[item] = chosen[1];
    own[item] = given.table[item % 6];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] =
        bytes[mirror] + words[mirror] + own[mirror] + given.tag * given.weights.w + small.z;
}

kernel void count(global uint *counts, global ulong *total) {
    local uint in_group;
    in_group = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_inc(&in_group);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_max(&counts[0], in_group);
    atomic_fetch_add((global atomic_uint *)&counts[1], 2);
    atom_add(total, (ulong)get_global_id(0) << 32);
}

kernel void print(int number) {
    printf("%d %.2f %v2hd %s\n", number, number / 4.0f, (short2)(1, -2), "text");
}

#ifdef WITH_INLINE_PTX
kernel void inline_ptx(global double *out, short step) {
    ulong product;
    ushort next;
    float root;
    double wide;
    asm("mul.wide.u32 %0, %1, %1;" : "=l"(product) : "r"((uint)get_global_id(0)));
    asm("add.u16 %0, %1, 1;" : "=h"(next) : "h"(step));
    asm("sqrt.rn.f32 %0, %2; cvt.f64.f32 %1, %0;" : "=f"(root), "=d"(wide) : "f"((float)product));
    out[next] = root + wide;
}
#endif
