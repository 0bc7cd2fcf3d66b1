// The kernels of isolated.h, with a body in each lane.
#include "solver/isolated.h"
#include "solver/rotation_lanes.h"

KB_INLINE kb_wide3 all_three(kb_floats v) {
    return (kb_wide3){v, v, v};
}

KB_INLINE kb_mask is_not_negative(kb_wide3 v) {
    return kb_greater_equal(kb_lanes_min(kb_lanes_min(v.x, v.y), v.z), kb_splat(0));
}

KB_INLINE kb_mask stays_isolated(const kb_step *step, size_t at, float least_square) {
    kb_mask lanes = kb_ints_equal(kb_load_ints(step->bodies->flags + at) &
                                      (uint32_t)(KB_FLAG_ISOLATED | KB_FLAG_DISTURBED),
                                  kb_splat_int(KB_FLAG_ISOLATED));
    if (!kb_any(lanes))
        return lanes;
    const float most = step->substep.max_speed;
    kb_wide3 velocity = kb_wide_load(step->bodies->velocity, at);
    kb_floats square = kb_wide_dot(velocity, velocity);
    return kb_and(lanes, kb_and(kb_greater(square, kb_splat(least_square)),
                                kb_less_equal(square, kb_splat(most * most))));
}

// Half the size of the AABB of a box, wherever it turns to in the step.
KB_INLINE kb_wide3 turning_box_half(const kb_step *step, size_t at, kb_wide_quat rotation) {
    kb_wide3 size = kb_wide_load(step->bodies->size, at);
    kb_wide_axes axes = kb_axes_of(rotation);
    kb_wide3 half = kb_wide_to_world(
        (kb_wide_axes){kb_wide_abs(axes.x), kb_wide_abs(axes.y), kb_wide_abs(axes.z)}, size);
    kb_floats radius = kb_wide_length(size);
    kb_floats sweep =
        kb_lanes_min(kb_wide_length(kb_wide_load(step->bodies->angular_velocity, at)) * step->dt,
                     kb_splat(1)) *
        radius;
    return kb_wide_lowest(kb_wide_add(half, all_three(sweep)), all_three(radius));
}

// Returns whether any fat AABB changed.
KB_INLINE bool fit(const kb_step *step, size_t at, kb_mask lanes, kb_wide3 position,
                   kb_wide3 half) {
    const kb_collider_store *colliders = &step->solver->colliders;
    const kb_wide3 margin = all_three(kb_splat(KB_FAT_MARGIN));
    half = kb_wide_add(half, all_three(kb_splat(KB_CONTACT_MARGIN / 2)));
    kb_wide3 end =
        kb_wide_add_scaled(position, kb_wide_load(step->bodies->velocity, at), kb_splat(step->dt));
    kb_wide3 low = kb_wide_sub(kb_wide_lowest(position, end), half),
             high = kb_wide_add(kb_wide_highest(position, end), half);
    kb_wide3 fat_low = kb_wide_load(colliders->fat_low, at),
             fat_high = kb_wide_load(colliders->fat_high, at);
    kb_wide3 under = kb_wide_sub(low, fat_low), over = kb_wide_sub(fat_high, high);
    kb_mask snug = kb_less(kb_wide_magnitude(kb_wide_add(under, over)), kb_splat(KB_MAX_FAT_ROOM));
    lanes = kb_and_not(lanes, kb_and(is_not_negative(kb_wide_lowest(under, over)), snug));
    kb_wide_store(colliders->fat_low, at, kb_wide_select(lanes, kb_wide_sub(low, margin), fat_low));
    kb_wide_store(colliders->fat_high, at,
                  kb_wide_select(lanes, kb_wide_add(high, margin), fat_high));
    return kb_any(lanes);
}

// The start poses of the other lanes are written too. Nothing reads those.
static uint64_t start_step(const kb_step *step, uint32_t first, bool *changed) {
    const kb_body_store *bodies = step->bodies;
    const kb_collider_store *colliders = &step->solver->colliders;
    const float least_square = kb_least_isolated_square(step);
    uint64_t isolated = 0;
    for (size_t at = first; at < first + KB_CHUNK; at += KB_LANES) {
        kb_mask lanes = stays_isolated(step, at, least_square);
        if (!kb_any(lanes))
            continue;
        kb_wide3 position = kb_wide_load(bodies->position, at),
                 half = all_three(kb_load(bodies->size[0] + at));
        kb_wide_store(colliders->start_position, at, position);
        kb_mask boxes = kb_and_not(lanes, kb_ints_equal(kb_load_bytes(bodies->shape + at, KB_LANES),
                                                        kb_splat_int(KB_SHAPE_SPHERE)));
        if (kb_any(boxes)) {
            kb_wide_quat rotation = {kb_wide_load(bodies->rotation, at),
                                     kb_load(bodies->rotation[3] + at)};
            kb_wide_store(colliders->start_rotation, at, rotation.axis);
            kb_store(colliders->start_rotation[3] + at, rotation.w);
            half = kb_wide_select(boxes, turning_box_half(step, at, rotation), half);
        }
        *changed |= fit(step, at, lanes, position, half);
        isolated |= (uint64_t)kb_mask_bits(lanes) << (at - first);
    }
    return isolated;
}

static uint64_t finish_step(const kb_step *step, uint32_t first) {
    const kb_collider_store *colliders = &step->solver->colliders;
    uint64_t isolated = 0;
    for (size_t at = first; at < first + KB_CHUNK; at += KB_LANES) {
        kb_mask lanes = kb_flagged(kb_load_ints(step->bodies->flags + at), KB_FLAG_ISOLATED);
        if (!kb_any(lanes))
            continue;
        kb_wide3 position = kb_wide_load(step->bodies->position, at);
        kb_wide3 room =
            kb_wide_lowest(kb_wide_sub(position, kb_wide_load(colliders->fat_low, at)),
                           kb_wide_sub(kb_wide_load(colliders->fat_high, at), position));
        isolated |= (uint64_t)kb_mask_bits(kb_and(lanes, is_not_negative(room))) << (at - first);
    }
    return isolated;
}

const kb_isolated_kernels KB_KERNELS(kb_isolated_kernels) = {start_step, finish_step};
