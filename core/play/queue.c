// The queue of input, blasts and damage, whose commands a step runs in the order given.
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
    KB_TRY(KB_RESERVE_MORE(&play->runtime, play->arrays.commands, count));
    for (uint32_t i = 0; i < count; i++)
        KB_PUSH(play->arrays.commands) =
            (kb_command){.kind = KB_COMMAND_BUTTON, .input = inputs[i]};
    return KB_OK;
}

static kb_status queue_blasts(kb_play *play, const kb_blast *blasts, uint32_t count,
                              kb_cause cause) {
    for (uint32_t i = 0; i < count; i++)
        KB_TRY(kb_check_blast(&blasts[i]));
    KB_TRY(KB_RESERVE_MORE(&play->runtime, play->arrays.commands, count));
    KB_TRY(KB_RESERVE_MORE(&play->runtime, play->arrays.blasts, count));
    for (uint32_t i = 0; i < count; i++) {
        KB_PUSH(play->arrays.commands) = (kb_command){.kind = KB_COMMAND_BLAST};
        KB_PUSH(play->arrays.blasts) = (kb_caused_blast){.blast = blasts[i], .cause = cause};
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
    KB_TRY(KB_RESERVE_MORE(&play->runtime, play->arrays.commands, count));
    for (uint32_t i = 0; i < count; i++)
        KB_PUSH(play->arrays.commands) =
            (kb_command){KB_COMMAND_DAMAGE, {.body = ids[i]}, amounts[i]};
    return KB_OK;
}

static void apply_direct_damage(kb_play *play, const kb_command *command) {
    kb_body_id body = command->input.body;
    kb_target *target = kb_find_target(play, body);
    if (!target)
        return;
    kb_shapes shapes = kb_world_body_columns(play->world).shapes;
    kb_apply_damage(play, target,
                    (kb_play_event){.cause = KB_CAUSE_DIRECT,
                                    .body = body,
                                    .position = kb_vector_at(shapes.position, body.index),
                                    .amount = command->amount});
}

void kb_run_queue(kb_play *play) {
    kb_play_arrays *arrays = &play->arrays;
    for (uint32_t i = 0, blast = 0; i < arrays->commands.count; i++) {
        const kb_command *command = &arrays->commands.at[i];
        if (command->kind == KB_COMMAND_BLAST)
            kb_defer_error(play, kb_explode(play, &arrays->blasts.at[blast++]));
        else if (command->kind == KB_COMMAND_DAMAGE)
            apply_direct_damage(play, command);
        else if (command->input.button == KB_BUTTON_FIRE)
            kb_take_laser_input(play, command->input);
        else
            kb_take_hook_input(play, command->input);
    }
    arrays->commands.count = arrays->blasts.count = 0;
}
