// A chain's max_length, as a one-sided distance constraint between its two ends.
//
// It follows RATTLE (Andersen, 1983). One impulse along the rope keeps the ends within reach at the
// end of the substep, and a second removes their outward speed there. Both are equal and opposite
// on the two ends, so they conserve linear and angular momentum, and a swing keeps its energy.
//
// Ropes that share bodies are solved by sequential impulses with warm starting, as contacts are.
// The warm start is what lets friction hold a crate that such a rope pulls, and a row of light
// bodies carry a heavy one. Any length that is still over is removed by moving the ends, each in
// proportion to its inverse effective mass.
#include "springs/limits.h"

#include "geometry/inertia.h"

#define MAX_SWEEPS 16U         // of a stage, forward and backward in turn
#define SPEED_TOLERANCE 1e-4F  // metres a second
#define LENGTH_TOLERANCE 1e-5F // of max_length
#define WARM_START 0.995F // of the force; with all of it, a long row of ropes never stops shaking
#define TAUT 0.99F        // of max_length; a shorter rope is not warm started
#define MAX_TURN 0.2F     // radians that one correction of length may turn a body

typedef struct rope_end {
    uint32_t body;      // KB_NO_INDEX for a fixed anchor
    float sign;         // of a pull on this end, along the rope
    kb_vec3 arm;        // in world axes
    float inverse_mass; // 0 unless dynamic
    kb_vec3 turn;       // the angular velocity that a unit pull gives it
} rope_end;

typedef struct limit {
    const kb_dynamics *bodies;
    kb_chain *chain;
    rope_end ends[2]; // the anchor, and the body's end
    kb_vec3 offset;   // from the first to the second
    bool refining;    // after the first sweep, errors within the tolerances are left
    // The rest is set by find_masses.
    float distance;
    kb_vec3 along;
    double inverse_mass; // effective, of the two ends together
} limit;

// A position as a sum of a large part and a small one, which are subtracted apart for precision.
typedef struct split_position {
    kb_vec3 large, small;
} split_position;

static split_position position_of(const kb_dynamics *bodies, uint32_t body) {
    kb_vec3 position = kb_get3(bodies->position, body);
    if (bodies->origin[0])
        return (split_position){kb_get3(bodies->origin, body), position};
    if (bodies->flags[body] & KB_FLAG_FAR)
        return (split_position){position, kb_get3(bodies->residual, body)};
    return (split_position){position, {0, 0, 0}};
}

static void move_body(const kb_dynamics *bodies, uint32_t body, kb_vec3 displacement) {
    kb_vec3 position = kb_get3(bodies->position, body);
    if (!(bodies->flags[body] & KB_FLAG_FAR)) {
        kb_put3(bodies->position, body, kb_add(position, displacement));
        return;
    }
    kb_vec3 residual = kb_get3(bodies->residual, body);
    kb_put3(bodies->position, body, kb_displace(position, displacement, &residual));
    kb_put3(bodies->residual, body, residual);
}

static limit measure(const kb_chain_store *chains, const kb_dynamics *bodies, kb_chain_ends ends) {
    kb_chain *chain = &chains->list.at[ends.chain];
    limit rope = {.bodies = bodies,
                  .chain = chain,
                  .ends = {{.body = ends.anchor_body, .sign = 1}, {.body = ends.body, .sign = -1}}};
    split_position to = position_of(bodies, ends.body);
    split_position from = {kb_get3(chains->points.position, chain->first), {0, 0, 0}};
    if (ends.anchor_body != KB_NO_INDEX) {
        from = position_of(bodies, ends.anchor_body);
        if (chain->has_arm)
            rope.ends[0].arm =
                kb_rotate(kb_get4(bodies->rotation, ends.anchor_body), chain->anchor);
    }
    if (chain->off_centre)
        rope.ends[1].arm = kb_rotate(kb_get4(bodies->rotation, ends.body), chain->body_anchor);
    kb_vec3 centres = kb_add(kb_sub(to.large, from.large), kb_sub(to.small, from.small));
    rope.offset = kb_add(centres, kb_sub(rope.ends[1].arm, rope.ends[0].arm));
    return rope;
}

// Returns whether the rope has a direction, and an end that it can move. A planar body counts with
// its whole inverse mass, so a rope that is nearly along z cannot throw it.
static bool find_masses(limit *rope) {
    const kb_dynamics *bodies = rope->bodies;
    rope->distance = kb_length(rope->offset);
    if (!kb_is_size(rope->distance))
        return false;
    rope->along = kb_scale(rope->offset, 1 / rope->distance);
    for (rope_end *end = rope->ends; end < rope->ends + 2; end++) {
        if (end->body == KB_NO_INDEX || !(bodies->flags[end->body] & KB_FLAG_DYNAMIC))
            continue;
        end->inverse_mass = bodies->inverse_mass[end->body];
        rope->inverse_mass += end->inverse_mass;
        if (kb_is_zero(end->arm))
            continue;
        kb_vec3 moment = kb_cross(end->arm, kb_scale(rope->along, end->sign));
        kb_vec3 turn =
            kb_over_inertia(kb_world_inverse_inertia(kb_get3(bodies->inverse_inertia, end->body),
                                                     kb_get4(bodies->rotation, end->body),
                                                     kb_locked_axes(bodies->flags[end->body])),
                            moment);
        if (kb_is_amount(kb_dot(turn, moment))) { // unless the inertia has overflowed
            end->turn = turn;
            rope->inverse_mass += kb_dot(turn, moment);
        }
    }
    return rope->inverse_mass > 0;
}

// The mean velocity of the body's end relative to the anchor, over the next `time` seconds. An arm
// turns on a circle, so its mean velocity is along a chord.
static kb_vec3 relative_velocity(const limit *rope, float time) {
    kb_vec3 sum = {0, 0, 0};
    for (const rope_end *end = rope->ends; end < rope->ends + 2; end++) {
        if (end->body == KB_NO_INDEX)
            continue;
        kb_vec3 velocity = kb_get3(rope->bodies->velocity, end->body);
        if (!kb_is_zero(end->arm)) {
            kb_vec3 w = kb_get3(rope->bodies->angular_velocity, end->body);
            kb_vec3 half = kb_scale(w, time / 2), tangent = kb_cross(w, end->arm);
            velocity = kb_add_scaled(velocity, kb_add(tangent, kb_cross(half, tangent)),
                                     1 / (1 + kb_dot(half, half)));
        }
        sum = kb_add_scaled(sum, velocity, -end->sign);
    }
    return sum;
}

// The change of an end's velocity or position, for a pull of this size.
static kb_vec3 linear_change(const limit *rope, const rope_end *end, double pull) {
    kb_vec3 change = kb_scale(rope->along, (float)(end->sign * pull * end->inverse_mass));
    if (rope->bodies->flags[end->body] & KB_FLAG_PLANAR)
        change.z = 0;
    return change;
}

static void pull_ends(const limit *rope, const kb_substep *substep, double impulse) {
    const kb_dynamics *bodies = rope->bodies;
    float *force = &rope->chain->limit_force[0];
    *force = (float)fmin(fmax(*force + impulse / substep->h, 0), FLT_MAX);
    for (const rope_end *end = rope->ends; end < rope->ends + 2; end++) {
        if (end->inverse_mass == 0)
            continue;
        kb_vec3 velocity =
            kb_add(kb_get3(bodies->velocity, end->body), linear_change(rope, end, impulse));
        kb_put3(bodies->velocity, end->body, kb_cap_speed(velocity, substep->max_speed));
        if (kb_is_zero(end->turn))
            continue;
        kb_vec3 angular =
            kb_add_scaled(kb_get3(bodies->angular_velocity, end->body), end->turn, (float)impulse);
        kb_put3(bodies->angular_velocity, end->body,
                kb_cap_speed(angular, substep->max_angular_speed));
        bodies->flags[end->body] |= KB_FLAG_ROTATING;
    }
}

// Takes `excess` off the speed at which the ends part. If that is negative, it takes back up to
// `spare` of the force. Returns whether it changed anything.
static bool slow_parting(const limit *rope, const kb_substep *substep, double excess, float spare) {
    double impulse = fmax(excess / rope->inverse_mass, -(double)spare * substep->h);
    if (!isfinite(excess) ||
        fabs(impulse) * rope->inverse_mass <= (rope->refining ? SPEED_TOLERANCE : 0))
        return false;
    pull_ends(rope, substep, impulse);
    return true;
}

// A taut rope also acts as a spring across its length, of stiffness force / length, and on each
// arm likewise. This is the force at which those reach ω·h = 1.
static float stable_force(const limit *rope, float h) {
    double softness = 0;
    for (const rope_end *end = rope->ends; end < rope->ends + 2; end++) {
        softness += 2.0 * end->inverse_mass / rope->distance;
        if (end->inverse_mass > 0 && !kb_is_zero(end->arm)) {
            kb_vec3 r = end->sign > 0 ? rope->chain->anchor : rope->chain->body_anchor;
            kb_vec3 inverse = kb_get3(rope->bodies->inverse_inertia, end->body);
            softness += ((r.y * r.y + r.z * r.z) * inverse.x + (r.x * r.x + r.z * r.z) * inverse.y +
                         (r.x * r.x + r.y * r.y) * inverse.z) /
                        kb_length(r);
        }
    }
    return softness > 0 ? (float)fmin(1 / (softness * h * h), FLT_MAX) : 0;
}

// The lesser of the last two forces is taken, so that the jerk of a rope that has just come taut is
// not repeated.
void kb_warm_start_limits(const kb_chain_store *chains, kb_chain_span span,
                          const kb_dynamics *bodies, const kb_substep *substep) {
    for (const kb_chain_ends *ends = span.begin; ends < span.end; ends++) {
        float *forces = chains->list.at[ends->chain].limit_force;
        float force = WARM_START * kb_min(forces[0], forces[1]);
        forces[1] = forces[0];
        forces[0] = 0;
        if (force == 0)
            continue;
        limit rope = measure(chains, bodies, *ends);
        if (!find_masses(&rope) || rope.distance < TAUT * rope.chain->max_length)
            continue;
        pull_ends(&rope, substep,
                  (double)kb_min(force, stable_force(&rope, substep->h)) * substep->h);
    }
}

// Returns whether it changed anything.
typedef bool limit_stage(limit *rope, const kb_substep *substep);

// A sweep that changes nothing is the last. More would change nothing either, so a rope's result
// does not depend on which unconnected ropes share its span.
static void sweep(const kb_chain_store *chains, kb_chain_span span, const kb_dynamics *bodies,
                  const kb_substep *substep, limit_stage *stage) {
    size_t count = (size_t)(span.end - span.begin);
    bool changed = true;
    for (uint32_t n = 0; n < MAX_SWEEPS && changed; n++) {
        changed = false;
        for (size_t i = 0; i < count; i++) {
            kb_chain_ends ends = span.begin[n % 2 ? count - 1 - i : i];
            if (!kb_chain_clamps(&chains->list.at[ends.chain]))
                continue;
            limit rope = measure(chains, bodies, ends);
            rope.refining = n > 0;
            changed |= stage(&rope, substep);
        }
    }
}

// A rope that is already too long is only kept from growing, since to shorten it with an impulse
// would add energy. Ends that swing must start the substep toward each other, to end it at the same
// distance. That adds energy too, so it is allowed only up to the speed that the last substep
// removed.
static bool keep_within_reach(limit *rope, const kb_substep *substep) {
    float h = substep->h, force = rope->chain->limit_force[0];
    kb_vec3 velocity = relative_velocity(rope, h);
    if (force == 0 &&
        !kb_is_longer(kb_add_scaled(rope->offset, velocity, h), rope->chain->max_length))
        return false;
    if (!find_masses(rope))
        return false;
    float speed = kb_dot(velocity, rope->along);
    double across = (double)h * kb_length(kb_add_scaled(velocity, rope->along, -speed));
    double reach = kb_max(rope->chain->max_length, rope->distance);
    double allowed = (sqrt(fmax(reach * reach - across * across, 0)) - rope->distance) / h;
    float present = kb_dot(relative_velocity(rope, 0), rope->along);
    allowed = fmax(allowed + present - speed, -rope->chain->removed_speed);
    return slow_parting(rope, substep, present - allowed, force);
}

void kb_solve_limits(const kb_chain_store *chains, kb_chain_span span, const kb_dynamics *bodies,
                     const kb_substep *substep) {
    sweep(chains, span, bodies, substep, keep_within_reach);
}

static bool stop_parting(limit *rope, const kb_substep *substep) {
    if (!rope->refining)
        rope->chain->removed_speed = 0;
    if (rope->chain->limit_force[0] == 0 && !kb_is_longer(rope->offset, rope->chain->max_length))
        return false;
    if (!find_masses(rope))
        return false;
    float speed = kb_dot(relative_velocity(rope, 0), rope->along);
    if (!rope->refining && speed > 0)
        rope->chain->removed_speed = speed;
    return slow_parting(rope, substep, speed, 0);
}

// By a small rotation vector.
static void turn_body(const kb_dynamics *bodies, uint32_t body, kb_vec3 rotation) {
    kb_quat turn = {rotation.x / 2, rotation.y / 2, rotation.z / 2, 1};
    kb_put4(bodies->rotation, body,
            kb_quat_normalize(kb_quat_multiply(turn, kb_get4(bodies->rotation, body))));
}

// The effective mass holds only for small turns. A larger correction only moves the bodies.
static bool shorten(limit *rope, const kb_substep *substep) {
    (void)substep;
    const kb_dynamics *bodies = rope->bodies;
    float allowed = rope->chain->max_length * (rope->refining ? 1 + LENGTH_TOLERANCE : 1);
    if (!kb_is_longer(rope->offset, allowed) || !find_masses(rope))
        return false;
    double excess = (double)rope->distance - rope->chain->max_length;
    double pull = excess / rope->inverse_mass;
    bool turns = pull * (kb_length(rope->ends[0].turn) + kb_length(rope->ends[1].turn)) <= MAX_TURN;
    if (!turns)
        pull = excess / ((double)rope->ends[0].inverse_mass + rope->ends[1].inverse_mass);
    for (const rope_end *end = rope->ends; end < rope->ends + 2; end++) {
        if (end->inverse_mass == 0)
            continue;
        move_body(bodies, end->body, linear_change(rope, end, pull));
        if (turns && !kb_is_zero(end->turn))
            turn_body(bodies, end->body, kb_make_finite(kb_scale(end->turn, (float)pull)));
    }
    return true;
}

void kb_enforce_limits(const kb_chain_store *chains, kb_chain_span span, const kb_dynamics *bodies,
                       const kb_substep *substep) {
    sweep(chains, span, bodies, substep, shorten);
    sweep(chains, span, bodies, substep, stop_parting);
    for (const kb_chain_ends *ends = span.begin; ends < span.end; ends++) {
        kb_chain *chain = &chains->list.at[ends->chain];
        if (chain->breaks && chain->max_length < INFINITY &&
            kb_is_longer(measure(chains, bodies, *ends).offset, chain->max_length)) {
            chain->snapped = true;
            kb_report_removal(substep);
        }
    }
}
