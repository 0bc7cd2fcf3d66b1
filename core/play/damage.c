// Damage from impacts and from stored beams, and deaths.
#include "play/state.h"

static kb_status damage_by_impact(kb_play *play, const kb_contact_event *contact, kb_body_id body,
                                  kb_body_id other) {
    kb_target *target = kb_find_target(play, body);
    if (!kb_is_block(target))
        return KB_OK;
    kb_body_state state;
    KB_TRY(kb_world_get_bodies(play->world, &body, 1, &state));
    if (state.type == KB_BODY_DYNAMIC)
        kb_apply_damage(
            play, target,
            (kb_play_event){.cause = KB_CAUSE_IMPACT,
                            .body = body,
                            .other = other,
                            .position = contact->point,
                            .amount = play->def.destruction.impact_damage * contact->speed});
    return KB_OK;
}

kb_status kb_run_impacts(kb_play *play) {
    kb_contact_events contacts = kb_world_contact_events(play->world);
    for (uint32_t i = 0; i < contacts.count; i++) {
        const kb_contact_event *contact = &contacts.events[i];
        if (contact->speed > play->def.destruction.impact_speed) {
            KB_TRY(damage_by_impact(play, contact, contact->a, contact->b));
            KB_TRY(damage_by_impact(play, contact, contact->b, contact->a));
        }
    }
    return KB_OK;
}

static bool beam_exists(const kb_play *play, kb_beam_id id) {
    kb_emitter_def def;
    return kb_world_get_beams(play->world, &id, 1, &def) == KB_OK;
}

kb_status kb_play_set_beam_damage(kb_play *play, const kb_beam_id *ids, uint32_t count,
                                  const float *damages) {
    if (!play || (count && (!ids || !damages)))
        return KB_INVALID_ARGUMENT;
    uint32_t beams = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (!kb_is_amount(damages[i]))
            return KB_INVALID_ARGUMENT;
        if (!beam_exists(play, ids[i]))
            return KB_STALE_ID;
        beams = kb_max_u32(beams, ids[i].index + 1);
    }
    KB_TRY(KB_EXTEND(&play->runtime, play->arrays.beam_damages, beams));
    for (uint32_t i = 0; i < count; i++)
        play->arrays.beam_damages.at[ids[i].index] = (kb_beam_damage){ids[i], damages[i]};
    return KB_OK;
}

static void damage_along(kb_play *play, const kb_paths *paths, kb_path path, float damage) {
    for (uint32_t point = path.first + 1; point <= path.first + path.hit_count; point++) {
        kb_body_id body = kb_world_body_at(play->world, paths->bodies[point]);
        kb_target *target = kb_find_target(play, body);
        if (kb_is_block(target))
            kb_apply_damage(play, target,
                            (kb_play_event){.cause = KB_CAUSE_BEAM,
                                            .body = body,
                                            .position = paths->points[point],
                                            .amount = damage});
    }
}

kb_status kb_run_stored_beams(kb_play *play) {
    kb_paths paths = {0};
    for (uint32_t beam = 0; beam < play->arrays.beam_damages.count; beam++) {
        kb_beam_damage entry = play->arrays.beam_damages.at[beam];
        if (entry.damage == 0 || !beam_exists(play, entry.beam))
            continue;
        if (!paths.first_path) // nothing is cast until a beam with damage is found
            KB_TRY(kb_world_cast_stored(play->world, &paths));
        for (uint32_t path = paths.first_path[beam]; path < paths.first_path[beam + 1]; path++)
            damage_along(play, &paths, paths.paths[path], entry.damage);
    }
    return KB_OK;
}

// Moves the dying bodies to scratch.ids, in the order of their indices. The caller may have removed
// or replaced one since it was hit.
static void list_dying(kb_play *play, bool with_players) {
    kb_bitset *set = &play->dying;
    for (uint32_t i = kb_bitset_next(set, 0); i != KB_NO_INDEX; i = kb_bitset_next(set, i + 1)) {
        kb_body_id body = kb_world_body_at(play->world, i);
        const kb_target *target = kb_find_target(play, body);
        bool dying = target && target->hp <= 0;
        if (dying && !with_players && !kb_is_block(target))
            continue;
        if (dying)
            KB_PUSH(play->scratch.ids) = body;
        kb_bitset_remove(set, i);
    }
    play->counters.lethal_hits = 0;
}

static void note_core_death(kb_play *play, kb_play_event death) {
    const kb_destruction_rules *rules = &play->def.destruction;
    death.kind = KB_EVENT_CORE_DEATH;
    kb_emit_event(play, death);
    KB_PUSH(play->arrays.dead_cores) = (kb_dead_core){death.body, death.position};
    play->counters.cores_destroyed++;
    play->counters.slow_until = play->counters.steps + 1 +
                                kb_whole_steps(play, rules->slow_motion_time * rules->slow_motion);
}

static kb_status kill_dying(kb_play *play, bool with_players) {
    kb_play_scratch *scratch = &play->scratch;
    uint32_t most = play->dying.count;
    if (most == 0)
        return KB_OK;
    KB_TRY(KB_RESET(&play->runtime, scratch->ids, most));
    KB_TRY(KB_RESET(&play->runtime, scratch->states, most));
    KB_TRY(KB_RESERVE_MORE(&play->runtime, play->arrays.dead_cores, most));
    list_dying(play, with_players);
    const kb_body_id *ids = scratch->ids.at;
    KB_TRY(kb_world_get_bodies(play->world, ids, scratch->ids.count, scratch->states.at));
    KB_TRY(kb_world_kill_bodies(play->world, ids, scratch->ids.count));
    for (uint32_t i = 0; i < scratch->ids.count; i++) {
        const kb_target *target = &play->arrays.roles.at[ids[i].index].target;
        kb_body_state state = scratch->states.at[i];
        kb_play_event death = {
            .kind = KB_EVENT_DEATH, .body = ids[i], .position = state.centre_of_mass};
        kb_emit_event(play, death);
        if (target->kind == KB_TARGET_IS_CORE)
            note_core_death(play, death);
        if (kb_is_block(target)) {
            play->counters.blocks_destroyed++;
            KB_PUSH(scratch->states) = state;
        }
    }
    return kb_probe_above(play);
}

kb_status kb_kill_broken_blocks(kb_play *play) {
    return kill_dying(play, false);
}

kb_status kb_run_deaths(kb_play *play) {
    return kill_dying(play, true);
}
