// Friction can spin a needle by many turns in one substep. The impulses that warm start the next
// substep then fit nothing, and may throw it away. No impulse is at fault by itself, so the
// island's energy is checked at the end of the step.
#include "solver/energy.h"

#include "solver/slices.h"

#include <string.h>

#define TUMBLING_ANGLE 1.0F // radians in a step
#define TOLERANCE 0.02F     // of the tumbling bodies' kinetic energy
#define BODIES_PER_JOB 256U

float *const *kb_clear_energy_sums(const kb_stepped_batch *stepped) {
    float *const *sums = stepped->contacts->columns.contact_change;
    for (int i = 0; i < 3; i++)
        memset(sums[i], 0, kb_moving_slots(stepped->batch) * sizeof(float));
    return sums;
}

static float kinetic_energy(const kb_body_store *bodies, uint32_t body, kb_quat rotation,
                            kb_motion motion) {
    kb_vec3 w = kb_to_local(kb_quat_axes(rotation), motion.angular_velocity);
    kb_vec3 inverse = kb_get3(bodies->inverse_inertia, body);
    return (kb_dot(motion.velocity, motion.velocity) / bodies->inverse_mass[body] +
            w.x * w.x / inverse.x + w.y * w.y / inverse.y + w.z * w.z / inverse.z) /
           2;
}

float kb_kinetic_energy(const kb_stepped_batch *stepped, uint32_t slot, kb_motion motion) {
    return kinetic_energy(stepped->step->bodies, stepped->slots[slot],
                          kb_get4(stepped->contacts->dynamics->rotation, slot), motion);
}

static bool may_be_worked_on(const kb_island_node *root) {
    return root->copies || root->chains || root->driven;
}

float kb_energy_gain(const kb_stepped_batch *stepped, uint32_t slot, kb_motion motion) {
    const kb_body_store *bodies = stepped->step->bodies;
    const kb_dynamics *now = stepped->contacts->dynamics;
    const kb_island_node *root = kb_root_of_slot(stepped, slot);
    if (may_be_worked_on(root) || (now->flags[slot] & (KB_FLAG_TETHERED | KB_FLAG_TORQUED)))
        return -INFINITY;
    uint32_t body = stepped->slots[slot];
    kb_body_start start = stepped->step->solver->colliders.start[body];
    kb_vec3 acceleration = stepped->contacts->bodies[slot].acceleration;
    kb_vec3 moved = kb_sub(kb_get3(now->position, slot),
                           kb_sub(start.pose.position, kb_get3(now->origin, slot)));
    // Semi-implicit Euler conserves the energy of the velocity half a substep later.
    kb_vec3 lag = kb_scale(acceleration, stepped->contacts->substep / 2);
    motion.velocity = kb_add(motion.velocity, lag);
    start.motion.velocity = kb_add(start.motion.velocity, lag);
    return kb_kinetic_energy(stepped, slot, motion) -
           kinetic_energy(bodies, body, start.pose.rotation, start.motion) -
           kb_dot(acceleration, moved) / bodies->inverse_mass[body];
}

static bool is_tumbling(const kb_stepped_batch *stepped, uint32_t slot) {
    const kb_contact_solver *contacts = stepped->contacts;
    return (contacts->dynamics->flags[slot] & KB_FLAG_ANISOTROPIC) &&
           kb_max(kb_magnitude(kb_get3(contacts->columns.rotation, slot)),
                  kb_magnitude(kb_get3(contacts->dynamics->angular_velocity, slot)) *
                      stepped->step->dt) > TUMBLING_ANGLE;
}

typedef struct tumbling_search {
    const kb_stepped_batch *stepped;
    bool found;
} tumbling_search;

static void find_tumbling(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    tumbling_search *search = context;
    uint32_t slot = 1 + begin;
    while (slot <= end && (!is_tumbling(search->stepped, slot) ||
                           may_be_worked_on(kb_root_of_slot(search->stepped, slot))))
        slot++;
    kb_set_shared(&search->found, slot <= end);
}

// The workers look for a reason to take the sums, which must be in order.
void kb_limit_tumbling_energy(const kb_stepped_batch *stepped) {
    const kb_dynamics *now = stepped->contacts->dynamics;
    const uint32_t last = stepped->batch->bodies;
    tumbling_search search = {stepped, false};
    kb_run_on(stepped->contacts->threads, last, BODIES_PER_JOB, find_tumbling, &search);
    if (!search.found)
        return;
    float *const *sums = kb_clear_energy_sums(stepped), *gain = sums[0], *kinetic = sums[1];
    for (uint32_t slot = 1; slot <= last; slot++)
        if (is_tumbling(stepped, slot))
            kinetic[kb_root_of_slot(stepped, slot)->slot] +=
                kb_kinetic_energy(stepped, slot, kb_motion_in_slot(stepped, slot));
    for (uint32_t slot = 1; slot <= last; slot++) {
        uint32_t root = kb_root_of_slot(stepped, slot)->slot;
        if (kinetic[root] > 0)
            gain[root] += kb_energy_gain(stepped, slot, kb_motion_in_slot(stepped, slot));
    }
    for (uint32_t slot = 1; slot <= last; slot++) {
        uint32_t root = kb_root_of_slot(stepped, slot)->slot;
        if (!(gain[root] > TOLERANCE * kinetic[root] && is_tumbling(stepped, slot)))
            continue;
        // It is charged no more than it gained itself: another body may have been lifted.
        kb_motion motion = kb_motion_in_slot(stepped, slot);
        float own =
            kb_energy_gain(stepped, slot, motion) / kb_kinetic_energy(stepped, slot, motion);
        float scale = sqrtf(kb_max(1 - kb_min(gain[root] / kinetic[root], kb_max(own, 0)), 0));
        kb_put3(now->velocity, slot, kb_scale(kb_get3(now->velocity, slot), scale));
        kb_put3(now->angular_velocity, slot, kb_scale(kb_get3(now->angular_velocity, slot), scale));
    }
}
