// Stored beams. A cast reads their columns, moves the carried ones into the world's frame, and
// gives those that can fire to kb_world_cast. The paths are then indexed by the beams' ids.
#include "beams/caster.h"
#include "world/state.h"

#define BEAMS_PER_JOB 64U

kb_emitter_def kb_default_emitter_def(void) {
    return (kb_emitter_def){.beam = kb_default_beam()};
}

static kb_status check_defs(const kb_world *world, const kb_emitter_def *defs, uint32_t count) {
    if (!world || (count && !defs))
        return KB_INVALID_ARGUMENT;
    if (count > KB_MAX_ITEMS)
        return KB_OVER_LIMIT;
    for (uint32_t i = 0; i < count; i++) {
        KB_TRY(kb_check_beam(&defs[i].beam));
        if (!kb_is_no_body(defs[i].body) && !kb_has_body(world, defs[i].body))
            return KB_STALE_ID;
    }
    return KB_OK;
}

static bool has_beam(const kb_world *world, kb_beam_id id) {
    return kb_slots_hold(&world->emitter_slots, id.index, id.generation);
}

static kb_status check_ids(const kb_world *world, const kb_beam_id *ids, uint32_t count) {
    if (!world || (count && !ids))
        return KB_INVALID_ARGUMENT;
    for (uint32_t i = 0; i < count; i++)
        if (!has_beam(world, ids[i]))
            return KB_STALE_ID;
    return KB_OK;
}

kb_status kb_world_add_beams(kb_world *world, const kb_emitter_def *defs, uint32_t count,
                             kb_beam_id *ids) {
    KB_TRY(check_defs(world, defs, count));
    kb_slots *slots = &world->emitter_slots;
    KB_TRY(kb_slots_reserve(&world->runtime, slots, count));
    KB_TRY(kb_beams_reserve(&world->runtime, &world->beams, slots->used + count));
    for (uint32_t i = 0; i < count; i++) {
        uint32_t index = kb_slots_take(slots);
        kb_store_beam(&world->beams, index, &defs[i]);
        if (ids)
            ids[i] = (kb_beam_id){index, slots->generation[index]};
    }
    return KB_OK;
}

kb_status kb_world_remove_beams(kb_world *world, const kb_beam_id *ids, uint32_t count) {
    KB_TRY(check_ids(world, ids, count));
    for (uint32_t i = 0; i < count; i++)
        if (has_beam(world, ids[i])) // a batch may name a beam twice
            kb_slots_give_back(&world->emitter_slots, ids[i].index);
    return KB_OK;
}

kb_status kb_world_set_beams(kb_world *world, const kb_beam_id *ids, uint32_t count,
                             const kb_emitter_def *defs) {
    KB_TRY(check_ids(world, ids, count));
    KB_TRY(check_defs(world, defs, count));
    for (uint32_t i = 0; i < count; i++)
        kb_store_beam(&world->beams, ids[i].index, &defs[i]);
    return KB_OK;
}

kb_status kb_world_get_beams(const kb_world *world, const kb_beam_id *ids, uint32_t count,
                             kb_emitter_def *defs) {
    if (count && !defs)
        return KB_INVALID_ARGUMENT;
    KB_TRY(check_ids(world, ids, count));
    for (uint32_t i = 0; i < count; i++) {
        kb_load_beam(&world->beams, ids[i].index, &defs[i].beam);
        defs[i].body = kb_beam_carrier(&world->beams, ids[i].index);
    }
    return KB_OK;
}

static bool is_in_use(const kb_world *world, uint32_t index) {
    return world->emitter_slots.generation[index] & 1;
}

uint32_t kb_present_beam_layers(const kb_world *world) {
    const kb_beam_store *beams = &world->beams;
    uint32_t layers = 0;
    for (uint32_t i = 0; i < world->emitter_slots.count; i++)
        if (is_in_use(world, i) && (!beams->rewind[i] || !world->history.filled))
            layers |= beams->layers[i];
    return layers;
}

// Writes a stored beam in the world's frame. Returns false if it cannot fire, because its carrier
// is dead or has taken its origin out of the world.
static bool aim(const kb_world *world, uint32_t index, kb_beam *beam) {
    kb_load_beam(&world->beams, index, beam);
    kb_body_id carrier = kb_beam_carrier(&world->beams, index);
    if (kb_is_no_body(carrier))
        return true;
    uint32_t body = carrier.index;
    if (!kb_has_body(world, carrier) || !kb_is_alive(world, body))
        return false;
    kb_pose pose = kb_user_pose(world->bodies.geometry[body], kb_pose_of(&world->bodies, body));
    kb_axes axes = kb_quat_axes(pose.rotation);
    beam->origin = kb_add(pose.position, kb_to_world(axes, beam->origin));
    beam->direction = kb_to_world(axes, kb_normalize(beam->direction));
    beam->skip = body;
    return kb_check_point(beam->origin) == KB_OK;
}

// For a cast that left some indices out. Gives a free index no paths, and a beam that did not fire
// paths without points.
static kb_status index_paths_by_id(kb_world *world, kb_paths *paths) {
    kb_stored_cast *scratch = &world->stored_cast;
    const uint32_t count = world->emitter_slots.count;
    KB_TRY(KB_RESERVE(&world->runtime, scratch->first_path, (size_t)count + 1));
    uint32_t *first = scratch->first_path.at;
    first[0] = 0;
    for (uint32_t i = 0; i < count; i++)
        first[i + 1] = first[i] + (is_in_use(world, i) ? kb_beam_path_count(&world->beams, i) : 0);
    KB_TRY(KB_RESERVE(&world->runtime, scratch->paths, first[count]));

    const kb_path *cast = paths->paths;
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t path = first[i]; path < first[i + 1]; path++)
            scratch->paths.at[path] = scratch->fired.at[i] ? *cast++ : (kb_path){0};
    paths->count = first[count];
    paths->first_path = first;
    paths->paths = scratch->paths.at;
    return KB_OK;
}

static void aim_beams(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const kb_world *world = context;
    const kb_stored_cast *scratch = &world->stored_cast;
    for (uint32_t i = begin; i < end; i++)
        scratch->fired.at[i] = is_in_use(world, i) && aim(world, i, &scratch->beams.at[i]);
}

// Moves the beams that fire to the front, and returns how many they are.
static uint32_t keep_fired(const kb_stored_cast *scratch, uint32_t count) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (kept < i && scratch->fired.at[i])
            scratch->beams.at[kept] = scratch->beams.at[i];
        kept += scratch->fired.at[i];
    }
    return kept;
}

static kb_status cast_stored(kb_world *world, kb_paths *paths) {
    if (!world || !paths)
        return KB_INVALID_ARGUMENT;
    const kb_slots *slots = &world->emitter_slots;
    kb_stored_cast *scratch = &world->stored_cast;
    KB_TRY(KB_RESERVE(&world->runtime, scratch->beams, slots->count));
    KB_TRY(KB_RESERVE(&world->runtime, scratch->fired, slots->count));
    kb_run(&world->runtime, slots->count, BEAMS_PER_JOB, aim_beams, world);
    const uint32_t count = keep_fired(scratch, slots->count);
    kb_paths cast;
    KB_TRY(kb_world_cast(world, scratch->beams.at, count, &cast));
    if (count < slots->count)
        KB_TRY(index_paths_by_id(world, &cast));
    *paths = cast;
    return KB_OK;
}

void kb_free_stored_cast(kb_stored_cast *scratch, const kb_runtime *runtime) {
    KB_FREE_ARRAY(runtime, scratch->beams);
    KB_FREE_ARRAY(runtime, scratch->fired);
    KB_FREE_ARRAY(runtime, scratch->first_path);
    KB_FREE_ARRAY(runtime, scratch->paths);
}

kb_status kb_world_cast_stored(kb_world *world, kb_paths *paths) {
    KB_RETURN_IN_IEEE_MODE(cast_stored(world, paths));
}
