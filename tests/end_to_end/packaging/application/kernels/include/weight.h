#define WEIGHT 2.5f
