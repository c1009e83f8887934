// Each kernel makes the compiler meet one kind of LLVM IR, or call one kind of support helper.

kernel void divide(global const long2 *pairs, global long *out) {
    long a = pairs[get_global_id(0)].x, b = pairs[get_global_id(0)].y;
    out += 8 * get_global_id(0);
    out[0] = a / b;
    out[1] = a % b;
    out[2] = (ulong)a / (ulong)b;
    out[3] = (ulong)a % (ulong)b;
    out[4] = (int)a / ((int)b | 2);
    out[5] = (int)a % ((int)b | 4);
    out[6] = (uint)a / ((uint)b | 2);
    out[7] = (uint)a % ((uint)b | 4);
}

kernel void convert_longs(global const long2 *pairs, global long *out) {
    long a = pairs[get_global_id(0)].x, b = pairs[get_global_id(0)].y;
    out += 8 * get_global_id(0);
    out[0] = as_uint((float)a);
    out[1] = as_uint((float)(ulong)a);
    out[2] = as_long((double)a);
    out[3] = as_long((double)(ulong)a);
    out[4] = (long)((float)b * 0.75f);
    out[5] = (ulong)((float)(ulong)b * 0.75f);
    out[6] = (long)((double)b * 0.75);
    out[7] = (ulong)((double)(ulong)b * 0.75);
}

kernel void clang_builtins(global const long2 *pairs, global long *out) {
    long a = pairs[get_global_id(0)].x, b = pairs[get_global_id(0)].y;
    float x = (short)a / 16.0f * 0.5f;
    double y = (int)b * 0.125;
    ushort bits;
    out += 8 * get_global_id(0);
    out[0] = as_uint(__builtin_floorf(x));
    out[1] = as_uint(__builtin_rintf(x));
    out[2] = as_long(__builtin_ceil(y));
    out[3] = as_long(__builtin_trunc(y));
    out[4] = as_uint(__builtin_fmaf(x, (short)b, 0.1f));
    out[5] = as_long(__builtin_fma(y, y, 0.1));
    __builtin_store_halff((char)a * 0.25f, (half *)&bits);
    out[6] = as_uint(__builtin_load_halff((half *)&bits));
    out[7] = as_uint(__builtin_fminf(x, (a & 1) ? NAN : 3.0f));
}

kernel void expanded_intrinsics(global const long2 *pairs, global long *out) {
    long a = pairs[get_global_id(0)].x, b = pairs[get_global_id(0)].y, wide;
    int narrow;
    ulong unsigned_wide;
    out += 8 * get_global_id(0);
    out[0] = __builtin_add_overflow(a, b, &wide);
    out[1] = __builtin_sub_overflow(a, b, &wide);
    out[2] = __builtin_mul_overflow((int)a, (int)b, &narrow);
    out[3] = __builtin_mul_overflow((ulong)a, (ulong)b, &unsigned_wide);
    out[4] = (a > b) - (a < b);
    // These classes are NaN and negative subnormal; then negative normal, zero and infinity.
    out[5] = __builtin_isfpclass(as_double(a), 0x13);
    out[6] = __builtin_isfpclass(as_float((int)a), 0x26c);
    out[7] = __builtin_reduce_max(as_short4(a));
}

typedef struct {
    char tag;
    float4 vector;
    constant int *number;
} entry;

constant int numbers[] = {3, 1, 4, 1, 5};
constant entry entries[] = {{7, (float4)(1, 2, 3, 4), numbers + 2}, {9, (float4)(8), numbers + 4}};

kernel void constants_and_blocks(global const long2 *pairs, global long *out) {
    long a = pairs[get_global_id(0)].x, b = pairs[get_global_id(0)].y;
    entry chosen = entries[a & 1];
    uchar bytes[400];
    __builtin_memset(bytes, (uchar)b, sizeof bytes);
    for (int i = 0; i < 40; i++) {
        bytes[i] = i;
    }
    __builtin_memmove(bytes + (a & 7), bytes + (b & 7), a >> 3 & 31);
    out += 8 * get_global_id(0);
    out[0] = chosen.tag;
    out[1] = chosen.vector.z;
    out[2] = *chosen.number;
    out[3] = sizeof chosen;
    out[4] = bytes[5];
    out[5] = bytes[12];
    out[6] = bytes[30];
    out[7] = bytes[40 + (a & 255)];
}
