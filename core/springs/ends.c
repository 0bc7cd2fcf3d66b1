// Where chains meet bodies. This is the only indexed access in a substep: twice a rope, however
// many segments it has.
#include "springs/kernels.h"

kb_point kb_point_on_body(const kb_body_store *bodies, uint32_t body, kb_vec3 local) {
    kb_vec3 arm = kb_rotate(kb_get4(bodies->rotation, body), local);
    kb_vec3 swing = kb_cross(kb_get3(bodies->angular_velocity, body), arm);
    return (kb_point){kb_add(kb_get3(bodies->position, body), arm),
                      kb_add(kb_get3(bodies->velocity, body), swing)};
}

kb_point kb_chain_anchor(const kb_chain_store *chains, const kb_body_store *bodies,
                         const kb_chain *chain) {
    if (chain->anchor_body != KB_NO_INDEX)
        return kb_point_on_body(bodies, chain->anchor_body, chain->anchor);
    return (kb_point){kb_get3(chains->points.position, chain->first), {0, 0, 0}};
}

void kb_fetch_ends(const kb_chain_store *chains, const kb_body_store *bodies, uint32_t begin,
                   uint32_t end) {
    const kb_point_store *points = &chains->points;
    for (uint32_t i = begin; i < end; i++) {
        const kb_chain *chain = &chains->chain[i];
        uint32_t last = chain->first + chain->segments;
        kb_put3(points->position, last, kb_get3(bodies->position, chain->body));
        kb_put3(points->velocity, last, kb_get3(bodies->velocity, chain->body));
        if (chain->anchor_body != KB_NO_INDEX) {
            kb_point anchor = kb_point_on_body(bodies, chain->anchor_body, chain->anchor);
            kb_put3(points->position, chain->first, anchor.position);
            kb_put3(points->velocity, chain->first, anchor.velocity);
        }
    }
}

static void add_pull(const kb_body_store *bodies, uint32_t body, kb_vec3 force) {
    kb_put3(bodies->pull, body, kb_add(kb_get3(bodies->pull, body), force));
}

// gain · m·|vt|²/L along the line from the anchor to the body.
static kb_vec3 centrifugal_force(const kb_chain_store *chains, const kb_body_store *bodies,
                                 const kb_chain *chain) {
    kb_point anchor = kb_chain_anchor(chains, bodies, chain);
    kb_vec3 offset = kb_sub(kb_get3(bodies->position, chain->body), anchor.position);
    kb_vec3 velocity = kb_sub(kb_get3(bodies->velocity, chain->body), anchor.velocity);
    float mass = bodies->record[chain->body].mass;
    float distance = kb_length(offset);
    if (distance == 0)
        return kb_v3(0, 0, 0);
    kb_vec3 along = kb_scale(offset, 1 / distance);
    kb_vec3 across = kb_add_scaled(velocity, along, -kb_dot(velocity, along));
    return kb_scale(along, chain->centrifugal_gain * mass * kb_dot(across, across) / distance);
}

void kb_deliver_pulls(const kb_chain_store *chains, const kb_body_store *bodies, uint32_t begin,
                      uint32_t end) {
    const kb_point_store *points = &chains->points;
    for (uint32_t i = begin; i < end; i++) {
        const kb_chain *chain = &chains->chain[i];
        if (chain->snapped)
            continue;
        kb_vec3 force = kb_scale(kb_get3(points->pull, chain->first + chain->segments), -1);
        if (chain->centrifugal_gain != 0)
            force = kb_add(force, centrifugal_force(chains, bodies, chain));
        add_pull(bodies, chain->body, force);
        if (chain->anchor_body != KB_NO_INDEX)
            add_pull(bodies, chain->anchor_body, kb_get3(points->pull, chain->first + 1));
    }
}
