// One pass of a merge sort: each key finds its rank in the neighbouring run.
uint rank_in(global const float *run, uint length, float key, bool after_equals) {
    uint low = 0, high = length;
    while (low < high) {
        uint middle = (low + high) / 2;
        if (run[middle] < key || (after_equals && run[middle] == key))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

kernel void merge_runs(global const float *in, global float *out, uint length) {
    uint i = get_global_id(0);
    uint run = i / length;
    float key = in[i];
    uint rank = rank_in(in + (run ^ 1) * length, length, key, run & 1);
    out[(run & ~1u) * length + i % length + rank] = key;
}
