// The queue of input, and the stages of a step.
#include "play/state.h"

kb_status kb_play_queue_input(kb_play *play, const kb_input *inputs, uint32_t count) {
    if (!play || (count && !inputs))
        return KB_INVALID_ARGUMENT;
    for (uint32_t i = 0; i < count; i++) {
        if ((unsigned)inputs[i].button >= KB_BUTTON_COUNT)
            return KB_INVALID_ARGUMENT;
        if (!kb_body_exists(play, inputs[i].body))
            return KB_STALE_ID;
    }
    KB_PLAY_TRY(KB_ROOM(play, play->lists.orders, count));
    for (uint32_t i = 0; i < count; i++)
        KB_NEXT(play->lists.orders) = (kb_order){.kind = KB_ORDER_BUTTON, .input = inputs[i]};
    return KB_OK;
}

static kb_status queue_blasts(kb_play *play, const kb_blast *blasts, uint32_t count,
                              kb_cause cause) {
    for (uint32_t i = 0; i < count; i++)
        KB_PLAY_TRY(kb_check_blast(&blasts[i]));
    KB_PLAY_TRY(KB_ROOM(play, play->lists.orders, count));
    KB_PLAY_TRY(KB_ROOM(play, play->lists.blasts, count));
    for (uint32_t i = 0; i < count; i++) {
        KB_NEXT(play->lists.orders) = (kb_order){.kind = KB_ORDER_BLAST};
        KB_NEXT(play->lists.blasts) = (kb_caused_blast){.blast = blasts[i], .cause = cause};
    }
    return KB_OK;
}

kb_status kb_play_queue_blasts(kb_play *play, const kb_blast *blasts, uint32_t count) {
    if (!play || (count && !blasts))
        return KB_INVALID_ARGUMENT;
    return queue_blasts(play, blasts, count, KB_CAUSE_BLAST);
}

kb_status kb_play_queue_hammer(kb_play *play, kb_vec3 position, float multiplier) {
    if (!play || !kb_is_amount(multiplier))
        return KB_INVALID_ARGUMENT;
    kb_float_mode mode = kb_enter_default_mode();
    kb_blast blast = play->def.destruction.hammer;
    blast.position = position;
    blast.impulse *= multiplier;
    kb_status status = queue_blasts(play, &blast, 1, KB_CAUSE_HAMMER);
    kb_leave_default_mode(&mode);
    return status;
}

kb_status kb_play_queue_damage(kb_play *play, const kb_body_id *ids, uint32_t count,
                               const float *amounts) {
    KB_PLAY_TRY(kb_check_bodies(play, ids, count, amounts));
    for (uint32_t i = 0; i < count; i++)
        if (!kb_is_amount(amounts[i]))
            return KB_INVALID_ARGUMENT;
    KB_PLAY_TRY(KB_ROOM(play, play->lists.orders, count));
    for (uint32_t i = 0; i < count; i++)
        KB_NEXT(play->lists.orders) = (kb_order){KB_ORDER_DAMAGE, {.body = ids[i]}, amounts[i]};
    return KB_OK;
}

static void deal_damage(kb_play *play, const kb_order *order) {
    kb_body_id body = order->input.body;
    kb_target *target = kb_find_target(play, body);
    if (!target)
        return;
    kb_shapes shapes = kb_world_body_columns(play->world).shapes;
    kb_hurt(play, target,
            (kb_play_event){.cause = KB_CAUSE_DIRECT,
                            .body = body,
                            .position = kb_vector_at(shapes.position, body.index),
                            .amount = order->amount});
}

static kb_status run_events(kb_play *play) {
    kb_play_lists *lists = &play->lists;
    lists->events.count = lists->removed.count = 0;
    kb_take_jump_input(play);
    kb_note_trouble(play, kb_clear_debris(play));
    kb_note_trouble(play, kb_explode_cores(play));
    for (uint32_t i = 0, blast = 0; i < lists->orders.count; i++) {
        const kb_order *order = &lists->orders.at[i];
        if (order->kind == KB_ORDER_BLAST)
            kb_note_trouble(play, kb_explode(play, &lists->blasts.at[blast++]));
        else if (order->kind == KB_ORDER_DAMAGE)
            deal_damage(play, order);
        else if (order->input.button == KB_BUTTON_FIRE)
            kb_work_laser(play, order->input);
        else
            kb_work_hook(play, order->input);
    }
    lists->orders.count = lists->blasts.count = 0;
    return KB_OK;
}

static kb_status run_substeps(kb_play *play) {
    KB_PLAY_TRY(kb_world_step(play->world));
    kb_note_landings(play);
    return KB_OK;
}

static kb_status run_beams(kb_play *play) {
    kb_note_trouble(play, kb_run_stored_beams(play));
    return kb_run_lasers(play);
}

static const struct {
    const char *name;
    kb_status (*run)(kb_play *play);
} stages[KB_STAGE_COUNT] = {
    {"events", run_events},      {"hooks", kb_run_hooks}, {"substeps", run_substeps},
    {"impacts", kb_run_impacts}, {"beams", run_beams},    {"deaths", kb_run_deaths},
    {"jumpers", kb_run_jumpers},
};

const char *kb_play_stage_name(kb_play_stage stage) {
    return (unsigned)stage < KB_STAGE_COUNT ? stages[stage].name : NULL;
}

static kb_status run_up_to(kb_play *play, uint32_t end) {
    kb_play_tallies *tallies = &play->tallies;
    kb_float_mode mode = kb_enter_default_mode();
    play->trouble = KB_OK;
    while (tallies->stage < end && (play->trouble == KB_OK || play->trouble == KB_UNSTABLE))
        kb_note_trouble(play, stages[tallies->stage++].run(play));
    if (tallies->stage == KB_STAGE_COUNT) {
        tallies->stage = KB_STAGE_EVENTS;
        tallies->steps++;
    }
    kb_leave_default_mode(&mode);
    return play->trouble;
}

kb_status kb_play_step(kb_play *play) {
    return play ? run_up_to(play, KB_STAGE_COUNT) : KB_INVALID_ARGUMENT;
}

kb_status kb_play_run_stage(kb_play *play, kb_play_stage stage) {
    if (!play || (uint32_t)stage != play->tallies.stage)
        return KB_INVALID_ARGUMENT;
    return run_up_to(play, play->tallies.stage + 1);
}
