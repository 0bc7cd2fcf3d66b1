// Rays for any mesh, generated or from a file. Every length is a fraction of the diagonal of the
// mesh's AABB, so the mesh's unit does not matter.
#pragma once

#include "workloads/workload.h"

#include <kinebench/rays.h>

typedef enum kb_ray_kind {
    // From points just off the surfaces, on either side, in uniform directions.
    KB_RAYS_FROM_SURFACES,
    // Each joins two points that lie a little in front of the surfaces.
    KB_RAYS_BETWEEN_POINTS,
    // Square images from pinhole cameras. Each image is in tiles of 4 x 4 pixels, so that any 4, 8
    // or 16 rays in line are neighbours.
    KB_RAYS_FROM_CAMERAS,
} kb_ray_kind;

// SoA columns. Directions have unit length.
typedef struct kb_mesh_rays {
    uint32_t count;
    float *origin[3], *direction[3], *range;
    float diagonal; // of the mesh's AABB
    float epsilon;  // in metres: more than any rounding error of a point of the mesh
} kb_mesh_rays;

// The mesh must have a triangle. Freeing is safe after a failure, and on rays of all zeros.
KB_API kb_status kb_generate_mesh_rays(kb_mesh_rays *rays, kb_ray_kind kind, const kb_mesh *mesh,
                                       uint64_t seed);
// The same, with the setup's seed and the length of batch that its size has.
KB_API kb_status kb_generate_workload_rays(kb_mesh_rays *rays, kb_ray_kind kind,
                                           const kb_mesh *mesh, const kb_workload_setup *setup);
KB_API void kb_free_mesh_rays(kb_mesh_rays *rays);

// For the ray calls, on all of the runtime's threads.
KB_API kb_rays kb_mesh_ray_batch(const kb_mesh_rays *rays);

static inline kb_vec3 kb_mesh_ray_origin(const kb_mesh_rays *rays, uint32_t ray) {
    return kb_v3(rays->origin[0][ray], rays->origin[1][ray], rays->origin[2][ray]);
}

static inline kb_vec3 kb_mesh_ray_direction(const kb_mesh_rays *rays, uint32_t ray) {
    return kb_v3(rays->direction[0][ray], rays->direction[1][ray], rays->direction[2][ray]);
}

// `area_up_to` has, for each triangle, the sum of the areas up to and including its own.
uint32_t kb_triangle_by_area(const double *area_up_to, uint32_t count, kb_random *random);
kb_vec3 kb_random_triangle_point(kb_vec3 a, kb_vec3 b, kb_vec3 c, kb_random *random);

// Where the first hit of a ray can be, for any correct code. A ray that passes within `epsilon` of
// an edge may hit or miss. So `least` is to the first triangle that it may hit, and `most` to the
// first that it must hit. Each is infinite when there is no such triangle within the range.
typedef struct kb_hit_interval {
    float least, most;
} kb_hit_interval;

// By testing every triangle, with none of the core's code.
KB_API kb_hit_interval kb_brute_force_hit(const kb_mesh *mesh, kb_vec3 origin, kb_vec3 direction,
                                          float range, float epsilon);
