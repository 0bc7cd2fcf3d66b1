// The queue of input, blasts and damage, which a step plays in the order given.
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
    KB_TRY(KB_ROOM(play, play->lists.orders, count));
    for (uint32_t i = 0; i < count; i++)
        KB_NEXT(play->lists.orders) = (kb_order){.kind = KB_ORDER_BUTTON, .input = inputs[i]};
    return KB_OK;
}

static kb_status queue_blasts(kb_play *play, const kb_blast *blasts, uint32_t count,
                              kb_cause cause) {
    for (uint32_t i = 0; i < count; i++)
        KB_TRY(kb_check_blast(&blasts[i]));
    KB_TRY(KB_ROOM(play, play->lists.orders, count));
    KB_TRY(KB_ROOM(play, play->lists.blasts, count));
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
    uint64_t mode = kb_enter_ieee_mode();
    kb_blast blast = play->def.destruction.hammer;
    blast.position = position;
    blast.impulse *= multiplier;
    kb_status status = queue_blasts(play, &blast, 1, KB_CAUSE_HAMMER);
    kb_leave_ieee_mode(mode);
    return status;
}

kb_status kb_play_queue_damage(kb_play *play, const kb_body_id *ids, uint32_t count,
                               const float *amounts) {
    KB_TRY(kb_check_bodies(play, ids, count, amounts));
    for (uint32_t i = 0; i < count; i++)
        if (!kb_is_amount(amounts[i]))
            return KB_INVALID_ARGUMENT;
    KB_TRY(KB_ROOM(play, play->lists.orders, count));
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

void kb_run_queue(kb_play *play) {
    kb_play_lists *lists = &play->lists;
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
}
