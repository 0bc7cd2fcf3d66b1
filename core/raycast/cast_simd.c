// Checks and loads a batch of rays, with a different ray in each lane. cast_scalar.c is the twin.
#include "raycast/cast.h"
#include "simd/rows.h"
#include "simd/vectors.h"

// With an axis in each lane. The rows are stored whole, because a load of a row would have to wait
// for four separate stores.
static bool load_ray(const kb_ray_def *def, kb_ray *ray) {
    kb_row origin = {def->origin.x, def->origin.y, def->origin.z, def->origin.z};
    kb_row direction = {def->direction.x, def->direction.y, def->direction.z, def->direction.z};
    const kb_row sizes = kb_row_abs(direction), largest = kb_row_greatest(sizes);
    if (!kb_row_all((kb_row_abs(origin) <= KB_MAX_COORDINATE) & (sizes <= FLT_MAX) &
                    (largest > 0)) ||
        !kb_is_amount(def->range))
        return false;
    direction /= largest; // as kb_normalize
    direction /= sqrtf(kb_row_dot(direction, direction));
    direction[3] = def->range;
    origin[3] = kb_max(kb_row_greatest(kb_row_abs(origin))[0] * KB_POSITION_ERROR, KB_LEAST_ERROR);
    kb_row_store(KB_ROW_OF(ray, kb_ray, origin), origin);
    kb_row_store(KB_ROW_OF(ray, kb_ray, direction), direction);
    kb_set_ray_filter(ray, def->layers, def->skip);
    return true;
}

KB_INLINE kb_floats load_column(const float *column, uint32_t at, uint32_t room) {
    return room >= KB_LANES ? kb_load(column + at) : kb_load_within(column + at, room);
}

KB_INLINE kb_wide3 load_vectors(const float *const columns[3], uint32_t at, uint32_t room) {
    return (kb_wide3){load_column(columns[0], at, room), load_column(columns[1], at, room),
                      load_column(columns[2], at, room)};
}

// All ones is the default of both such columns.
KB_INLINE kb_ints load_optional(const uint32_t *column, uint32_t at, uint32_t room) {
    uint32_t values[KB_LANES];
    if (!column)
        return kb_splat_int(UINT32_MAX);
    if (room >= KB_LANES)
        return kb_load_ints(column + at);
    for (uint32_t lane = 0; lane < KB_LANES; lane++)
        values[lane] = lane < room ? column[at + lane] : 0;
    return kb_load_ints(values);
}

// False for a NaN.
KB_INLINE kb_mask is_within(kb_wide3 v, float limit) {
    const kb_wide3 size = kb_wide_abs(v);
    const kb_floats most = kb_splat(limit);
    return kb_and(kb_and(kb_less_equal(size.x, most), kb_less_equal(size.y, most)),
                  kb_less_equal(size.z, most));
}

KB_INLINE kb_wide3 divide(kb_wide3 v, kb_floats divisor) {
    return (kb_wide3){v.x / divisor, v.y / divisor, v.z / divisor};
}

static bool load_rays(const kb_rays *from, uint32_t first, uint32_t count, kb_ray *rays) {
    const kb_floats zero = kb_splat(0), infinity = kb_splat(INFINITY);
    uint32_t offsets[KB_LANES];
    for (uint32_t lane = 0; lane < KB_LANES; lane++)
        offsets[lane] = lane * KB_RAY_FLOATS;
    for (uint32_t i = 0; i < count; i += KB_LANES) {
        const uint32_t at = first + i, room = count - i;
        const kb_wide3 origin = load_vectors(from->origin, at, room);
        kb_wide3 direction = load_vectors(from->direction, at, room);
        const kb_floats range = load_column(from->range, at, room);
        const kb_floats largest = kb_wide_magnitude(direction);
        kb_mask good = kb_and(is_within(origin, KB_MAX_COORDINATE), is_within(direction, FLT_MAX));
        good = kb_and(good, kb_and(kb_less(zero, largest), kb_less_equal(zero, range)));
        if (kb_any(kb_and_not(kb_first_lanes(room), kb_and(good, kb_less(range, infinity)))))
            return false;

        direction = divide(direction, largest); // as kb_normalize
        direction = divide(direction, kb_wide_length(direction));
        const kb_floats error =
            kb_lanes_max(kb_wide_magnitude(origin) * KB_POSITION_ERROR, kb_splat(KB_LEAST_ERROR));
        kb_ints skip = load_optional(from->skip, at, room);
        skip = kb_or_where(kb_share_bits(skip, kb_splat_int(~(KB_MAX_ITEMS - 1))), skip,
                           kb_splat_int(KB_NO_BODY));
        const kb_floats filter[4] = {(kb_floats)skip,
                                     (kb_floats)load_optional(from->layers, at, room), zero, zero};
        const kb_floats no_surface[4] = {infinity, zero, zero, zero};
        const kb_floats no_hit[4] = {infinity, infinity, infinity, infinity};
        kb_wide_store_rows(KB_ROW_OF(rays + i, kb_ray, origin), offsets, origin, error);
        kb_wide_store_rows(KB_ROW_OF(rays + i, kb_ray, direction), offsets, direction, range);
        kb_store_rows(KB_ROW_OF(rays + i, kb_ray, skip), offsets, filter);
        kb_store_rows(KB_ROW_OF(rays + i, kb_ray, height), offsets, no_surface);
        kb_store_rows(KB_ROW_OF(rays + i, kb_ray, closest.t), offsets, no_hit);
        kb_store_rows(KB_ROW_OF(rays + i, kb_ray, closest_interior.t), offsets, no_hit);
    }
    return true;
}

const kb_cast_kernels KB_KERNELS(kb_cast_kernels) = {load_rays, load_ray};
