// The force of one rope segment or tether: a damped spring (Hooke's law with a dashpot) that,
// unless it pushes, acts only while it is taut. docs/mechanics.md has the formulas.
#pragma once

#include "stores/dynamics.h"

// The spring's force on the end that lies at `offset` from the other, negated and times `scale`.
// With a scale of h/m, that is the velocity that the end loses in a substep. `centrifugal` is the
// rope's centrifugal_gain · m · scale.
static inline kb_vec3 kb_spring_pull(const kb_spring_columns *springs, uint32_t at, uint32_t flags,
                                     kb_vec3 offset, kb_vec3 velocity, float scale,
                                     float centrifugal) {
    float distance = kb_length(offset);
    if (!(distance > 0))
        return kb_v3(0, 0, 0);
    float inverse = 1 / distance;
    float radial_speed = kb_dot(offset, velocity) * inverse;
    float tension = springs->stiffness[at] * scale * (distance - springs->length[at]) +
                    springs->damping[at] * scale * radial_speed;
    if (!(flags & KB_FLAG_PUSHES))
        tension = distance > springs->length[at] ? kb_max(tension, 0) : 0;
    if (flags & KB_FLAG_SPRING_OPTIONS) {
        float most = springs->max_force[at] * scale;
        kb_vec3 across = kb_sub(velocity, kb_scale(offset, radial_speed * inverse));
        tension = kb_clamp(tension, -most, most) - centrifugal * kb_dot(across, across) * inverse;
    }
    // Tangential damping is a drag on the whole velocity, less a drag on its radial part.
    float drag = springs->tangential_damping[at] * scale;
    return kb_add_scaled(kb_scale(offset, (tension - drag * radial_speed) * inverse), velocity,
                         drag);
}
