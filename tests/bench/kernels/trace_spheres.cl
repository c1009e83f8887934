// Mirror-like spheres under one light, with up to three bounces.
typedef struct { float3 origin, direction; } Ray;
typedef struct { float4 shape; float4 colour; } Sphere;

float distance_to(const Sphere *sphere, const Ray *ray) {
    float3 gap = sphere->shape.xyz - ray->origin;
    float along = dot(gap, ray->direction);
    float inside = along * along - dot(gap, gap) + sphere->shape.w * sphere->shape.w;
    if (inside < 0.0f) return 0.0f;
    return along - sqrt(inside);
}

bool nearest_hit(__constant Sphere *spheres, int count, const Ray *ray, float *t, int *id) {
    *t = INFINITY;
    for (int i = 0; i < count; i++) {
        Sphere sphere = spheres[i];
        float hit = distance_to(&sphere, ray);
        if (hit > 0.01f && hit < *t) {
            *t = hit;
            *id = i;
        }
    }
    return *t < INFINITY;
}

__kernel void trace_spheres(__constant Sphere *spheres, const int count, const int width, const int height,
                            __global float3 *image) {
    unsigned int pixel = get_global_id(0);
    float2 screen = (float2)(pixel % width, pixel / width) / (float2)(width, height) - 0.5f;
    Ray ray = {(float3)(0.0f), normalize((float3)(screen, 1.0f))};
    float3 colour = 0.0f, filter = 1.0f;
    for (int bounce = 0; bounce < 3; bounce++) {
        float t;
        int id = 0;
        if (!nearest_hit(spheres, count, &ray, &t, &id)) {
            colour += filter * 0.2f;
            break;
        }
        ray.origin += ray.direction * t;
        float3 normal = normalize(ray.origin - spheres[id].shape.xyz);
        filter *= spheres[id].colour.xyz;
        colour += filter * max(dot(normal, (float3)(0.0f, 0.6f, -0.8f)), 0.0f);
        ray.direction -= 2.0f * dot(ray.direction, normal) * normal;
    }
    image[pixel] = colour;
}
