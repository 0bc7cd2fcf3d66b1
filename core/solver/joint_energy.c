// A joint's rows hold only for small moves. Where they turn much within a substep, as on a thin
// body that is spun or a ball that swings right round, closing the joint's error can add energy.
// That shows as strain. So an island with a strained joint is held to the energy that it began the
// step with, by slowing its jointed bodies.
#include "solver/energy.h"

#include "geometry/doubles.h"
#include "solver/joint_graph.h"
#include "solver/joint_solver.h"

#define LEAST_STRAIN (KB_MOST_STRAIN / 2)
// Metres a second. An island that gains far less speed is only settling, and keeps its warm starts.
#define THROWN_SPEED 1.0

// Visits the slots of an island's jointed bodies. Its root has the lowest slot.
typedef struct island_walk {
    const kb_stepped_batch *stepped;
    const kb_island_node *root;
    uint32_t slot, left;
} island_walk;

static island_walk start_walk(const kb_stepped_batch *stepped, const kb_island_node *root) {
    return (island_walk){stepped, root, root->slot - 1, root->bodies};
}

static bool next_jointed_slot(island_walk *walk) {
    while (walk->left > 0) {
        if (kb_root_of_slot(walk->stepped, ++walk->slot) != walk->root)
            continue;
        walk->left--;
        if (kb_is_jointed(&walk->stepped->step->solver->joints, walk->stepped->slots[walk->slot]))
            return true;
    }
    return false;
}

// From the origin of the root.
static kb_dvec3 position_of(const island_walk *walk) {
    const kb_dynamics *now = walk->stepped->contacts->dynamics;
    return kb_dadd(kb_dsub(kb_widen(kb_get3(now->origin, walk->slot)),
                           kb_widen(kb_get3(now->origin, walk->root->slot))),
                   kb_widen(kb_get3(now->position, walk->slot)));
}

// The motion of one rigid body with the mass and the momenta of an island's jointed bodies.
typedef struct rigid_motion {
    kb_dvec3 centre, velocity, angular_velocity;
    double energy;
} rigid_motion;

// Adds weight · v · vᵀ to a matrix.
static void add_outer_product(kb_dvec3 rows[3], kb_dvec3 v, double weight) {
    rows[0] = kb_dadd(rows[0], kb_dscale(v, weight * v.x));
    rows[1] = kb_dadd(rows[1], kb_dscale(v, weight * v.y));
    rows[2] = kb_dadd(rows[2], kb_dscale(v, weight * v.z));
}

// Adds the body's inertia and angular momentum about the centre.
static void add_turning(const island_walk *walk, kb_dvec3 centre, kb_dvec3 inertia[3],
                        kb_dvec3 *momentum) {
    const kb_body_store *bodies = walk->stepped->step->bodies;
    uint32_t body = walk->stepped->slots[walk->slot];
    kb_motion motion = kb_motion_in_slot(walk->stepped, walk->slot);
    kb_axes r = kb_quat_axes(kb_get4(walk->stepped->contacts->dynamics->rotation, walk->slot));
    const kb_dvec3 axes[] = {kb_widen(r.x), kb_widen(r.y), kb_widen(r.z)};
    kb_dvec3 arm = kb_dsub(position_of(walk), centre);
    double mass = 1.0 / bodies->inverse_mass[body];
    *momentum = kb_dadd(*momentum, kb_dscale(kb_dcross(arm, kb_widen(motion.velocity)), mass));
    add_outer_product(inertia, arm, -mass);
    for (int i = 0; i < 3; i++) {
        double moment = 1.0 / bodies->inverse_inertia[i][body];
        add_outer_product(inertia, axes[i], moment + mass * kb_ddot(arm, arm));
        *momentum = kb_dadd(
            *momentum,
            kb_dscale(axes[i], moment * kb_ddot(axes[i], kb_widen(motion.angular_velocity))));
    }
}

static rigid_motion find_rigid_motion(const kb_stepped_batch *stepped, const kb_island_node *root) {
    rigid_motion rigid = {0};
    double total = 0;
    for (island_walk walk = start_walk(stepped, root); next_jointed_slot(&walk);) {
        double mass = 1.0 / stepped->contacts->dynamics->inverse_mass[walk.slot];
        kb_dvec3 velocity = kb_widen(kb_motion_in_slot(stepped, walk.slot).velocity);
        total += mass;
        rigid.centre = kb_dadd(rigid.centre, kb_dscale(position_of(&walk), mass));
        rigid.velocity = kb_dadd(rigid.velocity, kb_dscale(velocity, mass));
    }
    rigid.centre = kb_dscale(rigid.centre, 1 / total);
    rigid.velocity = kb_dscale(rigid.velocity, 1 / total);
    kb_dvec3 inertia[3] = {0}, momentum = {0};
    for (island_walk walk = start_walk(stepped, root); next_jointed_slot(&walk);)
        add_turning(&walk, rigid.centre, inertia, &momentum);
    // Cramer's rule.
    kb_dvec3 x = kb_dcross(inertia[1], inertia[2]), y = kb_dcross(inertia[2], inertia[0]),
             z = kb_dcross(inertia[0], inertia[1]);
    double determinant = kb_ddot(inertia[0], x);
    if (determinant > 0)
        rigid.angular_velocity =
            kb_dscale((kb_dvec3){kb_ddot(x, momentum), kb_ddot(y, momentum), kb_ddot(z, momentum)},
                      1 / determinant);
    rigid.energy = (total * kb_ddot(rigid.velocity, rigid.velocity) +
                    kb_ddot(momentum, rigid.angular_velocity)) /
                   2;
    return rigid;
}

// Impulses that have thrown a body would throw it again in the next step.
static void weaken_warm_starts(const kb_step *step, uint32_t body, float scale) {
    for (uint32_t end = kb_first_owned_end(step, body); end != KB_NO_INDEX;
         end = kb_next_owned_end(step, end)) {
        kb_joint_impulses *impulses = &step->solver->joints.impulses[end / 2];
        impulses->linear = kb_scale(impulses->linear, scale);
        impulses->angular = kb_scale(impulses->angular, scale);
        impulses->axial *= scale;
    }
}

static void scale_about(float *const columns[3], uint32_t slot, kb_dvec3 kept, float scale) {
    kb_vec3 base = kb_narrow(kept);
    kb_put3(columns, slot, kb_add_scaled(base, kb_sub(kb_get3(columns, slot), base), scale));
}

static float scale_to_lose(double loss, double energy) {
    return loss < energy ? (float)sqrt(1 - loss / energy) : 0;
}

// An island that nothing holds keeps its momenta: only what is left over from its rigid motion is
// slowed.
static void take_back_energy(const kb_stepped_batch *stepped, const kb_island_node *root,
                             float gain) {
    const kb_dynamics *now = stepped->contacts->dynamics;
    rigid_motion rigid = root->held ? (rigid_motion){0} : find_rigid_motion(stepped, root);
    double spare = -rigid.energy, mass = 0;
    for (island_walk walk = start_walk(stepped, root); next_jointed_slot(&walk);) {
        spare += kb_kinetic_energy(stepped, walk.slot, kb_motion_in_slot(stepped, walk.slot));
        mass += 1.0 / now->inverse_mass[walk.slot];
    }
    float scale = scale_to_lose(gain, spare);
    float weakening = scale_to_lose(gain, spare + mass * THROWN_SPEED * THROWN_SPEED / 2);
    for (island_walk walk = start_walk(stepped, root); next_jointed_slot(&walk);) {
        kb_dvec3 arm = kb_dsub(position_of(&walk), rigid.centre);
        scale_about(now->velocity, walk.slot,
                    kb_dadd(rigid.velocity, kb_dcross(rigid.angular_velocity, arm)), scale);
        scale_about(now->angular_velocity, walk.slot, rigid.angular_velocity, scale);
        weaken_warm_starts(stepped->step, stepped->slots[walk.slot], weakening);
    }
}

static bool owns_strained_joint(const kb_step *step, uint32_t body) {
    for (uint32_t end = kb_first_owned_end(step, body); end != KB_NO_INDEX;
         end = kb_next_owned_end(step, end))
        if (step->solver->joints.outcome[end / 2].strain > LEAST_STRAIN)
            return true;
    return false;
}

void kb_limit_jointed_energy(const kb_stepped_batch *stepped) {
    const uint32_t last = stepped->batch->bodies;
    float *const *sums = kb_clear_energy_sums(stepped), *strained = sums[0], *gain = sums[1];
    bool any_strained = false;
    for (uint32_t slot = 1; slot <= last; slot++) {
        uint32_t root = kb_root_of_slot(stepped, slot)->slot;
        if (strained[root] == 0 && owns_strained_joint(stepped->step, stepped->slots[slot])) {
            strained[root] = 1;
            any_strained = true;
        }
    }
    for (uint32_t slot = 1; any_strained && slot <= last; slot++) {
        uint32_t root = kb_root_of_slot(stepped, slot)->slot;
        if (strained[root] > 0)
            gain[root] += kb_energy_gain(stepped, slot, kb_motion_in_slot(stepped, slot));
    }
    for (uint32_t slot = 1; any_strained && slot <= last; slot++)
        if (gain[slot] > 0)
            take_back_energy(stepped, kb_root_of_slot(stepped, slot), gain[slot]);
}
