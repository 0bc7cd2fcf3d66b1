// Continuous collision: the last defence against tunnelling.
//
// Speculative contacts foresee a hit from the velocities at the start of a step. They miss a body
// that is struck toward a static one during the step, tumbles fast, or is crushed by something far
// heavier. So the path of each centre is cast as a ray against the static and kinematic bodies near
// it, and is cut short if it enters one. That is enough, since contacts always push a body out on
// the side where its centre is.
#include "geometry/shapes.h"
#include "solver/solver.h"

#define PAIRS_PER_JOB 2048U

// Ends the path `clearance` short of the surface.
static kb_vec3 stop_short(kb_vec3 from, kb_vec3 path, kb_segment_entry entry, float clearance) {
    return kb_add_scaled(from, path, kb_max(entry.fraction - clearance / entry.approach, 0));
}

// Each returns whether the path from `from` to `*to` enters body b, and if so moves `*to` back.
static bool stop_at_triangle(const kb_step *step, const kb_contact_pair *pair, kb_vec3 from,
                             kb_vec3 *to, float clearance) {
    kb_vec3 corners[3], path = kb_sub(*to, from);
    kb_triangle_corners(step->idle, pair->b, pair->triangle, corners);
    kb_segment_entry entry = kb_enter_triangle(corners, from, path);
    if (entry.fraction <= 1)
        *to = stop_short(from, path, entry, clearance);
    return entry.fraction <= 1;
}

// In b's frame, since b may have moved as well.
static bool stop_at_solid(const kb_step *step, const kb_contact_pair *pair, kb_vec3 from,
                          kb_vec3 *to, float clearance) {
    const kb_collider_store *colliders = &step->solver->colliders;
    const kb_pose *before = &colliders->start[pair->b].pose;
    kb_vec3 centre = kb_get3(step->bodies->position, pair->b);
    kb_axes axes = kb_quat_axes(kb_get4(step->bodies->rotation, pair->b));
    from = kb_to_local(kb_quat_axes(before->rotation), kb_sub(from, before->position));
    kb_vec3 path = kb_sub(kb_to_local(axes, kb_sub(*to, centre)), from);
    kb_segment_entry entry = kb_shape_table[colliders->tag[pair->b].shape].enter(
        colliders->collider[pair->b].size, from, path);
    if (entry.fraction <= 1)
        *to = kb_add(centre, kb_to_world(axes, stop_short(from, path, entry, clearance)));
    return entry.fraction <= 1;
}

// A centre cannot have reached a body at rest that its surface had hardly entered, if it has moved
// by only a small part of its depth below that surface. Most resting bodies end here.
static bool is_out_of_reach(const kb_solver *solver, const kb_contact_pair *pair, kb_vec3 path,
                            float clearance) {
    float reach = clearance / 4;
    return (pair->flags & KB_PAIR_NEAR) && kb_dot(path, path) < reach * reach &&
           !(solver->colliders.tag[pair->b].flags & KB_COLLIDER_DISTURBS) &&
           solver->manifolds.at[pair->manifold].points[0].separation > -reach;
}

static void stop_at(const kb_step *step, const kb_contact_pair *pair) {
    const kb_collider_store *colliders = &step->solver->colliders;
    kb_vec3 from = colliders->start[pair->a].pose.position;
    kb_vec3 to = kb_get3(step->bodies->position, pair->a);
    float clearance = kb_least_of(colliders->collider[pair->a].size);
    if (is_out_of_reach(step->solver, pair, kb_sub(to, from), clearance))
        return;
    if (!(pair->triangle == KB_NO_INDEX ? stop_at_solid : stop_at_triangle)(step, pair, from, &to,
                                                                            clearance))
        return;
    to.z = colliders->tag[pair->a].planar ? from.z : to.z;
    kb_set_position(step->bodies, pair->a, to, kb_v3(0, 0, 0));
}

static void stop_range(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const kb_step *step = context;
    const kb_collider_tag *tags = step->solver->colliders.tag;
    kb_pair_range pairs = kb_pairs_for_job(step->solver, begin, end);
    for (const kb_contact_pair *pair = pairs.begin; pair < pairs.end; pair++)
        if (!tags[pair->b].dynamic && !(tags[pair->a].flags & KB_COLLIDER_ASLEEP))
            stop_at(step, pair);
}

kb_status kb_prevent_tunnelling(const kb_step *step) {
    kb_status status =
        kb_is_pending(step->solver, KB_PAIRS_MISSING) ? kb_update_contact_pairs(step) : KB_OK;
    kb_run_on(step->runtime, (uint32_t)step->solver->pairs.count, PAIRS_PER_JOB, stop_range,
              (void *)step);
    return status;
}
