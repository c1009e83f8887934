// Finds each ray's nearest box in a complete binary tree of boxes, with a private stack.
typedef struct { float4 low, high; } Box;

inline float entry_distance(const Box box, const float3 origin, const float3 inverse) {
  const float3 a = (box.low.xyz - origin) * inverse, b = (box.high.xyz - origin) * inverse;
  const float3 in = fmin(a, b), out = fmax(a, b);
  const float enter = fmax(fmax(in.x, in.y), in.z), leave = fmin(fmin(out.x, out.y), out.z);
  return enter <= leave ? enter : MAXFLOAT;
}

kernel void trace_hierarchy(global const Box *tree, int leaves, float4 eye, global float *depth) {
  const int2 pixel = (int2)(get_global_id(0), get_global_id(1));
  const int side = get_global_size(0);
  const float3 inverse = 1.0f / (float3)((convert_float2(pixel) + 0.5f) / side - 0.5f, 1.0f);
  int stack[32];
  int top = 0;
  stack[top++] = 1;
  float nearest = 10.0f;
  do {
    const int node = stack[--top];
    const float t = entry_distance(tree[node], eye.xyz, inverse);
    if (t >= nearest) continue;
    if (node >= leaves) {
      nearest = t;
    } else {
      stack[top++] = 2 * node + 1;
      stack[top++] = 2 * node;
    }
  } while (top > 0);
  depth[pixel.y * side + pixel.x] = nearest;
}
