// The formulas of gjk_lanes.h, with a pair in each lane. Each pair may have a different hull, so
// the search for a hull's support point has a vertex in each lane instead.
#include "geometry/gjk_lanes.h"
#include "simd/vectors.h"

static uint32_t farthest_vertex(const kb_hull *hull, kb_vec3 direction) {
    kb_floats most = kb_splat(-INFINITY);
    kb_ints farthest = kb_splat_int(0);
    for (uint32_t i = 0; i < hull->vertex_count; i += KB_LANES) {
        const kb_wide3 vertex = {kb_load(hull->vertex[0] + i), kb_load(hull->vertex[1] + i),
                                 kb_load(hull->vertex[2] + i)};
        const kb_floats along = kb_wide_dot(vertex, kb_wide_splat(direction));
        farthest = kb_select_ints(kb_greater(along, most), kb_lane_numbers() + i, farthest);
        most = kb_lanes_max(along, most);
    }
    const kb_mask beaten = kb_less(most, kb_splat(kb_highest_lane(most)));
    return kb_least_in_all_lanes(kb_or_where(beaten, farthest, kb_splat_int(UINT32_MAX)))[0];
}

const kb_gjk_kernels KB_KERNELS(kb_gjk_kernels) = {cast};
