// The kernel of free_rotation.h, one body at a time.
#include "solver/free_rotation.h"
#include "solver/rotation_scalar.h"

static inline void turn_steadily(const kb_dynamics *bodies, uint32_t i, float half_time) {
    kb_vec3 half = kb_scale(kb_get3(bodies->angular_velocity, i), half_time);
    kb_put4(bodies->rotation, i,
            kb_unit_quat(kb_quat_product(kb_turn_by(half), kb_get4(bodies->rotation, i))));
}

// In the body's axes, the angular momentum goes from m - d to m + d. The turn (t, w) takes the
// second to the first, and so keeps it still in the world, if m × t = w·d. That fixes the part of t
// that is across m, and this corrects that part alone.
static inline kb_quat keep_momentum(kb_quat turn, kb_vec3 moments, kb_vec3 mean, kb_vec3 change) {
    kb_vec3 m = {moments.x * mean.x, moments.y * mean.y, moments.z * mean.z};
    kb_vec3 twice_d = {moments.x * change.x, moments.y * change.y, moments.z * change.z};
    kb_vec3 t = {turn.x, turn.y, turn.z};
    kb_vec3 error = kb_add_scaled(kb_cross(t, m), twice_d, 0.5F * turn.w);
    t = kb_add_scaled(t, kb_cross(error, m), 1 / kb_dot(m, m));
    return (kb_quat){t.x, t.y, t.z, turn.w};
}

// ω changes by the difference of two products with the axes, so that their rounding errors cancel
// over the steps.
static inline void tumble(const kb_dynamics *bodies, uint32_t i, float half_time, float most,
                          bool fast) {
    kb_quat rotation = kb_get4(bodies->rotation, i);
    kb_vec3 angular = kb_get3(bodies->angular_velocity, i),
            moments = kb_get3(bodies->moment_ratio, i);
    kb_axes axes = kb_quat_axes(rotation);
    kb_vec3 local = kb_to_local(axes, angular),
            remainder = kb_sub(angular, kb_to_world(axes, local));
    float unit = fast ? kb_gyroscopic_unit(local, half_time) : 1 / half_time;
    kb_vec3 u = kb_scale(local, 1 / unit);
    kb_vec3 change = kb_keep_energy(moments, u, kb_kahan_change(moments, u));
    kb_vec3 mean = kb_add_scaled(u, change, 0.5F);
    kb_quat turn = kb_turn_by(fast ? kb_scale(mean, unit * half_time) : mean);
    rotation = kb_unit_quat(kb_quat_product(rotation, keep_momentum(turn, moments, mean, change)));
    angular =
        kb_add(remainder, kb_to_world(kb_quat_axes(rotation), kb_add_scaled(local, change, unit)));
    kb_put4(bodies->rotation, i, rotation);
    kb_put3(bodies->angular_velocity, i, kb_cap_speed(angular, most));
}

static inline kb_vec3 limit_angular_velocity(const kb_dynamics *bodies, uint32_t i, float most) {
    kb_vec3 angular = kb_get3(bodies->angular_velocity, i);
    if (bodies->flags[i] & KB_LOCK_FLAGS)
        angular = kb_without_locked_axes(angular, bodies->flags[i]);
    angular = kb_cap_speed(angular, most);
    kb_put3(bodies->angular_velocity, i, angular);
    return angular;
}

static void turn_freely(const kb_dynamics *bodies, const kb_substep *substep, uint32_t begin,
                        uint32_t end) {
    const float most = substep->max_angular_speed, half_substep = 0.5F * substep->h;
    const float half_step = half_substep * (float)substep->count;
    for (uint32_t i = begin; i < end; i++) {
        uint32_t flags = bodies->flags[i];
        if ((flags & KB_FREE_ROTATION_MASK) != KB_FREE_ROTATION)
            continue;
        kb_vec3 half = kb_scale(limit_angular_velocity(bodies, i, most), half_step);
        float square = kb_dot(half, half);
        bool tumbles = (flags & KB_FLAG_ANISOTROPIC) &&
                       square > KB_LEAST_GYROSCOPIC_TURN * KB_LEAST_GYROSCOPIC_TURN;
        float limit = (tumbles ? KB_MAX_WHOLE_ANISOTROPIC_TURN : KB_MAX_WHOLE_TURN) / 2;
        bool fast = square > limit * limit;
        for (uint32_t n = fast ? substep->count : 1; n > 0; n--) {
            if (tumbles)
                tumble(bodies, i, fast ? half_substep : half_step, most, fast);
            else
                turn_steadily(bodies, i, fast ? half_substep : half_step);
        }
    }
}

const kb_free_rotation_kernels KB_KERNELS(kb_free_rotation_kernels) = {turn_freely};
