// The kernel of free_rotation.h, one body at a time.
#include "solver/free_rotation.h"
#include "solver/rotation_scalar.h"

static inline void turn_steadily(const kb_dynamics *bodies, uint32_t i, float half_time) {
    kb_vec3 half = kb_scale(kb_get3(bodies->angular_velocity, i), half_time);
    kb_put4(bodies->rotation, i, kb_unit_quat(kb_turn(kb_get4(bodies->rotation, i), half)));
}

// Half of the change of ω is added in the old axes, which gives the mean. Turning about the mean
// does not move it in the body's axes, so the other half is added in the new ones.
static inline void tumble(const kb_dynamics *bodies, uint32_t i, float half_time, float most,
                          bool fast) {
    kb_quat rotation = kb_get4(bodies->rotation, i);
    kb_vec3 angular = kb_get3(bodies->angular_velocity, i);
    kb_axes axes = kb_quat_axes(rotation);
    kb_vec3 local = kb_to_local(axes, angular);
    float unit = fast ? kb_gyroscopic_unit(local, half_time) : 1 / half_time;

    kb_vec3 moments = kb_get3(bodies->moment_ratio, i), u = kb_scale(local, 1 / unit);
    kb_vec3 change = kb_scale(kb_keep_energy(moments, u, kb_kahan_change(moments, u)), 0.5F * unit);

    angular = kb_add(angular, kb_to_world(axes, change));
    rotation = kb_unit_quat(kb_turn(rotation, kb_scale(angular, half_time)));

    angular = kb_add(angular, kb_to_world(kb_quat_axes(rotation), change));
    kb_put4(bodies->rotation, i, rotation);
    kb_put3(bodies->angular_velocity, i, kb_cap_speed(angular, most));
}

static inline kb_vec3 limit_angular_velocity(const kb_dynamics *bodies, uint32_t i, float most) {
    if (bodies->flags[i] & KB_FLAG_PLANAR)
        bodies->angular_velocity[0][i] = bodies->angular_velocity[1][i] = 0;
    kb_vec3 angular = kb_cap_speed(kb_get3(bodies->angular_velocity, i), most);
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
