// The kernel of free_rotation.h, with a body in each lane.
//
// One vector's work is a dependency chain far longer than a CPU looks ahead. So vectors are first
// sorted by what they need, and then each short part of the chain is a loop over several of them.
#include "solver/free_rotation.h"
#include "solver/rotation_lanes.h"

enum {
    BATCH_VECTORS = 16
};

typedef struct turn_list {
    kb_mask lanes[BATCH_VECTORS];
    uint32_t at[BATCH_VECTORS];
    uint32_t count;
} turn_list;

static void turn_steadily(const kb_dynamics *bodies, const turn_list *list, float half_time) {
    for (uint32_t i = 0; i < list->count; i++) {
        size_t at = list->at[i];
        kb_wide3 half =
            kb_wide_scale(kb_wide_load(bodies->angular_velocity, at), kb_splat(half_time));
        kb_store_rotations(bodies, at, list->lanes[i],
                           kb_turn(kb_load_rotations(bodies, at), half));
    }
}

// Half of the change of ω is added in the old axes, which gives the mean. Turning about the mean
// does not move it in the body's axes, so the other half is added in the new ones.
static void tumble(const kb_dynamics *bodies, const turn_list *list, float half_time, float most) {
    float *const *columns = bodies->angular_velocity;
    struct {
        kb_wide_axes axes;
        kb_wide3 u, change, mean;
        kb_floats unit;
        kb_wide_quat rotation;
    } tops[BATCH_VECTORS];
    const uint32_t count = list->count;
    for (uint32_t i = 0; i < count; i++) {
        tops[i].axes = kb_axes_of(kb_load_rotations(bodies, list->at[i]));
        kb_wide3 local = kb_wide_to_local(tops[i].axes, kb_wide_load(columns, list->at[i]));
        tops[i].unit = kb_gyroscopic_unit(local, half_time);
        tops[i].u = kb_wide_scale(local, kb_only(list->lanes[i], 1.0F / tops[i].unit));
    }
    for (uint32_t i = 0; i < count; i++)
        tops[i].change =
            kb_kahan_change(kb_wide_load(bodies->moment_ratio, list->at[i]), tops[i].u);
    for (uint32_t i = 0; i < count; i++)
        tops[i].change =
            kb_wide_scale(kb_keep_energy(kb_wide_load(bodies->moment_ratio, list->at[i]), tops[i].u,
                                         tops[i].change),
                          0.5F * tops[i].unit);
    for (uint32_t i = 0; i < count; i++)
        tops[i].mean = kb_wide_add(kb_wide_load(columns, list->at[i]),
                                   kb_wide_to_world(tops[i].axes, tops[i].change));
    for (uint32_t i = 0; i < count; i++)
        tops[i].rotation = kb_turn(kb_load_rotations(bodies, list->at[i]),
                                   kb_wide_scale(tops[i].mean, kb_splat(half_time)));
    for (uint32_t i = 0; i < count; i++) {
        size_t at = list->at[i];
        kb_mask lanes = list->lanes[i];
        kb_wide3 angular = kb_wide_add(
            tops[i].mean, kb_wide_to_world(kb_axes_of(tops[i].rotation), tops[i].change));
        kb_store_rotations(bodies, at, lanes, tops[i].rotation);
        kb_wide_store(columns, at,
                      kb_all(lanes) ? angular
                                    : kb_wide_select(lanes, angular, kb_wide_load(columns, at)));
        kb_cap_lanes(columns, at, kb_too_fast(lanes, angular, most), most);
    }
}

KB_INLINE kb_wide3 limit_angular_velocity(const kb_dynamics *bodies, size_t at, kb_mask lanes,
                                          float most) {
    float *const *columns = bodies->angular_velocity;
    kb_mask planar = kb_and(lanes, kb_flagged(kb_load_ints(bodies->flags + at), KB_FLAG_PLANAR));
    if (kb_any(planar))
        for (int axis = 0; axis < 2; axis++)
            kb_store(columns[axis] + at,
                     kb_select(planar, kb_splat(0), kb_load(columns[axis] + at)));
    kb_cap_lanes(columns, at, kb_too_fast(lanes, kb_wide_load(columns, at), most), most);
    return kb_wide_load(columns, at);
}

KB_INLINE void add_vector(turn_list *list, uint32_t at, kb_mask lanes) {
    if (!kb_any(lanes))
        return;
    list->lanes[list->count] = lanes;
    list->at[list->count++] = at;
}

// Adds the lanes to lists[0] if they turn once, and to lists[1] if they turn in substeps.
KB_INLINE void add_by_speed(turn_list lists[2], uint32_t at, kb_mask lanes, kb_floats square,
                            float limit) {
    kb_mask fast = kb_greater(square, kb_splat(limit * limit));
    add_vector(&lists[0], at, kb_and_not(lanes, fast));
    add_vector(&lists[1], at, kb_and(lanes, fast));
}

static void turn_freely(const kb_dynamics *bodies, const kb_substep *substep, uint32_t begin,
                        uint32_t end) {
    const float most = substep->max_angular_speed, half_substep = 0.5F * substep->h;
    const float half_step = half_substep * (float)substep->count;
    const kb_floats least = kb_splat(KB_LEAST_GYROSCOPIC_TURN * KB_LEAST_GYROSCOPIC_TURN);
    for (uint32_t at = begin; at < end;) {
        turn_list steady[2], tumbling[2];
        steady[0].count = steady[1].count = tumbling[0].count = tumbling[1].count = 0;
        for (uint32_t listed = 0; at < end && listed < BATCH_VECTORS; at += KB_LANES) {
            kb_ints flags = kb_load_ints(bodies->flags + at);
            kb_mask lanes = kb_ints_equal(flags & (uint32_t)KB_FREE_ROTATION_MASK,
                                          kb_splat_int(KB_FREE_ROTATION));
            if (!kb_any(lanes))
                continue;
            kb_wide3 half =
                kb_wide_scale(limit_angular_velocity(bodies, at, lanes, most), kb_splat(half_step));
            kb_floats square = kb_wide_dot(half, half);
            kb_mask tumbles =
                kb_and(kb_flagged(flags, KB_FLAG_ANISOTROPIC), kb_greater(square, least));
            add_by_speed(steady, at, kb_and_not(lanes, tumbles), square, KB_MAX_WHOLE_TURN / 2);
            add_by_speed(tumbling, at, kb_and(lanes, tumbles), square,
                         KB_MAX_WHOLE_ANISOTROPIC_TURN / 2);
            listed++;
        }
        turn_steadily(bodies, &steady[0], half_step);
        tumble(bodies, &tumbling[0], half_step, most);
        for (uint32_t n = 0; n < substep->count && steady[1].count + tumbling[1].count > 0; n++) {
            turn_steadily(bodies, &steady[1], half_substep);
            tumble(bodies, &tumbling[1], half_substep, most);
        }
    }
}

const kb_free_rotation_kernels KB_KERNELS(kb_free_rotation_kernels) = {turn_freely};
