// What happens past max_speed, max_length and KB_MAX_COORDINATE. All of it is rare.
#include "springs/kernels.h"

#include <float.h>

static float make_finite(float value) {
    return isnan(value) ? 0 : kb_clamp(value, -FLT_MAX, FLT_MAX);
}

kb_vec3 kb_make_finite(kb_vec3 v) {
    return kb_v3(make_finite(v.x), make_finite(v.y), make_finite(v.z));
}

// Every overflow in a force ends up here, before it can reach a position.
kb_vec3 kb_cap_speed(kb_vec3 velocity, float max_speed) {
    float most = max_speed * max_speed;
    if (kb_dot(velocity, velocity) <= most)
        return velocity;
    velocity = kb_make_finite(velocity);
    if (kb_dot(velocity, velocity) > most)
        velocity = kb_scale(kb_normalize(velocity), max_speed);
    return kb_without_minus_zero(velocity);
}

static void report_casualty(const kb_substep *substep) {
    atomic_store_explicit(substep->casualties, true, memory_order_relaxed);
}

static bool is_past(kb_vec3 offset, float max_length) {
    return kb_dot(offset, offset) > max_length * max_length;
}

// `offset` leads from the other end of the rope to the end on this body.
static void put_back(const kb_body_store *bodies, const kb_substep *substep, uint32_t body,
                     kb_vec3 offset, kb_vec3 relative_velocity, float max_length) {
    kb_vec3 along = kb_normalize(offset);
    kb_vec3 position = kb_sub(kb_get3(bodies->position, body), offset);
    position = kb_add_scaled(position, along, max_length);
    kb_put3(bodies->position, body, kb_without_minus_zero(position));

    float outward = kb_max(kb_dot(relative_velocity, along), 0);
    kb_vec3 velocity = kb_add_scaled(kb_get3(bodies->velocity, body), along, -outward);
    kb_put3(bodies->velocity, body, kb_cap_speed(velocity, substep->max_speed));
}

void kb_limit_tether(const kb_body_store *bodies, const kb_substep *substep, uint32_t body) {
    kb_vec3 offset = kb_sub(kb_get3(bodies->position, body), kb_get3(bodies->anchor, body));
    uint32_t flags = bodies->flags[body];
    if (!is_past(offset, bodies->max_length[body]))
        return;
    if (flags & KB_FLAG_BREAKS) {
        bodies->flags[body] = (flags & ~(uint32_t)KB_TETHER_FLAGS) | KB_FLAG_SNAPPED;
        report_casualty(substep);
    } else if (flags & KB_FLAG_DYNAMIC) {
        put_back(bodies, substep, body, offset, kb_get3(bodies->velocity, body),
                 bodies->max_length[body]);
    }
}

void kb_limit_chain(const kb_chain_store *chains, const kb_body_store *bodies,
                    const kb_substep *substep, kb_chain *chain) {
    kb_point anchor = kb_chain_anchor(chains, bodies, chain);
    kb_vec3 offset = kb_sub(kb_get3(bodies->position, chain->body), anchor.position);
    if (!is_past(offset, chain->max_length))
        return;
    kb_vec3 velocity = kb_sub(kb_get3(bodies->velocity, chain->body), anchor.velocity);
    if (chain->breaks) {
        chain->snapped = true;
        report_casualty(substep);
    } else if (bodies->flags[chain->body] & KB_FLAG_DYNAMIC) {
        put_back(bodies, substep, chain->body, offset, velocity, chain->max_length);
    } else if (chain->anchor_body != KB_NO_INDEX &&
               (bodies->flags[chain->anchor_body] & KB_FLAG_DYNAMIC)) {
        put_back(bodies, substep, chain->anchor_body, kb_scale(offset, -1), kb_scale(velocity, -1),
                 chain->max_length);
    }
}

void kb_flag_escape(const kb_body_store *bodies, const kb_substep *substep, uint32_t body) {
    bodies->flags[body] |= KB_FLAG_ESCAPED;
    report_casualty(substep);
}
