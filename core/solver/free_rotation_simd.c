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

KB_INLINE void turn_steadily(const kb_dynamics *bodies, const turn_list *list, float half_time) {
    kb_wide_quat turned[BATCH_VECTORS];
    const uint32_t count = list->count, *at = list->at;
    for (uint32_t i = 0; i < count; i++) {
        kb_wide3 half =
            kb_wide_scale(kb_wide_load(bodies->angular_velocity, at[i]), kb_splat(half_time));
        turned[i] = kb_quat_product(kb_turn_by(half), kb_load_rotations(bodies, at[i]));
    }
    for (uint32_t i = 0; i < count; i++)
        kb_store_rotations(bodies, at[i], list->lanes[i], kb_unit_quat(turned[i]));
}

// In the body's axes, the angular momentum goes from m - d to m + d. The turn (t, w) takes the
// second to the first, and so keeps it still in the world, if m × t = w·d. That fixes the part of t
// that is across m, and this corrects that part alone.
KB_INLINE kb_wide_quat keep_momentum(kb_wide_quat turn, kb_wide3 moments, kb_wide3 mean,
                                     kb_wide3 change) {
    kb_wide3 m = {moments.x * mean.x, moments.y * mean.y, moments.z * mean.z};
    kb_wide3 twice_d = {moments.x * change.x, moments.y * change.y, moments.z * change.z};
    kb_wide3 error = kb_wide_add_scaled(kb_wide_cross(turn.axis, m), twice_d, 0.5F * turn.w);
    return (kb_wide_quat){
        kb_wide_add_scaled(turn.axis, kb_wide_cross(error, m), 1.0F / kb_wide_dot(m, m)), turn.w};
}

// What one loop of `tumble` leaves for the next.
typedef struct top {
    kb_wide3 moments, local, remainder, u, change, mean;
    kb_floats unit;
    kb_wide_quat rotation, turn;
} top;

KB_INLINE void store_top(const kb_dynamics *bodies, size_t at, kb_mask lanes, const top *t,
                         float most) {
    float *const *columns = bodies->angular_velocity;
    kb_wide3 local = kb_wide_add_scaled(t->local, t->change, t->unit);
    kb_wide3 angular = kb_wide_add(t->remainder, kb_wide_to_world(kb_axes_of(t->rotation), local));
    uint32_t too_fast = kb_too_fast(lanes, angular, most);
    if (!kb_all(lanes))
        angular = kb_wide_select(lanes, angular, kb_wide_load(columns, at));
    kb_wide_store(columns, at, angular);
    kb_store_rotations(bodies, at, lanes, t->rotation);
    kb_cap_lanes(columns, at, too_fast, most);
}

// ω changes by the difference of two products with the axes, so that their rounding errors cancel
// over the steps.
KB_INLINE void tumble(const kb_dynamics *bodies, const turn_list *list, float half_time, float most,
                      bool fast) {
    top tops[BATCH_VECTORS], *end = tops + list->count;
    const uint32_t *at = list->at;
    for (top *t = tops; t < end; t++) {
        t->rotation = kb_load_rotations(bodies, at[t - tops]);
        t->moments = kb_wide_load(bodies->moment_ratio, at[t - tops]);
        kb_wide3 angular = kb_wide_load(bodies->angular_velocity, at[t - tops]);
        kb_wide_axes axes = kb_axes_of(t->rotation);
        kb_wide3 local = t->local = kb_wide_to_local(axes, angular);
        t->remainder = kb_wide_sub(angular, kb_wide_to_world(axes, local));
        t->unit = fast ? kb_gyroscopic_unit(local, half_time) : kb_splat(1 / half_time);
        t->u = kb_wide_scale(local, kb_only(list->lanes[t - tops], 1.0F / t->unit));
    }
    for (top *t = tops; t < end; t++)
        t->change = kb_kahan_change(t->moments, t->u);
    for (top *t = tops; t < end; t++)
        t->change = kb_keep_energy(t->moments, t->u, t->change);
    for (top *t = tops; t < end; t++) {
        t->mean = kb_wide_add_scaled(t->u, t->change, kb_splat(0.5F));
        t->turn = kb_turn_by(fast ? kb_wide_scale(t->mean, t->unit * half_time) : t->mean);
    }
    for (top *t = tops; t < end; t++)
        t->rotation =
            kb_quat_product(t->rotation, keep_momentum(t->turn, t->moments, t->mean, t->change));
    for (top *t = tops; t < end; t++)
        t->rotation = kb_unit_quat(t->rotation);
    for (top *t = tops; t < end; t++)
        store_top(bodies, at[t - tops], list->lanes[t - tops], t, most);
}

KB_INLINE kb_wide3 limit_angular_velocity(const kb_dynamics *bodies, size_t at, kb_mask lanes,
                                          float most) {
    float *const *columns = bodies->angular_velocity;
    kb_clear_locked_axes(columns, at,
                         kb_select_ints(lanes, kb_load_ints(bodies->flags + at), kb_splat_int(0)));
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

static void turn_freely(const kb_dynamics *columns, const kb_substep *substep, uint32_t begin,
                        uint32_t end) {
    const kb_dynamics copy = *columns, *bodies = &copy; // so that no store can change its pointers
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
        tumble(bodies, &tumbling[0], half_step, most, false);
        for (uint32_t n = 0; n < substep->count && steady[1].count + tumbling[1].count > 0; n++) {
            turn_steadily(bodies, &steady[1], half_substep);
            tumble(bodies, &tumbling[1], half_substep, most, true);
        }
    }
}

const kb_free_rotation_kernels KB_KERNELS(kb_free_rotation_kernels) = {turn_freely};
