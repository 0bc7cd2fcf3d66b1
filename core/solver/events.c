// Lists the contacts that began in a step.
#include "solver/solver.h"

static kb_contact_event event_of(const kb_solver *solver, const kb_contact_pair *pair) {
    const kb_collider_store *colliders = &solver->colliders;
    const kb_body_start *a = &colliders->start[pair->a], *b = &colliders->start[pair->b];
    const kb_manifold *manifold = &solver->manifolds.at[pair->manifold];
    // The manifold is for the time of impact, which may be some way into the step.
    const kb_collider *collider = &colliders->collider[pair->a];
    kb_vec3 closing = kb_sub(collider->displacement, colliders->collider[pair->b].displacement);
    float closed = kb_dot(closing, manifold->normal), separation = manifold->points[0].separation;
    float time = separation <= 0 ? 0 : separation < closed ? separation / closed : 1;
    kb_vec3 centre = kb_add_scaled(collider->position, collider->displacement, time);
    return (kb_contact_event){.a = {pair->a, a->generation},
                              .b = {pair->b, b->generation},
                              .point = kb_add(centre, manifold->points[0].at),
                              .normal = manifold->normal,
                              .speed = kb_length(kb_sub(a->motion.velocity, b->motion.velocity))};
}

// Two bodies begin to touch once, however many triangles of a mesh are involved.
void kb_list_contact_events(const kb_step *step) {
    kb_solver *solver = step->solver;
    if (!kb_is_pending(solver, KB_CONTACTS_BEGAN))
        return;
    kb_lower(solver, KB_CONTACTS_BEGAN);
    kb_pair_range pairs = kb_all_pairs(solver);
    while (pairs.begin != pairs.end) {
        const kb_contact_pair *first = pairs.begin, *touching = NULL;
        bool touched = false;
        for (; pairs.begin != pairs.end && pairs.begin->a == first->a && pairs.begin->b == first->b;
             pairs.begin++) {
            touched |= (pairs.begin->flags & KB_PAIR_TOUCHED) != 0;
            if (!touching && (pairs.begin->flags & KB_PAIR_TOUCHING))
                touching = pairs.begin;
        }
        if (touching && !touched)
            KB_PUSH(solver->events) = event_of(solver, touching);
    }
}
