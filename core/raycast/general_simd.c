// The kernels of general.h, with a different capsule, face, vertex or part in each lane.
// general_scalar.c has the same functions in the same order, and explains the formulas.
#include "geometry/solid_lanes.h"
#include "raycast/general.h"

KB_INLINE kb_floats inverse_slope(kb_floats slope) {
    return 1.0F / kb_lanes_max(kb_lanes_abs(slope), kb_splat(KB_LEAST_SLOPE));
}

// ---- Capsules ----

typedef struct ball_entry {
    kb_mask found;
    kb_floats distance;
    kb_wide3 point;
} ball_entry;

KB_INLINE ball_entry enter_ball(kb_wide3 origin, kb_wide3 direction, kb_floats radius) {
    kb_floats to_closest = -kb_wide_dot(origin, direction);
    kb_wide3 closest = kb_wide_add_scaled(origin, direction, to_closest);
    kb_floats correction = -kb_wide_dot(closest, direction);
    closest = kb_wide_add_scaled(closest, direction, correction);
    kb_floats half_chord_squared = radius * radius - kb_wide_dot(closest, closest);
    kb_floats half_chord = kb_sqrt(kb_lanes_abs(half_chord_squared));
    return (ball_entry){kb_greater_equal(half_chord_squared, kb_splat(0)),
                        to_closest + correction - half_chord,
                        kb_wide_add_scaled(closest, direction, -half_chord)};
}

// The ray is in the capsule's frame, and so is the point.
KB_INLINE ball_entry enter_capsule(kb_wide3 o, kb_wide3 d, kb_wide3 size) {
    const kb_floats zero = kb_splat(0), radius = size.x, half_height = size.y - radius;
    const kb_floats inverse = inverse_slope(kb_sqrt(d.x * d.x + d.z * d.z));
    ball_entry side = enter_ball((kb_wide3){o.x, zero, o.z},
                                 (kb_wide3){d.x * inverse, zero, d.z * inverse}, radius);
    side.distance *= inverse;
    const kb_floats y = o.y + side.distance * d.y;
    const ball_entry end =
        enter_ball((kb_wide3){o.x, o.y - kb_flip(half_height, y), o.z}, d, radius);
    const kb_mask on_end = kb_greater(kb_lanes_abs(y), half_height);
    return (ball_entry){kb_and_not(side.found, kb_and_not(on_end, end.found)),
                        kb_select(on_end, end.distance, side.distance),
                        kb_wide_select(on_end, end.point, side.point)};
}

static void test_capsules(const kb_ray *rays, const kb_solid *solids, kb_test_list tests,
                          const uint32_t *chosen, uint32_t count, kb_hit *hits) {
    KB_ASSERT(kb_is_padded(chosen, count));
    for (uint32_t i = 0; i < count; i += KB_LANES) {
        uint32_t ray_offsets[KB_LANES], solid_offsets[KB_LANES], hit_offsets[KB_LANES];
        for (uint32_t lane = 0; lane < KB_LANES; lane++) {
            ray_offsets[lane] = tests.ray_offsets[chosen[i + lane]];
            solid_offsets[lane] = tests.primitive_offsets[chosen[i + lane]];
            hit_offsets[lane] = chosen[i + lane] * KB_HIT_FLOATS;
        }
        kb_floats unused, body, times[4];
        const kb_wide_solid capsule = kb_load_solids(solids, solid_offsets);
        const kb_wide3 o = kb_wide_load_rows(KB_ROW_OF(rays, kb_ray, origin), ray_offsets, &unused);
        const kb_wide3 d =
            kb_wide_load_rows(KB_ROW_OF(rays, kb_ray, direction), ray_offsets, &unused);
        const ball_entry entry =
            enter_capsule(kb_wide_to_local(capsule.axes, kb_wide_sub(o, capsule.centre)),
                          kb_wide_to_local(capsule.axes, d), capsule.half);
        const kb_wide3 normal = kb_wide_scale(entry.point, inverse_slope(capsule.half.x));
        kb_wide_load_rows(KB_ROW_OF(hits, kb_hit, normal), hit_offsets, &body);
        kb_wide_store_rows(KB_ROW_OF(hits, kb_hit, normal), hit_offsets,
                           kb_wide_to_world(capsule.axes, normal), body);
        kb_load_rows(KB_ROW_OF(hits, kb_hit, t), hit_offsets, times);
        times[0] = times[1] =
            kb_select(entry.found, kb_lanes_max(entry.distance, times[0]), kb_splat(INFINITY));
        kb_store_rows(KB_ROW_OF(hits, kb_hit, t), hit_offsets, times);
    }
}

// ---- Hulls ----

typedef struct crossing {
    kb_floats slope, entry, early, late, exit;
} crossing;

KB_INLINE crossing cross_face(const kb_hull *hull, uint32_t face, kb_wide3 origin,
                              kb_wide3 direction, float epsilon) {
    const kb_floats never = kb_splat(-INFINITY);
    const kb_wide3 normal = kb_wide_load((float *const *)hull->normal, face);
    const kb_floats slope = -kb_wide_dot(normal, direction), inverse = inverse_slope(slope);
    const kb_floats entry = (kb_wide_dot(normal, origin) - kb_load(hull->offset + face)) * inverse;
    const kb_mask enters = kb_greater(slope, kb_splat(0));
    const kb_mask parallel = kb_less(slope, kb_splat(KB_PARALLEL));
    const kb_floats before = entry - epsilon * inverse, early = kb_select(enters, before, never);
    return (crossing){slope, kb_select(parallel, early, entry), early,
                      kb_select(parallel, early, entry + epsilon * inverse),
                      kb_select(enters, -never, -before)};
}

// The padding repeats the last face, which changes no maximum but that of `late`.
static bool clip_by_faces(const kb_hull *hull, const kb_local_ray *ray, float t_max, float epsilon,
                          kb_face_clip *clip) {
    const kb_wide3 origin = kb_wide_splat(ray->origin), direction = kb_wide_splat(ray->direction);
    const kb_floats never = kb_splat(-INFINITY);
    const uint32_t count = hull->face_count, vectors = (count + KB_LANES - 1) / KB_LANES;
    crossing faces[KB_PADDED_FACES / KB_LANES];
    kb_floats entry = never, early = never, exit = -never, late = never;
    for (uint32_t v = 0; v < vectors; v++) {
        faces[v] = cross_face(hull, v * KB_LANES, origin, direction, epsilon);
        entry = kb_lanes_max(entry, faces[v].entry);
        early = kb_lanes_max(early, faces[v].early);
        exit = kb_lanes_min(exit, faces[v].exit);
    }
    clip->early = kb_highest_lane(early);
    clip->exit = kb_lowest_lane(exit);
    if (!(kb_max(clip->early, 0) <= kb_min(clip->exit, t_max)))
        return false;

    clip->entry = kb_highest_lane(entry);
    const kb_floats t_tied = kb_splat(clip->entry - fabsf(clip->entry) * KB_LOCAL_ERROR);
    kb_floats best_slope = kb_splat(-1);
    kb_ints best_face = kb_splat_int(0);
    for (uint32_t v = 0; v < vectors; v++) {
        const kb_mask better = kb_and(kb_greater_equal(faces[v].entry, t_tied),
                                      kb_greater(faces[v].slope, best_slope));
        best_slope = kb_select(better, faces[v].slope, best_slope);
        best_face = kb_select_ints(better, kb_lane_numbers() + v * KB_LANES, best_face);
    }
    const kb_mask beaten = kb_less(best_slope, kb_splat(kb_highest_lane(best_slope)));
    const kb_ints face = kb_least_in_all_lanes(kb_or_where(beaten, best_face, kb_splat_int(~0U)));
    for (uint32_t v = 0; v < vectors; v++) {
        const kb_mask other = kb_and_not(kb_first_lanes(count - v * KB_LANES),
                                         kb_ints_equal(kb_lane_numbers() + v * KB_LANES, face));
        late = kb_lanes_max(late, kb_select(other, faces[v].late, never));
    }
    clip->late = kb_highest_lane(late);
    clip->face = face[0];
    return true;
}

static kb_extent hull_extent(const kb_hull *hull, const kb_axes *axes) {
    return kb_wide_hull_extent(hull, *axes);
}

// ---- Compounds ----

static uint32_t list_parts(const kb_geometry *compound, const kb_local_ray *ray, float t_max,
                           float margin, uint32_t *parts) {
    const kb_wide3 origin = kb_wide_splat(ray->origin), direction = kb_wide_splat(ray->direction);
    const uint32_t count = compound->info.part_count;
    uint32_t *end = parts;
    for (uint32_t i = 0; i < count; i += KB_LANES) {
        const kb_ints part = kb_unsigned_min(kb_lane_numbers() + i, kb_splat_int(count - 1));
        uint32_t offsets[KB_LANES];
        kb_store_offsets(offsets, part * (uint32_t)(sizeof(kb_placed_form) / sizeof(float)));
        kb_floats unused;
        const kb_wide3 size =
            kb_wide_load_rows(KB_ROW_OF(compound->parts, kb_placed_form, form), offsets, &unused);
        const kb_wide3 centre =
            kb_wide_load_rows(KB_ROW_OF(compound->parts, kb_placed_form, pose), offsets, &unused);
        const kb_wide3 from_centre = kb_wide_sub(origin, centre);
        const kb_floats t = kb_lanes_min(
            kb_lanes_max(-kb_wide_dot(from_centre, direction), kb_splat(0)), kb_splat(t_max));
        const kb_wide3 closest = kb_wide_add_scaled(from_centre, direction, t);
        const kb_floats radius = kb_wide_length(size) + margin;
        const kb_mask near = kb_less_equal(kb_wide_dot(closest, closest), radius * radius);
        end = kb_append(end, kb_and(near, kb_first_lanes(count - i)), part);
    }
    return (uint32_t)(end - parts);
}

const kb_general_kernels KB_KERNELS(kb_general_kernels) = {test_capsules, clip_by_faces,
                                                           hull_extent, list_parts};
