// kb_world_step: what comes before the substeps and after them. springs/advance.c takes them.
#include "springs/advance.h"
#include "world/state.h"

// Damped motion decays without end, and arithmetic on denormals can be a hundred times slower.
// Anything under TINY therefore becomes 0 now and then, while its square is still a normal float.
#define TINY 1e-12F
#define STEPS_BETWEEN_FLUSHES 32U

#define BODIES_PER_JOB 8192U

// With no speed above this, neither its square nor the square of a step's travel overflows.
static float safe_speed(float dt) {
    return kb_min(1e18F, 1e12F / dt);
}

float kb_speed_cap(const kb_world *world) {
    return kb_min(world->def.max_speed, safe_speed(world->def.dt));
}

static void flush_column(float *column, const uint32_t *flags, uint32_t begin, uint32_t end) {
    for (size_t i = begin; i < end; i++) {
        float least = flags[i] & KB_FLAG_DYNAMIC ? TINY : 0;
        column[i] = fabsf(column[i]) < least ? 0 : column[i];
    }
}

// The bodies, or the nodes of the chains.
typedef struct moving_points {
    const uint32_t *flags;
    float *const *position, *const *velocity;
} moving_points;

static void flush_points(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const moving_points *points = context;
    for (int axis = 0; axis < 3; axis++) {
        flush_column(points->position[axis], points->flags, begin, end);
        flush_column(points->velocity[axis], points->flags, begin, end);
    }
}

// A force counts only under its flag, so the columns need no clearing.
static void clear_forces(kb_world *world) {
    uint32_t *flags = world->bodies.flags;
    for (size_t i = 0, count = world->body_slots.count; i < count; i++)
        flags[i] &= ~(uint32_t)KB_FLAG_FORCED;
    world->tallies.forced = false;
}

// The body is left on the limit, so that no pose in the world is ever past it.
static uint32_t kill_escaped(kb_world *world, uint32_t body) {
    for (int axis = 0; axis < 3; axis++) {
        float *place = &world->bodies.position[axis][body];
        *place = kb_clamp(*place, -KB_MAX_COORDINATE, KB_MAX_COORDINATE);
    }
    world->tallies.escaped++;
    return kb_kill_body(world, body);
}

static void clear_casualties(kb_world *world) {
    for (uint32_t i = 0; i < world->chains.count; i++)
        if (world->chains.chain[i].snapped)
            kb_detach_rope(world, world->chains.chain[i].rope);
    uint32_t layers = 0;
    for (uint32_t body = 0; body < world->body_slots.count; body++) {
        if (world->bodies.flags[body] & KB_FLAG_SNAPPED)
            kb_detach_rope(world, world->bodies.record[body].tether);
        if (world->bodies.flags[body] & KB_FLAG_ESCAPED)
            layers |= kill_escaped(world, body);
    }
    kb_stamp_membership(world, layers);
}

// A body with both a rope and a contact needs the two to take turns.
static void take_substeps(kb_world *world, kb_substep substep) {
    bool contacts = world->def.contacts, in_turns = contacts && kb_contacts_share_substeps(world);
    uint32_t turns = in_turns ? substep.count : 1;
    substep.count /= turns;
    kb_history_record(world);
    kb_begin_turning(world);
    if (contacts)
        kb_start_solving(world);
    for (uint32_t turn = 0; turn < turns; turn++) {
        kb_advance(&world->runtime, &world->bodies, world->body_slots.count, &world->chains,
                   &substep);
        if (in_turns)
            kb_substep_contacts(world, turn);
    }
    if (contacts)
        kb_finish_solving(world);
}

static void tidy_up(kb_world *world, bool casualties) {
    const kb_runtime *runtime = &world->runtime;
    kb_end_turning(world);
    if (world->tallies.forced)
        clear_forces(world);
    if (++world->tallies.steps % STEPS_BETWEEN_FLUSHES == 0) {
        const kb_body_store *bodies = &world->bodies;
        const kb_point_store *nodes = &world->chains.points;
        kb_run(runtime, world->body_slots.count, BODIES_PER_JOB, flush_points,
               &(moving_points){bodies->flags, bodies->position, bodies->velocity});
        kb_run(runtime, world->chains.point_count, BODIES_PER_JOB, flush_points,
               &(moving_points){nodes->flags, nodes->position, nodes->velocity});
    }
    if (casualties)
        clear_casualties(world);
}

static kb_status take_step(kb_world *world, uint32_t worker) {
    atomic_bool casualties = false;
    uint32_t count = kb_substeps_to_take(world);
    float h = world->def.dt / (float)count;
    kb_substep substep = {count, h, kb_scale(world->def.gravity, h), kb_speed_cap(world),
                          &casualties};
    kb_status status = KB_OK;
    if (world->def.contacts)
        KB_TRY(kb_begin_contacts(world, count, worker));
    KB_IN_PHASE(world, KB_PHASE_SUBSTEPS, worker, take_substeps(world, substep));
    if (world->def.contacts)
        KB_IN_PHASE(world, KB_PHASE_WALLS, worker, status = kb_end_contacts(world, &casualties));
    tidy_up(world, atomic_load_explicit(&casualties, memory_order_relaxed));
    return status;
}

kb_status kb_step_on(kb_world *world, uint32_t worker) {
    if (world->chains.removed_points)
        kb_pack_chains(world);
    KB_TRY(
        kb_plan_chains(&world->runtime, &world->chains, &world->bodies, world->body_slots.count));
    KB_RETURN_IN_IEEE_MODE(take_step(world, worker));
}

kb_status kb_world_step(kb_world *world) {
    return world ? kb_step_on(world, 0) : KB_INVALID_ARGUMENT;
}
