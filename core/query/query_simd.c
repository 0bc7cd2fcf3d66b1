// The overlap tests of query_scalar.c, with a different work item in each lane.
#include "geometry/solid_lanes.h"
#include "query/query.h"

KB_INLINE kb_mask sphere_touches_box(kb_wide3 centre, kb_floats radius, const kb_wide_solid *box,
                                     kb_wide3 half) {
    kb_wide3 local = kb_wide_to_local(box->axes, kb_wide_sub(centre, box->centre));
    kb_wide3 separation =
        kb_wide_highest(kb_wide_sub(kb_wide_abs(local), half), kb_wide_splat(kb_v3(0, 0, 0)));
    return kb_less_equal(kb_wide_dot(separation, separation), radius * radius);
}

KB_INLINE kb_mask beyond(kb_floats distance, kb_floats reach) {
    return kb_greater(kb_lanes_abs(distance), reach);
}

KB_INLINE kb_mask boxes_touch(const kb_wide_solid *a, const kb_wide_solid *b) {
    const kb_wide3 a_axis[3] = {a->axes.x, a->axes.y, a->axes.z};
    const kb_wide3 b_axis[3] = {b->axes.x, b->axes.y, b->axes.z};
    const kb_floats a_half[3] = {a->half.x, a->half.y, a->half.z};
    const kb_floats b_half[3] = {b->half.x, b->half.y, b->half.z};
    kb_wide3 between = kb_wide_sub(b->centre, a->centre);
    kb_floats offset[3], cosine[3][3], size[3][3];
    for (int i = 0; i < 3; i++) {
        offset[i] = kb_wide_dot(a_axis[i], between);
        for (int j = 0; j < 3; j++) {
            cosine[i][j] = kb_wide_dot(a_axis[i], b_axis[j]);
            size[i][j] = kb_lanes_abs(cosine[i][j]);
        }
    }
    kb_mask touch = kb_first_lanes(KB_LANES);
    for (int i = 0; i < 3; i++) {
        kb_wide3 along_a = {size[i][0], size[i][1], size[i][2]};
        kb_wide3 along_b = {size[0][i], size[1][i], size[2][i]};
        touch = kb_and_not(touch, beyond(offset[i], a_half[i] + kb_wide_dot(along_a, b->half)));
        touch = kb_and_not(touch, beyond(kb_wide_dot(b_axis[i], between),
                                         b_half[i] + kb_wide_dot(along_b, a->half)));
    }
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++)
            size[i][j] += KB_PARALLEL_EDGE_EPSILON;
    for (int i = 0; i < 3; i++) {
        for (int j = 0; j < 3; j++) {
            int i1 = (i + 1) % 3, i2 = (i + 2) % 3, j1 = (j + 1) % 3, j2 = (j + 2) % 3;
            kb_floats reach = a_half[i1] * size[i2][j] + a_half[i2] * size[i1][j] +
                              b_half[j1] * size[i][j2] + b_half[j2] * size[i][j1];
            touch = kb_and_not(
                touch, beyond(offset[i2] * cosine[i1][j] - offset[i1] * cosine[i2][j], reach));
        }
    }
    return touch;
}

// Out of line, and from memory, so that a batch of sphere queries pays nothing for it.
__attribute__((noinline)) static kb_mask box_query_touches(const kb_query_record *queries,
                                                           const uint32_t *query_offsets,
                                                           const kb_solid *solids,
                                                           const uint32_t *solid_offsets) {
    kb_wide_solid box = kb_load_solids(&queries->solid, query_offsets);
    kb_wide_solid solid = kb_load_solids(solids, solid_offsets);
    kb_mask sphere = kb_has_tag(solid.tag, KB_SOLID_SPHERE);
    return kb_or(kb_and(sphere, sphere_touches_box(solid.centre, solid.half.x, &box, box.half)),
                 kb_and_not(boxes_touch(&box, &solid), sphere));
}

static uint32_t test(const kb_query_record *queries, const kb_solid *solids, const uint32_t *work,
                     uint32_t count, uint32_t *kept) {
    const float *rows = (const float *)queries;
    for (uint32_t i = 0; i < count; i++)
        __builtin_prefetch(&solids[kb_work_target(work[i])]);
    uint32_t *end = kept;
    for (uint32_t i = 0; i < count; i += KB_LANES) {
        kb_ints item = kb_load_ints(work + i);
        kb_ints query = item >> KB_WORK_SHIFT, record = item & KB_WORK_TARGET;
        uint32_t query_offsets[KB_LANES], solid_offsets[KB_LANES];
        kb_store_offsets(query_offsets, query * (uint32_t)KB_QUERY_FLOATS);
        kb_store_offsets(solid_offsets, record * (uint32_t)KB_SOLID_FLOATS);

        kb_floats layers, unused;
        kb_wide3 centre = kb_wide_load_rows(rows, query_offsets, &layers);
        kb_floats radius = kb_wide_load_rows(rows + KB_SOLID_FLOATS, query_offsets, &unused).x;
        kb_wide_solid solid = kb_load_solids(solids, solid_offsets);
        kb_mask sphere = kb_has_tag(solid.tag, KB_SOLID_SPHERE);
        kb_mask touch =
            sphere_touches_box(centre, kb_select(sphere, radius + solid.half.x, radius), &solid,
                               kb_wide_select(sphere, kb_wide_splat(kb_v3(0, 0, 0)), solid.half));

        kb_mask is_box = kb_less(radius, kb_splat(0));
        if (kb_any(is_box))
            touch = kb_or(
                kb_and_not(touch, is_box),
                kb_and(is_box, box_query_touches(queries, query_offsets, solids, solid_offsets)));
        touch = kb_and(touch,
                       kb_and(kb_first_lanes(count - i), kb_on_layers(solid.tag, (kb_ints)layers)));
        end = kb_append(end, touch, item);
    }
    return (uint32_t)(end - kept);
}

const kb_query_kernels KB_KERNELS(kb_query_kernels) = {test};
