// The kernels of query.h, for one work item or one list at a time.
#include "query/query.h"

// `half` is the box's half extents, or zero for a sphere, whose radius is then part of `radius`.
static bool sphere_touches_box(kb_vec3 centre, float radius, const kb_solid *box, kb_vec3 half) {
    kb_vec3 local = kb_to_local(kb_solid_axes(box), kb_sub(centre, box->centre));
    kb_vec3 separation = kb_highest(kb_sub(kb_abs(local), half), kb_v3(0, 0, 0));
    return kb_dot(separation, separation) <= radius * radius;
}

// Two boxes touch unless one of 15 axes separates them: the three of each box, and the nine cross
// products of their edges.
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
        kb_vec3 along_a = {size[i][0], size[i][1], size[i][2]};
        kb_vec3 along_b = {size[0][i], size[1][i], size[2][i]};
        if (fabsf(offset[i]) > a->side[i].half + kb_dot(along_a, kb_solid_half(b)) ||
            fabsf(kb_dot(b->side[i].axis, between)) >
                b->side[i].half + kb_dot(along_b, kb_solid_half(a)))
            return false;
    }
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++)
            size[i][j] += KB_PARALLEL_EDGE_EPSILON;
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

static bool on_layers(const kb_query_record *query, const kb_solid *solid) {
    return query->solid.tag >> (solid->tag & KB_SOLID_LAYER) & 1;
}

static uint32_t test_spheres(const kb_query_record *queries, const kb_solid *solids,
                             const uint32_t *work, uint32_t count, uint32_t *kept,
                             bool *any_general) {
    uint32_t found = 0, tags = 0;
    for (uint32_t i = 0; i < count; i++) {
        const kb_query_record *query = &queries[kb_work_query(work[i])];
        const kb_solid *solid = &solids[kb_work_target(work[i])];
        bool sphere = solid->tag & KB_SOLID_SPHERE;
        tags |= solid->tag;
        kept[found] = work[i];
        found += on_layers(query, solid) &&
                 sphere_touches_box(query->solid.centre,
                                    sphere ? query->radius + solid->side[0].half : query->radius,
                                    solid, sphere ? kb_v3(0, 0, 0) : kb_solid_half(solid));
    }
    *any_general = tags & KB_SOLID_GENERAL;
    return found;
}

static uint32_t test_boxes(const kb_query_record *queries, const kb_solid *solids,
                           const uint32_t *work, uint32_t count, uint32_t *kept,
                           bool *any_general) {
    uint32_t found = 0, tags = 0;
    for (uint32_t i = 0; i < count; i++) {
        const kb_query_record *query = &queries[kb_work_query(work[i])];
        const kb_solid *box = &query->solid, *solid = &solids[kb_work_target(work[i])];
        tags |= solid->tag;
        kept[found] = work[i];
        found +=
            on_layers(query, solid) &&
            (solid->tag & KB_SOLID_SPHERE
                 ? sphere_touches_box(solid->centre, solid->side[0].half, box, kb_solid_half(box))
                 : boxes_touch(box, solid));
    }
    *any_general = tags & KB_SOLID_GENERAL;
    return found;
}

// An insertion sort. Each body goes through all that are before it, so no branch depends on it.
static void sort_lists(kb_short_lists *lists, uint32_t count) {
    for (uint32_t query = 0; query < count; query++) {
        uint32_t *bodies = lists->bodies[query];
        for (uint32_t sorted = 1, length = lists->lengths[query]; sorted < length; sorted++) {
            uint32_t carried = bodies[sorted];
            for (uint32_t i = 0; i < sorted; i++) {
                uint32_t lower = kb_min_u32(bodies[i], carried);
                carried = kb_max_u32(bodies[i], carried);
                bodies[i] = lower;
            }
            bodies[sorted] = carried;
        }
    }
}

const kb_query_kernels KB_KERNELS(kb_query_kernels) = {test_spheres, test_boxes, sort_lists};
