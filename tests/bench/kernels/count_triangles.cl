// Intersects the sorted neighbour lists at both ends of each edge. Each group writes one count.
__kernel void count_triangles(__global const int* row_start, __global const int* source,
                              __global const int* target, const int num_edges, __global uint* counts) {
  __local uint total;
  if (get_local_id(0) == 0) total = 0;
  barrier(CLK_LOCAL_MEM_FENCE);

  uint found = 0;
  for (int e = get_global_id(0); e < num_edges; e += get_global_size(0)) {
    int a = row_start[source[e]], a_end = row_start[source[e] + 1];
    int b = row_start[target[e]], b_end = row_start[target[e] + 1];
    while (a < a_end && b < b_end) {
      int u = target[a], v = target[b];
      if (u < v) {
        ++a;
      } else if (u > v) {
        ++b;
      } else {
        ++found;
        ++a;
        ++b;
      }
    }
  }

  if (found) atomic_add(&total, found);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_local_id(0) == 0) counts[get_group_id(0)] = total;
}
