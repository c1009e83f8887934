// Looks keys up in a table with linear probing. A slot whose key is 0 is empty.
typedef struct {
    ulong key;
    int value;
} Slot;

ulong scramble(ulong x) {
    x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9UL;
    x = (x ^ (x >> 27)) * 0x94D049BB133111EBUL;
    return x ^ (x >> 31);
}

int find(global const Slot *table, ulong mask, ulong key) {
    for (ulong at = scramble(key) & mask;; at = (at + 1) & mask) {
        if (table[at].key == key) return table[at].value;
        if (table[at].key == 0) return -1;
    }
}

kernel void hash_join(global const Slot *table, ulong mask, global const ulong *keys, global int *found) {
    size_t i = get_global_id(0);
    found[i] = find(table, mask, keys[i]);
}
