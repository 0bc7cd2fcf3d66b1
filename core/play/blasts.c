// Blasts, and the probes that spread activation upward. A probe is a box query just above a block.
// A block is active when its body is dynamic, so the play keeps no flag for that. A cascade is a
// breadth-first search, with one batch of queries for each level.
#include "play/state.h"

kb_blast kb_default_blast(void) {
    return (kb_blast){
        .radius = 1.8F, .impulse = 800, .damage = 0.5F, .falloff = true, .layers = KB_ALL_LAYERS};
}

kb_status kb_check_blast(const kb_blast *blast) {
    if (!kb_is_size(blast->radius) || !kb_is_amount(blast->impulse) || !kb_is_amount(blast->damage))
        return KB_INVALID_ARGUMENT;
    return blast->radius > KB_MAX_COORDINATE ? KB_OVER_LIMIT : kb_check_point(blast->position);
}

// Lists in scratch.ids, once each, the bodies that the queries touch, and reads their states. Only
// their own entries of `seen` are cleared and read.
static kb_status find_bodies(kb_play *play, const kb_query *queries, uint32_t count) {
    kb_play_scratch *scratch = &play->scratch;
    kb_overlaps overlaps;
    KB_TRY(kb_world_query(play->world, queries, count, &overlaps));
    uint32_t found = overlaps.first[count];
    KB_TRY(KB_RESET(&play->runtime, scratch->ids, found));
    KB_TRY(KB_RESET(&play->runtime, scratch->states, found));
    KB_TRY(
        KB_RESET(&play->runtime, scratch->seen, kb_world_body_columns(play->world).shapes.count));
    for (uint32_t i = 0; i < found; i++)
        scratch->seen.at[overlaps.bodies[i]] = false;
    for (uint32_t i = 0; i < found; i++) {
        if (!scratch->seen.at[overlaps.bodies[i]])
            KB_PUSH(scratch->ids) = kb_world_body_at(play->world, overlaps.bodies[i]);
        scratch->seen.at[overlaps.bodies[i]] = true;
    }
    scratch->states.count = scratch->ids.count;
    return kb_world_get_bodies(play->world, scratch->ids.at, scratch->ids.count,
                               scratch->states.at);
}

static kb_query probe_over(const kb_destruction_rules *rules, const kb_body_state *block) {
    kb_vec3 centre = kb_scale(kb_add(block->low, block->high), 0.5F);
    kb_vec3 half = kb_scale(kb_sub(block->high, block->low), 0.5F * rules->probe_share);
    centre.y = block->high.y + rules->probe_lift;
    half.y = 0.5F * rules->probe_height;
    return kb_box_query(kb_within_world(centre), kb_within_world(half), kb_no_rotation());
}

// Activates the waiting blocks among those found. With `cascade`, it lists their probes.
static kb_status activate_found(kb_play *play) {
    kb_play_scratch *scratch = &play->scratch;
    const kb_destruction_rules *rules = &play->def.destruction;
    KB_TRY(KB_RESET(&play->runtime, scratch->activating, scratch->ids.count));
    KB_TRY(KB_RESET(&play->runtime, scratch->indices, scratch->ids.count));
    KB_TRY(KB_RESET(&play->runtime, scratch->probes, scratch->ids.count));
    for (uint32_t i = 0; i < scratch->ids.count; i++) {
        if (scratch->states.at[i].type == KB_BODY_KINEMATIC &&
            kb_is_block(kb_find_target(play, scratch->ids.at[i]))) {
            KB_PUSH(scratch->activating) = scratch->ids.at[i];
            KB_PUSH(scratch->indices) = i;
        }
    }
    const kb_body_id *activating = scratch->activating.at;
    kb_status batch =
        kb_world_set_types(play->world, activating, scratch->activating.count, KB_BODY_DYNAMIC);
    for (uint32_t i = 0; i < scratch->activating.count; i++) {
        // One block on too stiff a rope must not stop the rest of its batch.
        kb_status status = batch == KB_UNSTABLE
                               ? kb_world_set_types(play->world, &activating[i], 1, KB_BODY_DYNAMIC)
                               : batch;
        kb_defer_error(play, status);
        if (status != KB_OK)
            continue;
        const kb_body_state *state = &scratch->states.at[scratch->indices.at[i]];
        kb_emit_event(play, (kb_play_event){.kind = KB_EVENT_ACTIVATED,
                                            .body = activating[i],
                                            .position = state->centre_of_mass});
        if (rules->cascade)
            KB_PUSH(scratch->probes) = probe_over(rules, state);
    }
    return KB_OK;
}

static kb_status follow_probes(kb_play *play) {
    while (play->scratch.probes.count > 0) {
        KB_TRY(find_bodies(play, play->scratch.probes.at, play->scratch.probes.count));
        KB_TRY(activate_found(play));
    }
    return KB_OK;
}

kb_status kb_probe_above(kb_play *play) {
    kb_play_scratch *scratch = &play->scratch;
    KB_TRY(KB_RESET(&play->runtime, scratch->probes, scratch->states.count));
    for (uint32_t i = 0; i < scratch->states.count; i++)
        KB_PUSH(scratch->probes) = probe_over(&play->def.destruction, &scratch->states.at[i]);
    return follow_probes(play);
}

static kb_vec3 impulse_on(const kb_blast *blast, kb_vec3 centre) {
    kb_vec3 offset = kb_sub(centre, blast->position);
    kb_vec3 away = kb_magnitude(offset) > 0 ? kb_normalize(offset) : kb_v3(0, 1, 0);
    float fraction = blast->falloff ? kb_clamp(1 - kb_length(offset) / blast->radius, 0, 1) : 1;
    return kb_scale(away, blast->impulse * fraction);
}

kb_status kb_explode(kb_play *play, const kb_caused_blast *caused) {
    kb_play_scratch *scratch = &play->scratch;
    const kb_blast *blast = &caused->blast;
    kb_emit_event(play, (kb_play_event){.kind = KB_EVENT_BLAST,
                                        .cause = caused->cause,
                                        .body = caused->core,
                                        .position = blast->position,
                                        .amount = blast->impulse,
                                        .radius = blast->radius});
    kb_query sphere = kb_sphere_query(blast->position, blast->radius);
    sphere.layers = blast->layers;
    KB_TRY(find_bodies(play, &sphere, 1));
    KB_TRY(KB_RESET(&play->runtime, scratch->vectors, scratch->ids.count));
    KB_TRY(activate_found(play));
    uint32_t pushed = 0;
    for (uint32_t i = 0; i < scratch->ids.count; i++) {
        kb_vec3 centre = scratch->states.at[i].centre_of_mass;
        kb_target *target = kb_find_target(play, scratch->ids.at[i]);
        if (kb_is_block(target))
            kb_apply_damage(play, target,
                            (kb_play_event){.cause = caused->cause,
                                            .body = scratch->ids.at[i],
                                            .other = caused->core,
                                            .position = centre,
                                            .amount = blast->damage * blast->impulse});
        if (kb_is_block(target) && target->hp <= 0)
            continue;
        // A body whose centre is past the falloff gets no impulse, and may go on sleeping.
        scratch->ids.at[pushed] = scratch->ids.at[i];
        scratch->vectors.at[pushed] = impulse_on(blast, centre);
        pushed += !kb_is_zero(scratch->vectors.at[pushed]);
    }
    KB_TRY(kb_world_apply_impulses(play->world, scratch->ids.at, pushed, scratch->vectors.at));
    return follow_probes(play);
}
