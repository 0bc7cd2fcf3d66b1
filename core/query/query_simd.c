// The kernels of query_scalar.c, with a different work item or list in each lane.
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

#define PREFETCH_DISTANCE 32U // in work items

// Where the records of a list of work items are, in floats.
typedef struct record_offsets {
    uint32_t query[KB_TRAVERSAL_YIELD], solid[KB_TRAVERSAL_YIELD + PREFETCH_DISTANCE];
} record_offsets;

KB_INLINE void prefetch_solids(const kb_solid *solids, const uint32_t *offsets) {
    for (size_t lane = 0; lane < KB_LANES; lane++)
        __builtin_prefetch((const float *)solids + offsets[lane]);
}

// This is a pass of its own, so that the loads of the tests need not wait for their addresses.
KB_INLINE void find_records(const kb_solid *solids, const uint32_t *work, uint32_t count,
                            record_offsets *offsets) {
    KB_ASSERT(count <= KB_TRAVERSAL_YIELD);
    for (size_t i = 0; i < count; i += KB_LANES) {
        kb_ints item = kb_load_ints(work + i);
        kb_store_ints(offsets->query + i, (item >> KB_WORK_SHIFT) * (uint32_t)KB_QUERY_FLOATS);
        kb_store_ints(offsets->solid + i, (item & KB_WORK_TARGET) * (uint32_t)KB_SOLID_FLOATS);
    }
    for (size_t i = 0; i < PREFETCH_DISTANCE; i += KB_LANES)
        kb_store_ints(offsets->solid + kb_round_up(count, KB_LANES) + i, kb_splat_int(0));
    for (size_t i = 0; i < PREFETCH_DISTANCE; i += KB_LANES)
        prefetch_solids(solids, offsets->solid + i);
}

// The work items in the lanes that `touching` has a bit for. This too is a pass of its own.
KB_INLINE uint32_t keep(const uint32_t *work, uint32_t count, const uint32_t *touching,
                        uint32_t *kept) {
    uint32_t *end = kept;
    for (size_t i = 0; i < count; i += KB_LANES) {
        uint32_t used = (1U << kb_min_u32(count - (uint32_t)i, KB_LANES)) - 1;
        end = kb_append_by_bits(end, touching[i / KB_LANES] & used, kb_load_ints(work + i));
    }
    return (uint32_t)(end - kept);
}

static uint32_t test_spheres(const kb_query_record *queries, const kb_solid *solids,
                             const uint32_t *work, uint32_t count, uint32_t *kept,
                             bool *any_general) {
    record_offsets offsets;
    find_records(solids, work, count, &offsets);
    const float *rows = (const float *)queries;
    uint32_t touching[KB_TRAVERSAL_YIELD / KB_LANES];
    kb_ints tags = kb_splat_int(0);
    for (size_t i = 0; i < count; i += KB_LANES) {
        prefetch_solids(solids, offsets.solid + i + PREFETCH_DISTANCE);
        kb_floats layers, unused, tag;
        kb_wide3 centre = kb_wide_load_rows(rows, offsets.query + i, &layers);
        kb_floats radius = kb_wide_load_rows(rows + KB_SOLID_FLOATS, offsets.query + i, &unused).x;
        // sphere_touches_box, a row of the solid at a time, so that it all stays in registers.
        const float *row = (const float *)solids;
        kb_wide3 offset = kb_wide_sub(centre, kb_wide_load_rows(row, offsets.solid + i, &tag));
        tags |= (kb_ints)tag;
        kb_mask seen = kb_on_layers((kb_ints)tag, (kb_ints)layers);
        kb_mask box = kb_share_no_bits((kb_ints)tag, kb_splat_int(KB_SOLID_SPHERE));
        kb_floats distance_squared = kb_splat(0);
#pragma GCC unroll 3
        for (size_t side = 1; side <= 3; side++) {
            kb_floats half;
            kb_wide3 axis = kb_wide_load_rows(row + 4 * side, offsets.solid + i, &half);
            if (side == 1)
                radius = kb_select(box, radius, radius + half);
            kb_floats separation = kb_lanes_max(kb_lanes_abs(kb_wide_dot(axis, offset)) -
                                                    kb_select(box, half, kb_splat(0)),
                                                kb_splat(0));
            distance_squared =
                side == 1 ? separation * separation : distance_squared + separation * separation;
        }
        touching[i / KB_LANES] =
            kb_mask_bits(kb_and(seen, kb_less_equal(distance_squared, radius * radius)));
    }
    *any_general = kb_any(kb_has_tag(tags, KB_SOLID_GENERAL));
    return keep(work, count, touching, kept);
}

static uint32_t test_boxes(const kb_query_record *queries, const kb_solid *solids,
                           const uint32_t *work, uint32_t count, uint32_t *kept,
                           bool *any_general) {
    record_offsets offsets;
    find_records(solids, work, count, &offsets);
    uint32_t touching[KB_TRAVERSAL_YIELD / KB_LANES];
    kb_ints tags = kb_splat_int(0);
    for (size_t i = 0; i < count; i += KB_LANES) {
        prefetch_solids(solids, offsets.solid + i + PREFETCH_DISTANCE);
        kb_wide_solid box = kb_load_solids(&queries->solid, offsets.query + i);
        kb_wide_solid solid = kb_load_solids(solids, offsets.solid + i);
        tags |= solid.tag;
        kb_mask sphere = kb_has_tag(solid.tag, KB_SOLID_SPHERE);
        kb_mask touch =
            kb_or(kb_and(sphere, sphere_touches_box(solid.centre, solid.half.x, &box, box.half)),
                  kb_and_not(boxes_touch(&box, &solid), sphere));
        touching[i / KB_LANES] = kb_mask_bits(kb_and(touch, kb_on_layers(solid.tag, box.tag)));
    }
    *any_general = kb_any(kb_has_tag(tags, KB_SOLID_GENERAL));
    return keep(work, count, touching, kept);
}

// A comparator of a sorting network.
KB_INLINE void put_in_order(kb_ints *lower, kb_ints *higher) {
    kb_ints least = kb_signed_min(*lower, *higher);
    *higher = kb_signed_max(*lower, *higher);
    *lower = least;
}

// Carries four more values through `count` sorted ones, which keep the lowest. The four that are
// left are the highest, and go after them.
KB_INLINE void insert_four(kb_ints *sorted, size_t count, kb_ints carried[4]) {
    for (size_t i = 0; i < count; i++) {
        kb_ints value = sorted[i];
        for (int n = 0; n < 4; n++)
            put_in_order(&value, &carried[n]);
        sorted[i] = value;
    }
    static const int network[5][2] = {{0, 1}, {2, 3}, {0, 2}, {1, 3}, {1, 2}};
    for (int n = 0; n < 5; n++)
        put_in_order(&carried[network[n][0]], &carried[network[n][1]]);
    for (size_t n = 0; n < 4; n++)
        sorted[count + n] = carried[n];
}

// An insertion sort with a different list in each lane, a row of four bodies at a time. A list that
// has ended is padded with a number above every body's.
static void sort_lists(kb_short_lists *lists, uint32_t count) {
    uint32_t offsets[KB_LANES];
    kb_store_offsets(offsets,
                     kb_lane_numbers() * (uint32_t)(sizeof *lists->bodies / sizeof(float)));
    for (uint32_t first = 0; first < count; first += KB_LANES) {
        float *rows = (float *)lists->bodies[first];
        const kb_ints lengths = kb_load_ints(lists->lengths + first);
        kb_ints sorted[KB_SHORT_LIST];
        uint32_t done = 0;
        for (; kb_any(kb_ints_less(kb_splat_int(done), lengths)); done += 4) {
            kb_floats row[4];
            kb_ints carried[4];
            kb_load_rows(rows + done, offsets, row);
            for (uint32_t n = 0; n < 4; n++)
                carried[n] = kb_select_ints(kb_ints_less(kb_splat_int(done + n), lengths),
                                            (kb_ints)row[n], kb_splat_int(INT32_MAX));
            insert_four(sorted, done, carried);
        }
        for (const kb_ints *at = sorted; at < sorted + done; at += 4, rows += 4) {
            const kb_floats row[4] = {(kb_floats)at[0], (kb_floats)at[1], (kb_floats)at[2],
                                      (kb_floats)at[3]};
            kb_store_rows(rows, offsets, row);
        }
    }
}

const kb_query_kernels KB_KERNELS(kb_query_kernels) = {test_spheres, test_boxes, sort_lists};
