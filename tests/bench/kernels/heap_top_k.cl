// Each item keeps its row's k smallest distances in a private heap, and then sorts them out of it.
#define MAX_K 32

typedef struct {
    float dist;
    int index;
} Neighbour;

// Puts `item` in place of the root.
void siftDown(Neighbour *heap, int size, Neighbour item) {
    int parent = 0;
    for (int child = 1; child < size; child = 2 * parent + 1) {
        if (child + 1 < size && heap[child + 1].dist > heap[child].dist) child++;
        if (heap[child].dist <= item.dist) break;
        heap[parent] = heap[child];
        parent = child;
    }
    heap[parent] = item;
}

__kernel void heap_top_k(__global const float *distances, __global int *indices, int rows, int columns, int k) {
    int row = get_global_id(0);
    if (row >= rows) return;

    Neighbour heap[MAX_K];
    for (int i = 0; i < k; i++) {
        heap[i].dist = INFINITY;
        heap[i].index = -1;
    }
    for (int i = 0; i < columns; i++) {
        Neighbour candidate = {distances[(size_t)row * columns + i], i};
        if (candidate.dist < heap[0].dist) siftDown(heap, k, candidate);
    }
    for (int i = k - 1; i >= 0; i--) {
        indices[row * k + i] = heap[0].index;
        siftDown(heap, i, heap[i]);
    }
}
