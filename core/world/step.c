// A step, as one list of stages. solver/solver.h says what each does.
#include "solver/events.h"
#include "solver/moving_meshes.h"
#include "world/state.h"

#define STEPS_BETWEEN_FLUSHES 32U
// Packing visits every chain, asleep or not, so it waits until one point in this many is removed.
#define POINTS_PER_HOLE 16U
#define MANY_PAIRS 256U // with fewer, stages are too short to gain by running side by side

// With no speed above this, neither its square nor the square of a step's displacement overflows.
static float safe_speed(float dt) {
    return kb_min(1e18F, 1e12F / dt);
}

float kb_speed_cap(const kb_world *world) {
    return kb_min(world->def.max_speed, safe_speed(world->def.dt));
}

// Under this cap, the speed of a point of the largest body can still be squared.
static float angular_speed_cap(const kb_world *world) {
    return kb_min(world->def.max_angular_speed, kb_min(1e9F, safe_speed(world->def.dt)));
}

// The body is left on the limit, so that no pose in the world is ever past it. Returns what
// kb_kill_body does.
static uint32_t kill_escaped(kb_world *world, uint32_t body) {
    for (int axis = 0; axis < 3; axis++) {
        float *coordinate = &world->bodies.position[axis][body];
        *coordinate = kb_clamp(*coordinate, -KB_MAX_COORDINATE, KB_MAX_COORDINATE);
    }
    world->tallies.escaped++;
    return kb_kill_body(world, body);
}

// Takes off the ropes that have snapped, and kills the bodies that have left the world.
static void apply_removals(kb_world *world) {
    const kb_bitset *chains = &world->chains.awake;
    for (uint32_t i = kb_bitset_next(chains, 0); i != KB_NO_INDEX;
         i = kb_bitset_next(chains, i + 1))
        if (world->chains.list.at[i].snapped)
            kb_detach_rope(world, world->chains.list.at[i].rope);
    const kb_bitset *sets[] = {&world->solver.edited, &world->bodies.awake};
    uint32_t layers = 0;
    for (size_t i = 0; i < 2; i++) {
        for (uint32_t body = kb_bitset_next(sets[i], 0); body != KB_NO_INDEX;
             body = kb_bitset_next(sets[i], body + 1)) {
            if (world->bodies.flags[body] & KB_FLAG_SNAPPED)
                kb_detach_rope(world, world->bodies.record[body].tether);
            if (world->bodies.flags[body] & KB_FLAG_ESCAPED)
                layers |= kill_escaped(world, body);
        }
    }
    kb_stamp_membership(world, layers);
}

// The phases that an observer sees.

static kb_status broadphase(const kb_step *step) {
    KB_TRY(kb_update_colliders(step));
    return kb_update_contact_pairs(step);
}

static kb_status islands(const kb_step *step) {
    kb_status status = kb_update_islands(step);
    if (status == KB_OK)
        status = kb_plan_free_bodies(step);
    if (status != KB_OK)
        kb_undo_partings(step->solver);
    return status;
}

// Without contacts, a world has islands from its first joint on.
static bool has_only_joint_islands(const kb_world *world) {
    return !world->def.contacts && world->solver.joints.slots.count > 0;
}

static kb_status joint_islands(const kb_step *step) {
    KB_TRY(kb_update_colliders(step));
    return islands(step);
}

// The islands read no idle body's AABB, and move no idle body. If the update fails, the next search
// makes it again.
static void step_islands_or_index(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const kb_step *step = context;
    if (begin == 0)
        kb_step_islands(step);
    if (end == 2)
        (void)kb_update_idle_index(step->idle, step->runtime, step->bodies);
}

// One thread edits the index of idle bodies. So if there are others, it does that beside the
// islands, and not while they all wait for a search.
static void step_islands(const kb_world *world, const kb_step *step) {
    if (world->def.contacts && step->runtime->scheduler.workers > 1 &&
        step->bodies->unindexed.count > 0)
        kb_run(step->runtime, 2, 1, step_islands_or_index, (void *)step);
    else
        kb_step_islands(step);
}

static void substeps(kb_world *world, const kb_step *step) {
    kb_history_record(world);
    if (world->def.contacts || has_only_joint_islands(world))
        step_islands(world, step);
    kb_step_free_bodies(step);
    if (has_only_joint_islands(world))
        kb_finish_colliders(step);
}

// None of the three writes what another reads.
static void review_step(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    static void (*const stages[])(const kb_step *) = {kb_list_contact_events, kb_finish_colliders,
                                                      kb_time_resting_chains};
    for (uint32_t i = begin; i < end; i++)
        stages[i](context);
}

static kb_status continuous_collision(const kb_step *step) {
    kb_run_on(step->solver->pairs.count > MANY_PAIRS ? step->runtime : NULL, 3, 1, review_step,
              (void *)step);
    return kb_prevent_tunnelling(step);
}

static bool has_sensors(const kb_world *world) {
    return world->bodies.used_flags & KB_FLAG_SENSOR;
}

// The removals may have killed bodies, and woken others.
static kb_status sense(kb_world *world) {
    kb_note_sensed_bodies(&world->sensors, &world->solver.edited);
    kb_note_sensed_bodies(&world->sensors, &world->bodies.awake);
    return kb_update_sensors(&world->sensors,
                             &(kb_sensed_world){&world->runtime, &world->bodies,
                                                world->body_slots.generation, &world->idle_index});
}

static kb_status complete_step(kb_world *world, const kb_step *step) {
    kb_status status = world->def.contacts ? continuous_collision(step) : KB_OK;
    kb_finish_contact_events(step->solver);
    if (has_sensors(world))
        kb_note_sensed_bodies(&world->sensors, &world->solver.edited);
    kb_finish_step(step);
    if (++world->tallies.steps % STEPS_BETWEEN_FLUSHES == 0)
        kb_flush_tiny_values(step);
    if (atomic_load_explicit(step->substep.removals, memory_order_relaxed))
        apply_removals(world);
    kb_carry_meshes(step);
    kb_status sensed = has_sensors(world) ? sense(world) : KB_OK;
    return status == KB_OK ? sensed : status;
}

static kb_status take_step(kb_world *world, const kb_step *step, uint32_t worker) {
    kb_status status = KB_OK;
    if (world->def.contacts) {
        KB_IN_PHASE(world, KB_PHASE_BROADPHASE, worker, status = broadphase(step));
        KB_TRY(status);
        KB_IN_PHASE(world, KB_PHASE_NARROW, worker, kb_collide_pairs(step));
        KB_IN_PHASE(world, KB_PHASE_ISLANDS, worker, status = islands(step));
    } else if (has_only_joint_islands(world)) {
        KB_IN_PHASE(world, KB_PHASE_ISLANDS, worker, status = joint_islands(step));
    } else {
        status = kb_plan_free_bodies(step);
    }
    KB_TRY(status);

    // From here on the step is completed, whatever fails.
    KB_IN_PHASE(world, KB_PHASE_SUBSTEPS, worker, substeps(world, step));
    if (!world->def.contacts && !has_sensors(world))
        return complete_step(world, step);
    KB_IN_PHASE(world, KB_PHASE_WALLS, worker, status = complete_step(world, step));
    return status;
}

static kb_status set_up_step(kb_world *world, uint32_t worker) {
    if (world->chains.removed_points > world->chains.point_count / POINTS_PER_HOLE)
        kb_pack_chains(world);
    if (world->chains.changed)
        kb_note_chain_changes(&world->solver, &world->chains);
    atomic_bool removals = false;
    uint32_t count = kb_substeps_to_take(world);
    float h = world->def.dt / (float)count;
    bool bears_loads = !kb_is_zero(world->def.gravity) || world->solver.joints.slots.used > 0;
    kb_step step = {.runtime = &world->runtime,
                    .solver = &world->solver,
                    .bodies = &world->bodies,
                    .generations = world->body_slots.generation,
                    .chains = &world->chains,
                    .idle = &world->idle_index,
                    .dt = world->def.dt,
                    .gravity = world->def.gravity,
                    .bounce_threshold = world->def.bounce_threshold,
                    .sleeping = world->def.sleeping && world->def.contacts,
                    .odd = world->tallies.steps % 2,
                    .refines_substeps = world->def.substeps == 0 && bears_loads,
                    .substep = {count, h, kb_scale(world->def.gravity, h), kb_speed_cap(world),
                                angular_speed_cap(world), &removals}};
    return take_step(world, &step, worker);
}

kb_status kb_step_on(kb_world *world, uint32_t worker) {
    KB_RETURN_IN_IEEE_MODE(set_up_step(world, worker));
}

kb_status kb_world_step(kb_world *world) {
    return world ? kb_step_on(world, 0) : KB_INVALID_ARGUMENT;
}

kb_contact_events kb_world_contact_events(const kb_world *world) {
    if (!world)
        return (kb_contact_events){NULL, 0};
    return (kb_contact_events){world->solver.events.at, (uint32_t)world->solver.events.count};
}

kb_body_pairs kb_world_ended_contacts(const kb_world *world) {
    if (!world || kb_is_pending(&world->solver, KB_ENDS_UNFINISHED))
        return (kb_body_pairs){NULL, 0};
    return (kb_body_pairs){world->solver.ended.at, (uint32_t)world->solver.ended.count};
}

static kb_body_pairs view_of(const kb_body_pair_array *pairs) {
    return (kb_body_pairs){pairs->at, (uint32_t)pairs->count};
}

kb_sensor_events kb_world_sensor_events(const kb_world *world) {
    if (!world)
        return (kb_sensor_events){{NULL, 0}, {NULL, 0}, {NULL, 0}};
    const kb_sensors *sensors = &world->sensors;
    return (kb_sensor_events){view_of(&sensors->began), view_of(&sensors->ended),
                              view_of(&sensors->touching)};
}

kb_status kb_world_get_contact_info(const kb_world *world, kb_contact_info *info) {
    if (!world || !info)
        return KB_INVALID_ARGUMENT;
    *info = world->solver.info;
    info->pairs = (uint32_t)world->solver.pairs.count + world->solver.sleeping_pair_count;
    return KB_OK;
}
