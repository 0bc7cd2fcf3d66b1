// Rays against general solids: capsules, hulls and compounds. The record of such a solid is a box
// that bounds it, and intersect.h tests that box first, like any other. The tests here take the
// hits that this leaves, and move them on to the solid itself.
//
//     capsule     The infinite cylinder, and then the ball at the end where the ray enters that.
//                 Each lane has a different ray and capsule.
//     hull        The ray is clipped by the plane of each face, a vector of faces at a time.
//     Haines,
//                 "Fast Ray-Convex Polyhedron Intersection", Graphics Gems II, 1991.
//     compound    The parts' bounding spheres are culled, a vector at a time. Each part that is
//     left
//                 gets a record of its own, and is tested as any solid is.
//
// On the way in, a hit has the box's epsilon, and the t at which the ray is that far in front of
// the box. On the way out, a miss has an infinite t.
#pragma once

#include "raycast/intersect.h"

// A hull of n vertices has at most 2n − 4 faces.
#define KB_PADDED_FACES (2 * KB_MAX_HULL_VERTICES)

// A ray in the principal frame of a solid.
typedef struct kb_local_ray {
    kb_vec3 origin, direction;
} kb_local_ray;

// Where a ray is behind every face of a hull. The names are those of a box's slabs.
typedef struct kb_face_clip {
    float entry, early, exit;
    float late;    // of the faces but the one that is hit
    uint32_t face; // that is hit
} kb_face_clip;

typedef struct kb_general_kernels {
    // For the tests whose numbers are in `chosen`, which is padded as by kb_pad_list.
    void (*test_capsules)(const kb_ray *rays, const kb_solid *solids, kb_test_list tests,
                          const uint32_t *chosen, uint32_t count, kb_hit *hits);
    // Returns false, and may leave `clip` unfinished, if the ray misses or ends in front.
    bool (*clip_by_faces)(const kb_hull *hull, const kb_local_ray *ray, float t_max, float epsilon,
                          kb_face_clip *clip);
    // The tight AABB of a hull that is turned to these axes.
    kb_extent (*hull_extent)(const kb_hull *hull, const kb_axes *axes);
    // Lists in order the parts that may be within `margin` of the ray, and returns how many. The
    // list needs a vector of slack.
    uint32_t (*list_parts)(const kb_geometry *compound, const kb_local_ray *ray, float t_max,
                           float margin, uint32_t *parts);
} kb_general_kernels;

KB_DECLARE_KERNELS(kb_general_kernels)

// One test each. The first is the scalar twin's.
void kb_intersect_capsule(const kb_ray *ray, const kb_solid *capsule, kb_hit *hit);
void kb_intersect_hull(kb_isa isa, const kb_ray *ray, const kb_solid *solid, const kb_hull *hull,
                       kb_hit *hit);

// The record of a compound's part, in the world. It has no layer.
kb_solid kb_part_record(const kb_solid *compound, const kb_placed_form *part);

static inline kb_local_ray kb_ray_in_frame(const kb_ray *ray, const kb_solid *solid) {
    const kb_axes axes = kb_solid_axes(solid);
    return (kb_local_ray){kb_to_local(axes, kb_sub(ray->origin, solid->centre)),
                          kb_to_local(axes, ray->direction)};
}

static inline kb_vec3 kb_hull_vector(const float *const columns[3], uint32_t i) {
    return kb_v3(columns[0][i], columns[1][i], columns[2][i]);
}
