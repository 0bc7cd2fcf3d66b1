#include "query/query.h"

// A sphere counts as a box without size, rounded by its radius.
static bool ball_touches(kb_vec3 centre, float radius, const kb_solid *solid, bool is_sphere) {
    kb_vec3 half = is_sphere ? kb_v3(0, 0, 0) : kb_solid_half(solid);
    float reach = is_sphere ? radius + solid->side[0].half : radius;
    kb_vec3 local = kb_to_local(kb_solid_axes(solid), kb_sub(centre, solid->centre));
    kb_vec3 gap = kb_highest(kb_sub(kb_abs(local), half), kb_v3(0, 0, 0));
    return kb_dot(gap, gap) <= reach * reach;
}

// Two boxes touch unless one of 15 axes separates them: three of each, or nine across their edges.
static bool boxes_touch(const kb_solid *a, const kb_solid *b) {
    kb_vec3 between = kb_sub(b->centre, a->centre);
    float offset[3], cosine[3][3], size[3][3]; // in a's frame; [i][j] is a's axis i on b's axis j
    for (int i = 0; i < 3; i++) {
        offset[i] = kb_dot(a->side[i].axis, between);
        for (int j = 0; j < 3; j++) {
            cosine[i][j] = kb_dot(a->side[i].axis, b->side[j].axis);
            size[i][j] = fabsf(cosine[i][j]);
        }
    }
    for (int i = 0; i < 3; i++) {
        kb_vec3 row = {size[i][0], size[i][1], size[i][2]};
        kb_vec3 column = {size[0][i], size[1][i], size[2][i]};
        if (fabsf(offset[i]) > a->side[i].half + kb_dot(row, kb_solid_half(b)) ||
            fabsf(kb_dot(b->side[i].axis, between)) >
                b->side[i].half + kb_dot(column, kb_solid_half(a)))
            return false;
    }
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++)
            size[i][j] += KB_PARALLEL_EDGE_SLACK;
    for (int i = 0; i < 3; i++) {
        for (int j = 0; j < 3; j++) {
            int i1 = (i + 1) % 3, i2 = (i + 2) % 3, j1 = (j + 1) % 3, j2 = (j + 2) % 3;
            float reach = a->side[i1].half * size[i2][j] + a->side[i2].half * size[i1][j] +
                          b->side[j1].half * size[i][j2] + b->side[j2].half * size[i][j1];
            if (fabsf(offset[i2] * cosine[i1][j] - offset[i1] * cosine[i2][j]) > reach)
                return false;
        }
    }
    return true;
}

static bool touches(const kb_query_record *query, const kb_solid *solid) {
    bool is_sphere = solid->tag & KB_SOLID_SPHERE;
    if (!(query->solid.tag >> (solid->tag & KB_SOLID_LAYER) & 1))
        return false;
    if (query->radius >= 0)
        return ball_touches(query->solid.centre, query->radius, solid, is_sphere);
    if (is_sphere)
        return ball_touches(solid->centre, solid->side[0].half, &query->solid, false);
    return boxes_touch(&query->solid, solid);
}

static uint32_t test(const kb_query_record *queries, const kb_solid *solids, const uint32_t *visits,
                     uint32_t count, uint32_t *kept) {
    uint32_t found = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t query = kb_work_query(visits[i]), body = kb_work_target(visits[i]);
        kept[found] = visits[i];
        found += touches(&queries[query], &solids[body]);
    }
    return found;
}

const kb_query_kernels KB_KERNELS(kb_query_kernels) = {test};
