// Lists the tests of thick beams against solids, with a different work item in each
// lane. thick_scalar.c has the same functions in the same order, and explains the formulas.
#include "beams/thick.h"
#include "geometry/solid_lanes.h"

typedef struct silhouette {
    kb_wide3 centre;
    kb_wide3 across[3];
    kb_floats half_width[3];
    kb_floats radius_squared;
} silhouette;

KB_INLINE silhouette silhouette_of(const kb_wide_solid *solid, kb_wide3 direction,
                                   kb_floats margin) {
    const kb_wide3 axes[3] = {solid->axes.x, solid->axes.y, solid->axes.z};
    const kb_floats half[3] = {solid->half.x, solid->half.y, solid->half.z};
    const kb_floats d[3] = {kb_approximate_dot(axes[0], direction),
                            kb_approximate_dot(axes[1], direction),
                            kb_approximate_dot(axes[2], direction)};
    kb_floats radius = half[0] + margin;
    silhouette s = {.centre = solid->centre,
                    .radius_squared = kb_select(kb_has_tag(solid->tag, KB_SOLID_SPHERE),
                                                radius * radius, kb_splat(INFINITY))};
    for (int i = 0; i < 3; i++) {
        int j = (i + 1) % 3, k = (i + 2) % 3;
        s.across[i] = kb_wide_sub(kb_wide_scale(axes[j], d[k]), kb_wide_scale(axes[k], d[j]));
        s.half_width[i] = kb_approximate_multiply_add(
            half[j], kb_lanes_abs(d[k]),
            kb_approximate_multiply_add(half[k], kb_lanes_abs(d[j]), margin));
    }
    return s;
}

KB_INLINE kb_mask misses_silhouette(const silhouette *s, kb_wide3 origin) {
    kb_wide3 from_centre = kb_wide_sub(origin, s->centre);
    kb_wide3 w = {kb_approximate_dot(from_centre, s->across[0]),
                  kb_approximate_dot(from_centre, s->across[1]),
                  kb_approximate_dot(from_centre, s->across[2])};
    return kb_or(kb_or(kb_greater(kb_lanes_abs(w.x), s->half_width[0]),
                       kb_greater(kb_lanes_abs(w.y), s->half_width[1])),
                 kb_or(kb_greater(kb_lanes_abs(w.z), s->half_width[2]),
                       kb_greater(kb_approximate_dot(w, w), s->radius_squared)));
}

KB_INLINE kb_mask is_out_of_reach(const kb_wide_solid *solid, kb_wide3 from_centre,
                                  kb_floats length) {
    kb_wide3 local = {kb_approximate_dot(solid->axes.x, from_centre),
                      kb_approximate_dot(solid->axes.y, from_centre),
                      kb_approximate_dot(solid->axes.z, from_centre)};
    kb_wide3 separation = kb_wide_sub(kb_wide_abs(local), solid->half);
    return kb_greater(kb_lanes_max(kb_lanes_max(separation.x, separation.y), separation.z), length);
}

static uint32_t list_solid_tests(kb_ray_batch *batch, const uint32_t *work, uint32_t count) {
    KB_ASSERT(kb_is_padded(work, count));
    kb_primitive_tests *tests = &batch->tests;
    const kb_solid *solids = batch->records.solids;
    uint32_t used = 0, listed = 0;
    for (; used < count && listed < KB_TESTS_PER_PASS; used += KB_LANES) {
        kb_ints item = kb_load_ints(work + used);
        kb_ints solid_offset = (item & KB_WORK_TARGET) * (uint32_t)KB_PRIMITIVE_FLOATS;
        uint32_t query_offsets[KB_LANES], solid_offsets[KB_LANES], centre_offsets[KB_LANES];
        kb_store_offsets(query_offsets, (item >> KB_WORK_SHIFT) * (uint32_t)KB_RAY_QUERY_FLOATS);
        kb_store_offsets(solid_offsets, solid_offset);
        kb_floats packet[4], interval[4], error, unused;
        kb_load_rows(KB_ROW_OF(batch->queries, kb_ray_query, ray_offset), query_offsets, packet);
        kb_ints ray_offset = (kb_ints)packet[0], rim_rays = (kb_ints)packet[1];
        // Only the low 32 bits. An occluded ray beyond those is tested, and its hit is not used.
        kb_ints occluded = (kb_ints)packet[2];
        kb_store_offsets(centre_offsets, ray_offset);
        kb_load_rows(KB_ROW_OF(batch->queries, kb_ray_query, t_min), query_offsets, interval);
        kb_floats radius = interval[3];
        kb_wide_solid solid = kb_load_solids(solids, solid_offsets);
        kb_wide3 origin =
            kb_wide_load_rows(KB_ROW_OF(batch->rays, kb_ray, origin), centre_offsets, &error);
        kb_wide3 direction =
            kb_wide_load_rows(KB_ROW_OF(batch->rays, kb_ray, direction), centre_offsets, &unused);

        kb_wide3 from_centre = kb_wide_sub(origin, solid.centre);
        kb_floats margin =
            (error + kb_wide_magnitude(solid.centre) * KB_POSITION_ERROR) *
                KB_MARGIN_ORIGIN_ERRORS +
            (kb_wide_magnitude(from_centre) + kb_wide_magnitude(solid.half) + radius) *
                KB_CULL_MARGIN;
        kb_mask has_ray = kb_first_lanes(count - used);
        uint32_t near = kb_mask_bits(
            kb_and_not(has_ray, is_out_of_reach(&solid, from_centre, radius + margin)));
        silhouette s = silhouette_of(&solid, direction, margin);

        // Each pass handles one ray of every lane's packet, and loads ray n for the next pass. A
        // lane whose packet has no ray n loads some other ray of the batch, and is masked out.
        for (size_t n = 1;; n++, occluded >>= 1, ray_offset += (uint32_t)KB_RAY_FLOATS) {
            kb_mask wanted = kb_and(has_ray, kb_share_no_bits(occluded, kb_splat_int(1)));
            wanted = kb_and_not(wanted, misses_silhouette(&s, origin));
            kb_append_few(tests->ray_offsets + listed, wanted, ray_offset);
            kb_append_few(tests->primitive_offsets + listed, wanted, solid_offset);
            listed += kb_count(wanted);
            has_ray = kb_and_not(has_ray, kb_ints_less(rim_rays, kb_splat_int((uint32_t)n)));
            if (!kb_any(has_ray))
                break;
            origin = kb_wide_load_rows(KB_ROW_OF(batch->rays + n, kb_ray, origin), centre_offsets,
                                       &unused);
        }
        for (; near; near &= near - 1) { // each set bit, from the lowest
            uint32_t lane = (uint32_t)__builtin_ctz(near);
            const kb_ray_query *query = &batch->queries[kb_work_query(work[used + lane])];
            listed = kb_list_adjacent_rays(tests, listed, kb_visibility_offset(query),
                                           query->displaced_rays, solid_offsets[lane]);
        }
    }
    kb_end_test_list(tests, listed);
    return kb_min_u32(used, count);
}

const kb_thick_kernels KB_KERNELS(kb_thick_kernels) = {.list_solid_tests = list_solid_tests};
