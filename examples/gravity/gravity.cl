// The pull of all bodies on each one, and the energy of each group's bodies.

// 32 bytes, with `position` at 16, on every device. ARMv7's own C layout would make it 24.
typedef struct {
    float mass;
    float4 position;
} Body;

// `field` receives the acceleration in xyz and the potential in w. A group's size is a power of two.
kernel void gravity(global const Body *bodies, uint count, float softening, global float4 *field,
                    global float *energies, local Body *tile, local float *sums) {
    const uint item = get_global_id(0), member = get_local_id(0), size = get_local_size(0);
    const Body self = bodies[min(item, count - 1)];

    float4 sum = 0.0f;
    for (uint first = 0; first < count; first += size) {
        if (first + member < count) tile[member] = bodies[first + member];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint other = 0; other < min(size, count - first); other++) {
            const float3 gap = tile[other].position.xyz - self.position.xyz;
            const float nearness = rsqrt(dot(gap, gap) + softening);
            sum += tile[other].mass * nearness * (float4)(gap * nearness * nearness, -1.0f);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    // The bodies sit in a halo whose potential grows with the logarithm of the distance.
    const float spread = 1.0f + dot(self.position.xyz, self.position.xyz);
    sum += (float4)(-self.position.xyz / spread, 0.5f * log(spread));
    if (item < count) field[item] = sum;

    sums[member] = item < count ? self.mass * sum.w : 0.0f;
    for (uint reach = size / 2; reach > 0; reach /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (member < reach) sums[member] += sums[member + reach];
    }
    if (member == 0) energies[get_group_id(0)] = sums[0];
}
