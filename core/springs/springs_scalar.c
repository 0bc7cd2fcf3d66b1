// The stages of a substep, one body or one point at a time.
#include "springs/kernels.h"

// The spring's force on the end at `offset`, negated and times `scale`. With a scale of h/m, that
// is the velocity that the end loses in a substep. `centrifugal` is the gain · m · scale.
static inline kb_vec3 spring_pull(const kb_spring_columns *springs, uint32_t at, uint32_t flags,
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
    if (flags & KB_FLAG_OPTIONS) {
        float most = springs->max_force[at] * scale;
        kb_vec3 across = kb_sub(velocity, kb_scale(offset, radial_speed * inverse));
        tension = kb_clamp(tension, -most, most) - centrifugal * kb_dot(across, across) * inverse;
    }
    // Tangential damping, as a drag on the whole velocity less its radial part.
    float drag = springs->tangential_damping[at] * scale;
    return kb_add_scaled(kb_scale(offset, (tension - drag * radial_speed) * inverse), velocity,
                         drag);
}

static inline kb_vec3 capped(kb_vec3 velocity, float max_speed) {
    bool within = kb_dot(velocity, velocity) <= max_speed * max_speed;
    return within ? velocity : kb_cap_speed(velocity, max_speed);
}

static void pull_links(const kb_point_store *points, const kb_substep *substep, uint32_t begin,
                       uint32_t end) {
    (void)substep;
    for (uint32_t i = begin; i + 1 < end; i++) {
        kb_vec3 offset = kb_sub(kb_get3(points->position, i + 1), kb_get3(points->position, i));
        kb_vec3 velocity = kb_sub(kb_get3(points->velocity, i + 1), kb_get3(points->velocity, i));
        kb_put3(points->pull, i + 1,
                spring_pull(&points->link, i, points->flags[i], offset, velocity, 1, 0));
    }
}

static void move_nodes(const kb_point_store *points, const kb_substep *substep, uint32_t begin,
                       uint32_t end) {
    for (uint32_t i = begin; i < end; i++) {
        if (!(points->flags[i] & KB_FLAG_NODE))
            continue;
        kb_vec3 force = kb_sub(kb_get3(points->pull, i + 1), kb_get3(points->pull, i));
        kb_vec3 velocity = kb_add(kb_get3(points->velocity, i), substep->fall);
        velocity = kb_add_scaled(velocity, force, points->inverse_mass[i] * substep->h);
        velocity = capped(velocity, substep->max_speed);
        kb_put3(points->velocity, i, velocity);
        kb_put3(points->position, i,
                kb_add_scaled(kb_get3(points->position, i), velocity, substep->h));
    }
}

static inline kb_vec3 accelerated(const kb_body_store *bodies, const kb_substep *substep,
                                  uint32_t i, kb_vec3 before) {
    uint32_t flags = bodies->flags[i];
    float scale = bodies->inverse_mass[i] * substep->h;
    kb_vec3 velocity = kb_add_scaled(before, substep->fall, bodies->gravity_scale[i]);
    if (flags & KB_FLAG_TETHERED) {
        kb_vec3 offset = kb_sub(kb_get3(bodies->position, i), kb_get3(bodies->anchor, i));
        velocity = kb_sub(velocity, spring_pull(&bodies->tether, i, flags, offset, before, scale,
                                                bodies->centrifugal_gain[i] * substep->h));
    }
    if (flags & KB_FLAG_FORCED)
        velocity = kb_add_scaled(velocity, kb_get3(bodies->force, i), scale);
    if (flags & KB_FLAG_CHAINED)
        velocity = kb_add_scaled(velocity, kb_get3(bodies->pull, i), scale);
    return velocity;
}

static void accelerate(const kb_body_store *bodies, const kb_substep *substep, uint32_t begin,
                       uint32_t end) {
    for (uint32_t i = begin; i < end; i++) {
        kb_vec3 velocity = kb_get3(bodies->velocity, i);
        if (bodies->flags[i] & KB_FLAG_DYNAMIC)
            velocity = accelerated(bodies, substep, i, velocity);
        kb_put3(bodies->velocity, i, capped(velocity, substep->max_speed));
        if (bodies->flags[i] & KB_FLAG_CHAINED)
            kb_put3(bodies->pull, i, kb_v3(0, 0, 0));
    }
}

// Normalising (t, 1)·q turns by 2·atan|t|, so t is the tangent of half the angle, to third order.
static kb_quat turned(kb_quat q, kb_vec3 angular_velocity, float h) {
    kb_vec3 t = kb_scale(angular_velocity, 0.5F * h);
    t = kb_v3(kb_clamp(t.x, -KB_MAX_TURN, KB_MAX_TURN), kb_clamp(t.y, -KB_MAX_TURN, KB_MAX_TURN),
              kb_clamp(t.z, -KB_MAX_TURN, KB_MAX_TURN));
    t = kb_scale(t, 1 + kb_dot(t, t) * (1.0F / 3));
    kb_vec3 axis = {q.x, q.y, q.z};
    float w = q.w - kb_dot(t, axis);
    axis = kb_add(kb_add_scaled(axis, t, q.w), kb_cross(t, axis));
    float inverse = 1 / sqrtf(kb_dot(axis, axis) + w * w);
    return (kb_quat){axis.x * inverse, axis.y * inverse, axis.z * inverse, w * inverse};
}

static void move(const kb_body_store *bodies, const kb_substep *substep, uint32_t begin,
                 uint32_t end) {
    for (uint32_t i = begin; i < end; i++) {
        kb_put3(
            bodies->position, i,
            kb_add_scaled(kb_get3(bodies->position, i), kb_get3(bodies->velocity, i), substep->h));
        if (bodies->flags[i] & KB_FLAG_SPINNING)
            kb_put4(bodies->rotation, i,
                    turned(kb_get4(bodies->rotation, i), kb_get3(bodies->angular_velocity, i),
                           substep->h));
        if (bodies->flags[i] & KB_FLAG_LIMITED)
            kb_limit_tether(bodies, substep, i);
    }
}

static void flag_escapes(const kb_body_store *bodies, const kb_substep *substep, uint32_t begin,
                         uint32_t end) {
    for (uint32_t i = begin; i < end; i++)
        if (kb_magnitude(kb_get3(bodies->position, i)) > KB_MAX_COORDINATE)
            kb_flag_escape(bodies, substep, i);
}

const kb_spring_kernels KB_KERNELS(kb_spring_kernels) = {
    .pull_links = pull_links,
    .move_nodes = move_nodes,
    .accelerate = accelerate,
    .move = move,
    .flag_escapes = flag_escapes,
};
