// The driver of chains.h: the points where a chain meets its bodies, and its forces on them.
#include "springs/chains.h"

#define IMPLICIT_FRACTION 0.5F

static kb_point point_on(const kb_dynamics *bodies, uint32_t body, kb_vec3 local) {
    return kb_point_on_body(
        (kb_pose){kb_world_position(bodies, body), kb_get4(bodies->rotation, body)},
        (kb_motion){kb_get3(bodies->velocity, body), kb_get3(bodies->angular_velocity, body)},
        local);
}

static kb_point anchor_of(const kb_chain_store *chains, const kb_dynamics *bodies,
                          kb_chain_ends ends) {
    const kb_chain *chain = &chains->list.at[ends.chain];
    if (ends.anchor_body == KB_NO_INDEX)
        return (kb_point){kb_get3(chains->points.position, chain->first), {0, 0, 0}};
    return point_on(bodies, ends.anchor_body, chain->anchor);
}

static void copy_ends(const kb_chain_store *chains, const kb_dynamics *bodies, kb_chain_ends ends) {
    const kb_point_store *points = &chains->points;
    const kb_chain *chain = &chains->list.at[ends.chain];
    uint32_t last = chain->first + chain->segments;
    if (chain->off_centre) {
        kb_point end = point_on(bodies, ends.body, chain->body_anchor);
        kb_put3(points->position, last, end.position);
        kb_put3(points->velocity, last, end.velocity);
    } else {
        kb_put3(points->position, last, kb_world_position(bodies, ends.body));
        kb_put3(points->velocity, last, kb_get3(bodies->velocity, ends.body));
    }
    if (ends.anchor_body != KB_NO_INDEX) {
        kb_point anchor = anchor_of(chains, bodies, ends);
        kb_put3(points->position, chain->first, anchor.position);
        kb_put3(points->velocity, chain->first, anchor.velocity);
    }
}

static bool is_far_body(const kb_dynamics *bodies, uint32_t body) {
    return bodies->origin[0] ? kb_is_far(kb_get3(bodies->origin, body))
                             : bodies->flags[body] & KB_FLAG_FAR;
}

// The exact position of a body's point, minus the one that point_on gives.
static kb_vec3 residual_on(const kb_dynamics *bodies, uint32_t body, kb_vec3 local) {
    kb_vec3 of_centre = bodies->origin[0] ? kb_sum_residual(kb_get3(bodies->origin, body),
                                                            kb_get3(bodies->position, body))
                                          : kb_get3(bodies->residual, body);
    if (kb_is_zero(local))
        return of_centre;
    kb_vec3 arm = kb_rotate(kb_get4(bodies->rotation, body), local);
    return kb_add(of_centre, kb_sum_residual(kb_world_position(bodies, body), arm));
}

static void copy_end_residuals(const kb_chain_store *chains, const kb_dynamics *bodies,
                               kb_chain_ends ends) {
    const kb_chain *chain = &chains->list.at[ends.chain];
    kb_put3(chains->points.residual, chain->first + chain->segments,
            residual_on(bodies, ends.body, chain->body_anchor));
    if (ends.anchor_body != KB_NO_INDEX)
        kb_put3(chains->points.residual, chain->first,
                residual_on(bodies, ends.anchor_body, chain->anchor));
}

// An arm turns within a substep while its force is held, and that error adds energy on average. A
// segment that turns a dynamic body therefore gets some of the damping that implicit Euler would
// give it, h·k. It acts along the rope, so it conserves momentum, and it vanishes with h.
static void damp_turning_ends(const kb_chain_store *chains, const kb_dynamics *bodies,
                              kb_chain_ends ends, float h) {
    const kb_chain *chain = &chains->list.at[ends.chain];
    const kb_spring_columns *springs = &chains->points.segment;
    uint32_t first = chain->first, last = first + chain->segments - 1;
    float damped =
        kb_min(chain->damping + IMPLICIT_FRACTION * h * springs->stiffness[first], FLT_MAX);
    springs->damping[first] = springs->damping[last] = chain->damping;
    if (kb_turns_anchor_body(chain, bodies, ends))
        springs->damping[first] = damped;
    if (kb_turns_body(chain, bodies, ends))
        springs->damping[last] = damped;
}

// copy_ends for the commonest chains: from a fixed point to the centre of a free body near the
// origin. It stops at the first chain that is of another kind or is no neighbour, and returns it.
static __attribute__((noinline)) const kb_chain_ends *
copy_plain_ends(const kb_chain_store *chains, const kb_dynamics *bodies, kb_chain_span span) {
    // These are copies, so that the pointers stay in registers.
    const kb_point_store points = chains->points;
    const kb_dynamics from = *bodies;
    const kb_chain_ends *ends = span.begin;
    for (uint32_t next = ends->chain; ends < span.end && ends->chain == next; ends++, next++) {
        const kb_chain *chain = &chains->list.at[next];
        if (chain->has_arm || ends->anchor_body != KB_NO_INDEX ||
            (from.flags[ends->body] & KB_FLAG_FAR))
            break;
        uint32_t last = chain->first + chain->segments;
        kb_put3(points.position, last, kb_get3(from.position, ends->body));
        kb_put3(points.velocity, last, kb_get3(from.velocity, ends->body));
    }
    return ends;
}

// Chains that are neighbours in the store go to the kernels as one run of points, if all are far
// from the origin or none is.
void kb_step_chain_nodes(kb_isa isa, const kb_chain_store *chains, kb_chain_span span,
                         const kb_dynamics *bodies, const kb_substep *substep) {
    const kb_chain_kernels *kernels = kb_chain_kernels_for(isa);
    KB_ASSERT(chains->point_count + KB_MAX_LANES <= chains->points.table.capacity);
    for (const kb_chain_ends *ends = span.begin; ends < span.end;) {
        uint32_t next = ends->chain, begin = chains->list.at[next].first;
        bool far = is_far_body(bodies, ends->body);
        if (!bodies->origin[0]) {
            const kb_chain_ends *rest =
                copy_plain_ends(chains, bodies, (kb_chain_span){ends, span.end});
            next += (uint32_t)(rest - ends);
            ends = rest;
        }
        for (; ends < span.end && ends->chain == next && is_far_body(bodies, ends->body) == far;
             ends++, next++) {
            copy_ends(chains, bodies, *ends);
            if (far)
                copy_end_residuals(chains, bodies, *ends);
            if (chains->list.at[next].has_arm)
                damp_turning_ends(chains, bodies, *ends, substep->h);
        }
        const kb_chain *last = &chains->list.at[next - 1];
        uint32_t end = last->first + last->segments + 1;
        kernels->find_segment_forces(&chains->points, begin, end, far);
        kernels->move_nodes(&chains->points, substep, begin, end, far);
    }
}

// The position and velocity of the body's end, relative to the anchor.
static __attribute__((noinline)) kb_point
relative_end(const kb_chain_store *chains, const kb_dynamics *bodies, kb_chain_ends ends) {
    const kb_chain *chain = &chains->list.at[ends.chain];
    kb_point anchor = anchor_of(chains, bodies, ends);
    kb_point end = {kb_world_position(bodies, ends.body), kb_get3(bodies->velocity, ends.body)};
    if (chain->off_centre)
        end = point_on(bodies, ends.body, chain->body_anchor);
    return (kb_point){kb_sub(end.position, anchor.position), kb_sub(end.velocity, anchor.velocity)};
}

// gain · m·|vt|²/L, along the line from the anchor to the body.
static kb_vec3 centrifugal_force(const kb_chain *chain, kb_point end) {
    float distance = kb_length(end.position);
    if (distance == 0)
        return kb_v3(0, 0, 0);
    kb_vec3 along = kb_scale(end.position, 1 / distance);
    kb_vec3 across = kb_add_scaled(end.velocity, along, -kb_dot(end.velocity, along));
    return kb_scale(along,
                    chain->centrifugal_gain * chain->body_mass * kb_dot(across, across) / distance);
}

static inline void add_force(const kb_dynamics *bodies, uint32_t body, kb_vec3 force) {
    if (bodies->flags[body] & KB_FLAG_DYNAMIC)
        kb_put3(bodies->chain_force, body, kb_add(kb_get3(bodies->chain_force, body), force));
}

void kb_apply_chain_forces(const kb_chain_store *chains, kb_chain_span span,
                           const kb_dynamics *bodies) {
    float *const *pull = chains->points.pull;
    for (const kb_chain_ends *ends = span.begin; ends < span.end; ends++) {
        const kb_chain *chain = &chains->list.at[ends->chain];
        if (chain->snapped)
            continue;
        kb_vec3 force = kb_scale(kb_get3(pull, chain->first + chain->segments), -1);
        if (chain->centrifugal_gain != 0)
            force = kb_add(force, centrifugal_force(chain, relative_end(chains, bodies, *ends)));
        add_force(bodies, ends->body, force);
        if (ends->anchor_body != KB_NO_INDEX)
            add_force(bodies, ends->anchor_body, kb_get3(pull, chain->first + 1));
    }
}
