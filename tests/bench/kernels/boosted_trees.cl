// Scores each row with an ensemble of decision trees. A missing feature is a NaN.
struct Node {
  float value;  // A threshold, or a leaf's score.
  ushort left;  // From the tree's root, and 0 in a leaf. The right child follows it.
  uchar feature;
  uchar missing_goes_left;
};

float Predict(__global const struct Node* tree, __global const float* row) {
  struct Node node = tree[0];
  while (node.left != 0) {
    const float x = row[node.feature];
    const bool go_left = isnan(x) ? node.missing_goes_left : x < node.value;
    node = tree[node.left + !go_left];
  }
  return node.value;
}

__kernel void boosted_trees(__global const struct Node* nodes, __global const uint* roots, uint num_trees,
                            __global const float* rows, uint num_features, __global float* probability) {
  const size_t row = get_global_id(0);
  float margin = 0.0f;
  for (uint t = 0; t < num_trees; ++t) {
    margin += Predict(nodes + roots[t], rows + row * num_features);
  }
  probability[row] = 1.0f / (1.0f + exp(-margin));
}
