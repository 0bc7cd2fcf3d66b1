// The torque of a chain that is tied off a body's centre: arm × force.
//
// A body can turn far more easily than it moves, so a substep that is stable for its mass may be
// too long for its inertia. Automatic substeps allow for that, but a fixed count may not, and no
// count allows for every tension. So each principal axis of a body is given a load,
//
//     load = Σ (4·h²·k + h·c + h²·|force|/|arm|) · (distance of the point from the axis)² / I
//
// summed over its taut ropes. Up to 1, the torques are applied as they are. Above 1, the angular
// velocity about that axis is then divided by the load. That is an angular drag, integrated by
// implicit Euler: it only takes energy away, and does not change where the body comes to rest.
//
// A body that turns by more than SAFE_TURN in a substep is pulled at points that are far apart, and
// would gain energy from that. It gets a drag too, which grows with the load and with the turn.
#include "springs/chains.h"

#include "geometry/inertia.h"

#define SAFE_TURN 0.5F // radians in a substep

// Where a chain pulls a dynamic body off its centre.
typedef struct lever {
    uint32_t body;
    uint32_t segment; // the one that is tied there
    kb_vec3 local;    // the arm, in the body's frame
    kb_vec3 force;
} lever;

static uint32_t find_levers(const kb_chain_store *chains, const kb_dynamics *bodies,
                            kb_chain_ends ends, lever levers[2]) {
    const kb_chain *chain = &chains->list.at[ends.chain];
    if (!chain->has_arm || chain->snapped)
        return 0;
    float *const *pull = chains->points.pull;
    uint32_t count = 0, last = chain->first + chain->segments;
    if (kb_turns_body(chain, bodies, ends))
        levers[count++] =
            (lever){ends.body, last - 1, chain->body_anchor, kb_scale(kb_get3(pull, last), -1)};
    if (kb_turns_anchor_body(chain, bodies, ends))
        levers[count++] =
            (lever){ends.anchor_body, chain->first, chain->anchor, kb_get3(pull, chain->first + 1)};
    return count;
}

static kb_inverse_inertia inverse_inertia_of(const kb_dynamics *bodies, uint32_t body) {
    return kb_world_inverse_inertia(kb_get3(bodies->inverse_inertia, body),
                                    kb_get4(bodies->rotation, body),
                                    kb_locked_axes(bodies->flags[body]));
}

// The term in brackets above, in kg. A slack rope counts if the body can turn it taut within the
// substep.
static float apparent_mass(const kb_point_store *points, const lever *at, kb_vec3 point_velocity,
                           float h) {
    const kb_spring_columns *springs = &points->segment;
    uint32_t i = at->segment;
    float mass = h * springs->tangential_damping[i];
    float distance =
        kb_length(kb_sub(kb_get3(points->position, i + 1), kb_get3(points->position, i)));
    if ((points->flags[i] & KB_FLAG_PUSHES) ||
        distance + h * kb_length(point_velocity) > springs->length[i])
        mass += h * (4 * h * springs->stiffness[i] + springs->damping[i]);
    return mass + h * h * kb_length(at->force) / kb_length(at->local);
}

// For each axis, the squared distance of the point r from it, over the moment about it.
static kb_vec3 mobility_at(kb_vec3 r, kb_vec3 inverse) {
    return kb_v3((r.y * r.y + r.z * r.z) * inverse.x, (r.x * r.x + r.z * r.z) * inverse.y,
                 (r.x * r.x + r.y * r.y) * inverse.z);
}

// The loads are summed in `chain_force`, which is zero until kb_apply_chain_forces.
static void add_load(const kb_point_store *points, const kb_dynamics *bodies, const lever *at,
                     float h) {
    kb_vec3 arm = kb_rotate(kb_get4(bodies->rotation, at->body), at->local);
    kb_vec3 mobility = mobility_at(at->local, kb_get3(bodies->inverse_inertia, at->body));
    if (bodies->flags[at->body] & KB_LOCK_FLAGS) { // its loads are about the world's axes
        kb_inverse_inertia world = inverse_inertia_of(bodies, at->body);
        mobility = mobility_at(arm, kb_v3(world.xx, world.yy, world.zz));
    }
    float mass =
        apparent_mass(points, at, kb_cross(kb_get3(bodies->angular_velocity, at->body), arm), h);
    kb_put3(bodies->chain_force, at->body,
            kb_add_scaled(kb_get3(bodies->chain_force, at->body), mobility, mass));
}

static void add_torque(const kb_dynamics *bodies, const lever *at, float h) {
    if (kb_is_zero(at->force))
        return;
    kb_vec3 arm = kb_rotate(kb_get4(bodies->rotation, at->body), at->local);
    kb_vec3 change = kb_over_inertia(inverse_inertia_of(bodies, at->body),
                                     kb_cross(arm, kb_scale(at->force, h)));
    kb_put3(bodies->angular_velocity, at->body,
            kb_make_finite(kb_add(kb_get3(bodies->angular_velocity, at->body), change)));
    bodies->flags[at->body] |= KB_FLAG_ROTATING;
}

// A load that has overflowed, to infinity or to NaN, stops the turning.
static float slowed(float speed, float load) {
    if (load <= 1)
        return speed;
    return load > 1 ? speed / load : 0;
}

// It clears the loads, so a body with several ropes is slowed once.
static void apply_drag(const kb_dynamics *bodies, uint32_t body, float h) {
    kb_vec3 load = kb_get3(bodies->chain_force, body);
    kb_put3(bodies->chain_force, body, kb_v3(0, 0, 0));
    kb_vec3 turn = kb_scale(kb_get3(bodies->angular_velocity, body), h);
    float excess = kb_dot(turn, turn) - SAFE_TURN * SAFE_TURN;
    if (excess > 0)
        load = kb_highest(load, kb_add_scaled(kb_v3(1, 1, 1), load, excess));
    if (load.x <= 1 && load.y <= 1 && load.z <= 1)
        return;
    kb_quat frame =
        bodies->flags[body] & KB_LOCK_FLAGS ? kb_no_rotation() : kb_get4(bodies->rotation, body);
    kb_vec3 w = kb_to_local(kb_quat_axes(frame), kb_get3(bodies->angular_velocity, body));
    w = kb_v3(slowed(w.x, load.x), slowed(w.y, load.y), slowed(w.z, load.z));
    kb_put3(bodies->angular_velocity, body, kb_make_finite(kb_rotate(frame, w)));
}

void kb_apply_chain_torques(const kb_chain_store *chains, kb_chain_span span,
                            const kb_dynamics *bodies, const kb_substep *substep) {
    lever levers[2];
    for (const kb_chain_ends *ends = span.begin; ends < span.end; ends++) {
        for (uint32_t i = 0, count = find_levers(chains, bodies, *ends, levers); i < count; i++) {
            add_load(&chains->points, bodies, &levers[i], substep->h);
            add_torque(bodies, &levers[i], substep->h);
        }
    }
    for (const kb_chain_ends *ends = span.begin; ends < span.end; ends++)
        for (uint32_t i = 0, count = find_levers(chains, bodies, *ends, levers); i < count; i++)
            apply_drag(bodies, levers[i].body, substep->h);
}
