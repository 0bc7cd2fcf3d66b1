// The kernels of isolated.h, one body at a time.
#include "solver/isolated.h"

static inline bool stays_isolated(const kb_step *step, uint32_t at) {
    if ((step->bodies->flags[at] & (KB_FLAG_ISOLATED | KB_FLAG_DISTURBED)) != KB_FLAG_ISOLATED)
        return false;
    const float most = step->substep.max_speed;
    kb_vec3 velocity = kb_get3(step->bodies->velocity, at);
    float square = kb_dot(velocity, velocity);
    return square > kb_least_isolated_square(step) && square <= most * most;
}

// Half the size of the AABB of a box, wherever it turns to in the step.
static inline kb_vec3 turning_box_half(const kb_step *step, uint32_t at, kb_quat rotation) {
    kb_vec3 size = kb_get3(step->bodies->size, at), ones = {1, 1, 1};
    kb_axes axes = kb_quat_axes(rotation);
    kb_vec3 half = kb_to_world((kb_axes){kb_abs(axes.x), kb_abs(axes.y), kb_abs(axes.z)}, size);
    float radius = kb_length(size);
    float sweep =
        kb_min(kb_length(kb_get3(step->bodies->angular_velocity, at)) * step->dt, 1) * radius;
    return kb_lowest(kb_add_scaled(half, ones, sweep), kb_scale(ones, radius));
}

// Returns whether the fat AABB changed.
static inline bool fit(const kb_step *step, uint32_t at, kb_vec3 position, kb_vec3 half) {
    const kb_collider_store *colliders = &step->solver->colliders;
    const kb_vec3 ones = {1, 1, 1};
    half = kb_add_scaled(half, ones, KB_CONTACT_MARGIN / 2);
    kb_vec3 end = kb_add_scaled(position, kb_get3(step->bodies->velocity, at), step->dt);
    kb_vec3 low = kb_sub(kb_lowest(position, end), half),
            high = kb_add(kb_highest(position, end), half);
    kb_fat_aabb fat = kb_fat_aabb_of(colliders, at);
    kb_vec3 under = kb_sub(low, fat.low), over = kb_sub(fat.high, high);
    if (kb_least_of(kb_lowest(under, over)) >= 0 &&
        kb_magnitude(kb_add(under, over)) < KB_MAX_FAT_ROOM)
        return false;
    kb_put_fat_aabb(colliders, at,
                    (kb_fat_aabb){kb_add_scaled(low, ones, -KB_FAT_MARGIN),
                                  kb_add_scaled(high, ones, KB_FAT_MARGIN)});
    return true;
}

static uint64_t start_step(const kb_step *step, uint32_t first, bool *changed) {
    const kb_body_store *bodies = step->bodies;
    const kb_collider_store *colliders = &step->solver->colliders;
    uint64_t isolated = 0;
    for (uint32_t at = first; at < first + KB_CHUNK; at++) {
        if (!stays_isolated(step, at))
            continue;
        kb_vec3 position = kb_get3(bodies->position, at), half = kb_get3(bodies->size, at);
        kb_put3(colliders->start_position, at, position);
        if (!kb_shape_table[bodies->shape[at]].round) {
            kb_quat rotation = kb_get4(bodies->rotation, at);
            kb_put4(colliders->start_rotation, at, rotation);
            half = turning_box_half(step, at, rotation);
        }
        *changed |= fit(step, at, position, half);
        isolated |= UINT64_C(1) << (at - first);
    }
    return isolated;
}

static uint64_t finish_step(const kb_step *step, uint32_t first) {
    uint64_t isolated = 0;
    for (uint32_t at = first; at < first + KB_CHUNK; at++)
        if ((step->bodies->flags[at] & KB_FLAG_ISOLATED) &&
            kb_aabb_holds(kb_fat_aabb_of(&step->solver->colliders, at),
                          kb_get3(step->bodies->position, at)))
            isolated |= UINT64_C(1) << (at - first);
    return isolated;
}

const kb_isolated_kernels KB_KERNELS(kb_isolated_kernels) = {start_step, finish_step};
