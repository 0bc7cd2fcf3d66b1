// The scalar twin of gjk.h: the formulas of gjk_lanes.h for one pair, and one vertex, at a time.
#include "geometry/gjk_lanes.h"

static uint32_t farthest_vertex(const kb_hull *hull, kb_vec3 direction) {
    float most = -INFINITY;
    uint32_t farthest = 0;
    for (uint32_t i = 0; i < hull->vertex_count; i++) {
        const kb_vec3 vertex = {hull->vertex[0][i], hull->vertex[1][i], hull->vertex[2][i]};
        const float along = kb_dot(vertex, direction);
        farthest = along > most ? i : farthest;
        most = kb_max(along, most);
    }
    return farthest;
}

const kb_gjk_kernels KB_KERNELS(kb_gjk_kernels) = {cast};
