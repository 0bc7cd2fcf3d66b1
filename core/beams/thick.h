// Thick beams. A segment of a thick beam is a packet of rays, which traverses the BVH once, as one
// ray with the beam's radius. The rays of a packet lie in the batch in this order:
//
//     centre ray | n rim rays | n visibility rays
//
// Rim rays are parallel to the centre ray, and start on a circle around its origin. Near a surface
// such a start may lie behind that surface. So visibility ray i is an any-hit ray from the centre's
// origin to the origin of rim ray i, and if it hits something, that rim ray is left out. The
// closest hit of the remaining rays is the hit of the beam.
//
// The query's `displaced_rays` is n, and bit i of its `occluded` belongs to ray i of the packet.
#pragma once

#include "raycast/stream.h"
#include <kinebench/beams.h>

_Static_assert(2 * KB_MAX_RAYS <= KB_MAX_PACKET_RAYS, "a thick beam fits in a packet");
_Static_assert(KB_MAX_RAYS <= 64, "`occluded` has a bit for each rim ray");

// Culling grows a primitive by this fraction of the lengths involved, which is many times the
// epsilon of a primitive test.
#define KB_CULL_MARGIN 0x1p-16F

// Unit vectors across a beam.
typedef struct kb_beam_frame {
    kb_vec3 right, up;
} kb_beam_frame;

kb_beam_frame kb_frame_of(kb_vec3 direction);

// The angles of `count` rim rays, cached for the next beam. All zeros is ready for use.
typedef struct kb_rim_angles {
    uint32_t count;
    float cosine[KB_MAX_RAYS], sine[KB_MAX_RAYS];
} kb_rim_angles;

// Makes the rim rays and visibility rays of the list's thick beams, from entry `first` on. Their
// centre rays must be ready.
void kb_start_thick_segments(kb_ray_batch *batch, const kb_active_list *list, uint32_t first,
                             kb_rim_angles *angles);

// kb_search_is_over, for a thick beam. `rays` is its centre ray. When the search is over with a
// hit, the ray that made the hit replaces the centre ray.
bool kb_thick_search_is_over(kb_ray_query *query, kb_ray *rays, const kb_raycast_scene *scene);

// The list functions of a batch that has thick beams. They also serve its thin beams.
kb_list_tests_fn kb_list_thick_triangle_tests;

typedef struct kb_thick_kernels {
    kb_list_tests_fn *list_solid_tests;
} kb_thick_kernels;

KB_DECLARE_KERNELS(kb_thick_kernels)

// The offset of a packet's first visibility ray.
static inline uint32_t kb_visibility_offset(const kb_ray_query *query) {
    return query->ray_offset + (1 + query->displaced_rays) * KB_RAY_FLOATS;
}

// Lists `count` adjacent rays against one primitive. Returns the list's new length.
static inline uint32_t kb_list_adjacent_rays(kb_primitive_tests *tests, uint32_t listed,
                                             uint32_t ray_offset, uint32_t count,
                                             uint32_t primitive_offset) {
    for (uint32_t i = 0; i < count; i++) {
        tests->ray_offsets[listed + i] = ray_offset + i * KB_RAY_FLOATS;
        tests->primitive_offsets[listed + i] = primitive_offset;
    }
    return listed + count;
}
