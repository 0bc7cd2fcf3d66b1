#include "springs/limits.h"

// Moves the body back to max_length, and removes its outward speed. `end` is relative to the
// anchor.
static void clamp_body(const kb_dynamics *bodies, const kb_substep *substep, uint32_t body,
                       kb_point end, float max_length) {
    kb_vec3 along = kb_normalize(end.position), before = kb_get3(bodies->position, body);
    kb_vec3 position = kb_add_scaled(kb_sub(before, end.position), along, max_length);
    float outward = kb_max(kb_dot(end.velocity, along), 0);
    kb_vec3 velocity = kb_add_scaled(kb_get3(bodies->velocity, body), along, -outward);
    if (bodies->flags[body] & KB_FLAG_PLANAR) {
        position.z = before.z;
        velocity.z = 0;
    }
    kb_put3(bodies->position, body, kb_without_minus_zero(position));
    kb_put3(bodies->velocity, body, kb_cap_speed(velocity, substep->max_speed));
}

void kb_limit_tether(const kb_dynamics *bodies, const kb_substep *substep, uint32_t body) {
    kb_point end = {kb_sub(kb_get3(bodies->position, body), kb_get3(bodies->tether.anchor, body)),
                    kb_get3(bodies->velocity, body)};
    uint32_t flags = bodies->flags[body];
    if (!kb_is_longer(end.position, bodies->tether.max_length[body]))
        return;
    if (flags & KB_FLAG_BREAKS) {
        bodies->flags[body] = (flags & ~(uint32_t)KB_TETHER_FLAGS) | KB_FLAG_SNAPPED;
        kb_report_removal(substep);
    } else if (flags & KB_FLAG_DYNAMIC) {
        clamp_body(bodies, substep, body, end, bodies->tether.max_length[body]);
    }
}
