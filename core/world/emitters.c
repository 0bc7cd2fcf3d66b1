// Stored beams. Casting turns those that can fire into world beams for kb_world_cast, and then
// spreads the paths out again so that each beam goes by the index of its id.
#include "beams/caster.h"
#include "world/state.h"

const kb_column kb_emitter_layout[] = {KB_COLUMN(kb_emitter_store, def, kb_emitter_def), {0}};

kb_emitter_def kb_default_emitter_def(void) {
    return (kb_emitter_def){.beam = kb_default_beam()};
}

static uint32_t paths_of(const kb_beam *beam) {
    return beam->pattern == KB_PATTERN_SINGLE ? 1 : beam->count;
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
    KB_TRY(kb_table_reserve(&world->runtime, &world->emitters.table, kb_emitter_layout,
                            slots->used + count));
    for (uint32_t i = 0; i < count; i++) {
        uint32_t index = kb_slots_take(slots);
        world->emitters.def[index] = defs[i];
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
        world->emitters.def[ids[i].index] = defs[i];
    return KB_OK;
}

kb_status kb_world_get_beams(const kb_world *world, const kb_beam_id *ids, uint32_t count,
                             kb_emitter_def *defs) {
    if (count && !defs)
        return KB_INVALID_ARGUMENT;
    KB_TRY(check_ids(world, ids, count));
    for (uint32_t i = 0; i < count; i++)
        defs[i] = world->emitters.def[ids[i].index];
    return KB_OK;
}

uint32_t kb_present_beam_layers(const kb_world *world) {
    uint32_t layers = 0;
    for (uint32_t i = 0; i < world->emitter_slots.count; i++) {
        const kb_beam *beam = &world->emitters.def[i].beam;
        if ((world->emitter_slots.generation[i] & 1) && (!beam->rewind || !world->history.filled))
            layers |= beam->layers;
    }
    return layers;
}

// Returns false if the carrier is dead, or has taken the origin out of the world.
static bool aim(const kb_world *world, const kb_emitter_def *def, kb_beam *beam) {
    *beam = def->beam;
    if (kb_is_no_body(def->body))
        return true;
    uint32_t body = def->body.index;
    if (!kb_has_body(world, def->body) || !kb_is_alive(world, body))
        return false;
    kb_axes axes = kb_quat_axes(kb_get4(world->bodies.rotation, body));
    beam->origin = kb_add(kb_get3(world->bodies.position, body), kb_to_world(axes, beam->origin));
    beam->direction = kb_to_world(axes, kb_normalize(beam->direction));
    beam->skip = body;
    return kb_check_point(beam->origin) == KB_OK;
}

// Some stored beams did not fire. Their paths are put back in, without points.
static kb_status spread_paths(kb_world *world, kb_paths *paths) {
    const kb_slots *slots = &world->emitter_slots;
    KB_TRY(kb_reserve(&world->runtime, &world->cast_first_paths,
                      (slots->count + 1) * sizeof(uint32_t)));
    uint32_t *first = world->cast_first_paths.data;
    first[0] = 0;
    for (uint32_t i = 0; i < slots->count; i++)
        first[i + 1] =
            first[i] + (slots->generation[i] & 1 ? paths_of(&world->emitters.def[i].beam) : 0);
    KB_TRY(kb_reserve(&world->runtime, &world->cast_paths, first[slots->count] * sizeof(kb_path)));

    kb_path *spread = world->cast_paths.data;
    const kb_path *cast = paths->paths;
    for (uint32_t i = 0; i < slots->count; i++) {
        kb_beam beam;
        bool fired = (slots->generation[i] & 1) && aim(world, &world->emitters.def[i], &beam);
        for (uint32_t path = first[i]; path < first[i + 1]; path++)
            spread[path] = fired ? *cast++ : (kb_path){0};
    }
    paths->count = first[slots->count];
    paths->first_path = first;
    paths->paths = spread;
    return KB_OK;
}

static kb_status cast_stored(kb_world *world, kb_paths *paths) {
    if (!world || !paths)
        return KB_INVALID_ARGUMENT;
    const kb_slots *slots = &world->emitter_slots;
    KB_TRY(kb_reserve(&world->runtime, &world->cast_beams, slots->used * sizeof(kb_beam)));
    kb_beam *beams = world->cast_beams.data;
    uint32_t count = 0;
    for (uint32_t i = 0; i < slots->count; i++)
        if (slots->generation[i] & 1)
            count += aim(world, &world->emitters.def[i], &beams[count]);
    kb_paths cast;
    KB_TRY(kb_world_cast(world, beams, count, &cast));
    if (count < slots->count)
        KB_TRY(spread_paths(world, &cast));
    *paths = cast;
    return KB_OK;
}

kb_status kb_world_cast_stored(kb_world *world, kb_paths *paths) {
    KB_RETURN_IN_IEEE_MODE(cast_stored(world, paths));
}
