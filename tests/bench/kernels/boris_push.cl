// A relativistic particle-in-cell step in a periodic plane, in units of cells and of the speed of light.
typedef struct {
    float x, y;
    float ux, uy, uz;
    float charge_over_mass;
} particle_t;

typedef struct {
    int nx, ny;
    float dt;
} grid_t;

float3 interpolate(global const float *field, int corner, int pitch, float fx, float fy)
{
    float3 below = mix(vload3(corner, field), vload3(corner + 1, field), fx);
    float3 above = mix(vload3(corner + pitch, field), vload3(corner + pitch + 1, field), fx);
    return mix(below, above, fy);
}

kernel void boris_push(global const particle_t *before, global particle_t *after, global const float *electric,
                       global const float *magnetic, constant grid_t *grid)
{
    const uint n = get_global_id(0);
    particle_t p = before[n];

    const int i = (int)p.x, j = (int)p.y, pitch = grid->nx + 1;
    const float3 E = interpolate(electric, j * pitch + i, pitch, p.x - i, p.y - j);
    const float3 B = interpolate(magnetic, j * pitch + i, pitch, p.x - i, p.y - j);

    const float kick = 0.5f * grid->dt * p.charge_over_mass;
    float3 u = (float3)(p.ux, p.uy, p.uz) + kick * E;
    const float3 t = kick * rsqrt(1.0f + dot(u, u)) * B;
    const float3 s = 2.0f * t / (1.0f + dot(t, t));
    u += cross(u + cross(u, t), s) + kick * E;

    const float gamma = sqrt(1.0f + dot(u, u));
    p.x += grid->dt * u.x / gamma;
    p.y += grid->dt * u.y / gamma;
    p.x -= grid->nx * floor(p.x / grid->nx);
    p.y -= grid->ny * floor(p.y / grid->ny);
    p.ux = u.x;
    p.uy = u.y;
    p.uz = u.z;
    after[n] = p;
}
