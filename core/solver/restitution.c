// Newton's law of restitution can create energy, once there is friction or more than one point
// (Kane, "A Dynamics Puzzle", 1984). So each island's bounce is scaled down, if it must be, until
// the bodies that bounced have no more energy than they began the step with. One factor for all of
// its impulses keeps momentum, and keeps every point parting.
#include "solver/energy.h"

#include <string.h>

#define MOST_BOUNCE_ROUNDS 16U

// With its bounce scaled by s, an island has gained `gain + s · linear + s² · quadratic` joules.
enum {
    GAIN,
    LINEAR,
    QUADRATIC
};

static bool has_bounced(const kb_stepped_batch *stepped, uint32_t slot) {
    return stepped->contacts->bodies[slot].unbounced < 0;
}

static kb_motion motion_before(const kb_stepped_batch *stepped, uint32_t slot) {
    float *const *before = stepped->contacts->columns.before_contacts;
    return (kb_motion){kb_get3(before, slot), kb_get3(before + 3, slot)};
}

static kb_motion change_of(const kb_stepped_batch *stepped, uint32_t slot) {
    kb_motion before = motion_before(stepped, slot), now = kb_motion_in_slot(stepped, slot);
    return (kb_motion){kb_sub(now.velocity, before.velocity),
                       kb_sub(now.angular_velocity, before.angular_velocity)};
}

static void add_energy(const kb_stepped_batch *stepped, uint32_t slot, float *const *sums) {
    uint32_t root = kb_root_of_slot(stepped, slot)->slot;
    float without = kb_energy_gain(stepped, slot, motion_before(stepped, slot));
    float with = kb_energy_gain(stepped, slot, kb_motion_in_slot(stepped, slot));
    float quadratic = kb_kinetic_energy(stepped, slot, change_of(stepped, slot));
    sums[GAIN][root] += without;
    sums[LINEAR][root] += isfinite(without) ? with - without - quadratic : 0;
    sums[QUADRATIC][root] += quadratic;
}

// If the whole bounce would gain energy, s is the root of that polynomial. A gain that the island
// has without its bounce is not counted against it.
static void scale_bounce(const kb_stepped_batch *stepped, uint32_t slot, float *const *sums) {
    uint32_t root = kb_root_of_slot(stepped, slot)->slot;
    double gain = kb_min(sums[GAIN][root], 0), linear = sums[LINEAR][root],
           quadratic = sums[QUADRATIC][root];
    if (!(gain + linear + quadratic > 0 && quadratic > 0))
        return;
    float scale =
        (float)((sqrt(linear * linear - 4 * quadratic * gain) - linear) / (2 * quadratic));
    const kb_dynamics *now = stepped->contacts->dynamics;
    kb_motion before = motion_before(stepped, slot), change = change_of(stepped, slot);
    kb_put3(now->velocity, slot, kb_add_scaled(before.velocity, change.velocity, scale));
    kb_put3(now->angular_velocity, slot,
            kb_add_scaled(before.angular_velocity, change.angular_velocity, scale));
}

// Contacts and joints take turns until nothing changes. Returns whether anything bounced.
static bool bounce(const kb_stepped_batch *stepped) {
    atomic_uint changed = true;
    kb_contact_solver contacts = *stepped->contacts;
    contacts.bounced = &changed;
    kb_aim_bounces(&contacts);
    uint32_t round = 0;
    for (; round < MOST_BOUNCE_ROUNDS && atomic_exchange(&changed, false); round++) {
        kb_bounce_contacts(&contacts);
        if (stepped->joints) {
            kb_joint_solver joints = *stepped->joints;
            joints.contacts = &contacts;
            kb_bounce_joints(&joints);
        }
    }
    return round > 1;
}

void kb_apply_restitution(const kb_stepped_batch *stepped) {
    const kb_contact_solver *contacts = stepped->contacts;
    if (!bounce(stepped))
        return;
    // The columns still have the velocities from before the bounce.
    uint32_t slots = kb_moving_slots(stepped->batch);
    for (int axis = 0; axis < 3; axis++) {
        memcpy(contacts->columns.before_contacts[axis], contacts->dynamics->velocity[axis],
               slots * sizeof(float));
        memcpy(contacts->columns.before_contacts[3 + axis],
               contacts->dynamics->angular_velocity[axis], slots * sizeof(float));
    }
    kb_contact_kernels_for(contacts->isa)->after_relax(contacts, 0, slots);

    float *const *sums = kb_clear_energy_sums(stepped);
    for (uint32_t slot = 1; slot <= stepped->batch->bodies; slot++)
        if (has_bounced(stepped, slot))
            add_energy(stepped, slot, sums);
    for (uint32_t slot = 1; slot <= stepped->batch->bodies; slot++)
        if (has_bounced(stepped, slot))
            scale_bounce(stepped, slot, sums);
}
