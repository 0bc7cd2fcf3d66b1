// A world's life, and what is asked of it as a whole.
#include "world/geometries.h"
#include "world/state.h"

#define DEFAULT_MAX_ANGULAR_SPEED 1e5F
#define DEFAULT_BOUNCE_THRESHOLD 1.0F

kb_world_def kb_default_world_def(void) {
    return (kb_world_def){.gravity = {0, -9.81F, 0},
                          .dt = 0.02F,
                          .max_speed = 400,
                          .history = 1,
                          .contacts = true,
                          .sleeping = true,
                          .max_angular_speed = DEFAULT_MAX_ANGULAR_SPEED,
                          .bounce_threshold = DEFAULT_BOUNCE_THRESHOLD};
}

static kb_status check_def(const kb_world_def *def) {
    if (!kb_is_finite(def->gravity) || !kb_is_size(def->dt) || !(def->max_speed > 0) ||
        !(def->max_angular_speed >= 0) || !(def->bounce_threshold >= 0))
        return KB_INVALID_ARGUMENT;
    return def->substeps > KB_MAX_SUBSTEPS || def->history > KB_MAX_REWIND ? KB_OVER_LIMIT : KB_OK;
}

// Leaves a valid world with no bodies, ropes or beams, and the same settings.
static void empty(kb_world *world) {
    const kb_runtime *runtime = &world->runtime;
    kb_table *tables[] = {&world->body_slots.table, &world->rope_slots.table,
                          &world->emitter_slots.table, &world->beams.table};
    for (size_t i = 0; i < sizeof tables / sizeof(kb_table *); i++)
        kb_table_free(runtime, tables[i]);
    kb_drop_geometries(&world->bodies, 0);
    kb_bodies_free(runtime, &world->bodies);
    kb_free_idle_index(&world->idle_index, runtime);
    kb_chains_free(runtime, &world->chains);
    kb_free_stored_cast(&world->stored_cast, runtime);
    kb_history_clear(&world->history);
    world->pairs.valid = false;
    KB_FREE_ARRAY(runtime, world->ropes);
    kb_solver_free(runtime, &world->solver);
    kb_sensors_free(runtime, &world->sensors);
    *world = (kb_world){.runtime = world->runtime,
                        .def = world->def,
                        .observer = world->observer,
                        .history = world->history,
                        .search = world->search,
                        .pairs = world->pairs};
}

kb_status kb_world_create(const kb_world_def *def, kb_world **world) {
    if (world)
        *world = NULL;
    if (!def || !world)
        return KB_INVALID_ARGUMENT;
    kb_runtime runtime;
    KB_TRY(check_def(def));
    KB_TRY(kb_resolve_runtime(&def->runtime, &runtime));
    kb_world *made = kb_allocate(&runtime, sizeof *made);
    if (!made)
        return KB_OUT_OF_MEMORY;
    made->def = *def;
    if (def->max_angular_speed == 0)
        made->def.max_angular_speed = DEFAULT_MAX_ANGULAR_SPEED;
    if (def->bounce_threshold == 0)
        made->def.bounce_threshold = DEFAULT_BOUNCE_THRESHOLD;
    made->def.runtime = made->runtime = runtime;
    kb_status status = kb_history_reset(&runtime, &made->history, def->history);
    if (status == KB_OK)
        status = kb_broadphase_create(&runtime, &made->pairs.broadphase);
    if (status == KB_OK)
        *world = made;
    else
        kb_world_destroy(made);
    return status;
}

void kb_world_destroy(kb_world *world) {
    if (!world)
        return;
    kb_runtime runtime = world->runtime;
    empty(world);
    kb_history_free(&runtime, &world->history);
    kb_free_search(&world->search, &runtime);
    kb_free_pair_cache(&world->pairs, &runtime);
    kb_release(&runtime, world, sizeof *world);
}

static kb_status copy(kb_world *to, const kb_world *from) {
    const kb_runtime *runtime = &to->runtime;
    uint32_t bodies = from->body_slots.count;
    KB_TRY(kb_history_copy(runtime, &to->history, &from->history, bodies));
    KB_TRY(kb_slots_copy(runtime, &to->body_slots, &from->body_slots));
    KB_TRY(kb_copy_bodies_and_geometries(runtime, &to->bodies, &from->bodies));
    KB_TRY(kb_copy_idle_index(&to->idle_index, runtime, &from->idle_index, &from->runtime));
    KB_TRY(kb_copy_pair_cache(to, from));
    KB_TRY(kb_slots_copy(runtime, &to->rope_slots, &from->rope_slots));
    KB_TRY(KB_COPY_ARRAY(runtime, to->ropes, from->ropes));
    KB_TRY(kb_chains_copy(runtime, &to->chains, &from->chains));
    KB_TRY(kb_slots_copy(runtime, &to->emitter_slots, &from->emitter_slots));
    KB_TRY(kb_beams_copy(runtime, &to->beams, &from->beams, from->emitter_slots.count));
    KB_TRY(kb_solver_copy(runtime, &to->solver, &from->solver));
    KB_TRY(kb_sensors_copy(runtime, &to->sensors, &from->sensors));
    to->tallies = from->tallies;
    to->def = from->def;
    to->def.runtime = to->runtime;
    return kb_index_new_bodies(to);
}

kb_status kb_world_copy(kb_world *to, const kb_world *from) {
    if (!to || !from)
        return KB_INVALID_ARGUMENT;
    if (to == from)
        return KB_OK;
    kb_search_forget(&to->search);
    uint64_t mode = kb_enter_ieee_mode();
    kb_status status = copy(to, from);
    kb_leave_ieee_mode(mode);
    if (status != KB_OK)
        empty(to);
    to->def.history = to->history.length;
    return status;
}

kb_status kb_world_get_info(const kb_world *world, kb_world_info *info) {
    if (!world || !info)
        return KB_INVALID_ARGUMENT;
    *info = (kb_world_info){.def = world->def,
                            .steps = world->tallies.steps,
                            .substeps = kb_substeps_to_take(world),
                            .bodies = world->body_slots.used,
                            .ropes = world->rope_slots.used,
                            .rope_segments = world->tallies.rope_segments,
                            .beams = world->emitter_slots.used,
                            .escaped = world->tallies.escaped,
                            .joints = world->solver.joints.slots.used};
    return KB_OK;
}
