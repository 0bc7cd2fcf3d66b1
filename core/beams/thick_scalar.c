// Lists the tests of thick beams against solids, one work item at a time. thick_simd.c
// has the same functions in the same order. Both only cull, so their bits need not agree.
//
// Most rays of a thick beam miss a solid whose AABB the beam touches. The rays are parallel, so one
// silhouette of the solid serves them all, and costs much less than a primitive test for each. This
// is the separating axis test of a line and a box, whose axes are direction × (each box axis). A
// capsule, a hull or a compound has the silhouette of the box that bounds it.
#include "beams/thick.h"

// Seen along a beam, a box is a hexagon, the intersection of three strips. A sphere is a disc.
typedef struct silhouette {
    kb_vec3 centre;
    kb_vec3 across[3];    // the normal of each strip, not of length 1
    float half_width[3];  // of each strip, times the length of its normal
    float radius_squared; // infinite for a box
} silhouette;

static silhouette silhouette_of(const kb_solid *solid, kb_vec3 direction, float margin) {
    const float d[3] = {kb_dot(solid->side[0].axis, direction),
                        kb_dot(solid->side[1].axis, direction),
                        kb_dot(solid->side[2].axis, direction)};
    float radius = solid->side[0].half + margin;
    silhouette s;
    s.centre = solid->centre;
    s.radius_squared = solid->tag & KB_SOLID_SPHERE ? radius * radius : INFINITY;
    for (int i = 0; i < 3; i++) {
        int j = (i + 1) % 3, k = (i + 2) % 3;
        s.across[i] =
            kb_sub(kb_scale(solid->side[j].axis, d[k]), kb_scale(solid->side[k].axis, d[j]));
        s.half_width[i] =
            solid->side[j].half * fabsf(d[k]) + solid->side[k].half * fabsf(d[j]) + margin;
    }
    return s;
}

// w is (origin − centre) × direction in the solid's frame, so its length is the distance of the ray
// from the centre.
static bool misses_silhouette(const silhouette *s, kb_vec3 origin) {
    kb_vec3 from_centre = kb_sub(origin, s->centre);
    kb_vec3 w = {kb_dot(from_centre, s->across[0]), kb_dot(from_centre, s->across[1]),
                 kb_dot(from_centre, s->across[2])};
    bool misses = kb_dot(w, w) > s->radius_squared; // joined with |, to avoid mispredictions
    misses |= fabsf(w.x) > s->half_width[0];
    misses |= fabsf(w.y) > s->half_width[1];
    misses |= fabsf(w.z) > s->half_width[2];
    return misses;
}

// Is the solid too far from the centre's origin for a visibility ray of this length to reach it?
static bool is_out_of_reach(const kb_solid *solid, kb_vec3 from_centre, float length) {
    kb_vec3 separation =
        kb_sub(kb_abs(kb_to_local(kb_solid_axes(solid), from_centre)), kb_solid_half(solid));
    return kb_max(kb_max(separation.x, separation.y), separation.z) > length;
}

static uint32_t list_solid_tests(kb_ray_batch *batch, const uint32_t *work, uint32_t count) {
    kb_primitive_tests *tests = &batch->tests;
    uint32_t used = 0, listed = 0;
    for (; used < count && listed < KB_TESTS_PER_PASS; used++) {
        const kb_ray_query *query = &batch->queries[kb_work_query(work[used])];
        const kb_solid *solid = &batch->records.solids[kb_work_target(work[used])];
        const kb_ray *rays = kb_ray_at(batch, query->ray_offset);
        uint32_t solid_offset = kb_work_target(work[used]) * KB_PRIMITIVE_FLOATS;

        kb_vec3 from_centre = kb_sub(rays->origin, solid->centre);
        float margin =
            (rays->origin_error + kb_magnitude(solid->centre) * KB_POSITION_ERROR) *
                KB_MARGIN_ORIGIN_ERRORS +
            (kb_magnitude(from_centre) + kb_magnitude(kb_solid_half(solid)) + query->radius) *
                KB_CULL_MARGIN;
        bool near = !is_out_of_reach(solid, from_centre, query->radius + margin);
        silhouette s = silhouette_of(solid, rays->direction, margin);

        // The centre ray and the rim rays, then the visibility rays.
        for (uint32_t n = 0; n <= query->displaced_rays; n++) {
            bool culled = misses_silhouette(&s, rays[n].origin);
            culled |= query->occluded >> n & 1;
            tests->ray_offsets[listed] = query->ray_offset + n * KB_RAY_FLOATS;
            tests->primitive_offsets[listed] = solid_offset;
            listed += !culled;
        }
        if (near)
            listed = kb_list_adjacent_rays(tests, listed, kb_visibility_offset(query),
                                           query->displaced_rays, solid_offset);
    }
    kb_end_test_list(tests, listed);
    return used;
}

const kb_thick_kernels KB_KERNELS(kb_thick_kernels) = {.list_solid_tests = list_solid_tests};
