// The hooks' state machines: the transitions that buttons and contacts cause. hook_step.c has those
// that each step tests for, and hook_shots.c those that follow a ray cast.
#include "play/hooks.h"

static const uint8_t update_in[2][KB_HOOK_RELEASED + 1] = {
    [KB_HOOK_INSTANT] = {KB_UPDATE_NONE, KB_UPDATE_AIMING, KB_UPDATE_INSTANT_ROPE,
                         KB_UPDATE_INSTANT_ROPE, KB_UPDATE_INSTANT_ROPE, KB_UPDATE_SLOWING},
    [KB_HOOK_AIMED] = {KB_UPDATE_NONE, KB_UPDATE_AIMING, KB_UPDATE_AIMED_ROPE, KB_UPDATE_AIMED_ROPE,
                       KB_UPDATE_NONE, KB_UPDATE_COOLING},
};

static void release_rope(kb_play *play, uint32_t index) {
    kb_play_arrays *arrays = &play->arrays;
    if (KB_RESERVE_MORE(&play->runtime, arrays->removed, 1) == KB_OK)
        KB_PUSH(arrays->removed) = arrays->ropes.at[index];
    else // out of memory: remove it at once, or it would pull for ever
        kb_world_remove_ropes(play->world, &arrays->ropes.at[index], 1);
    arrays->ropes.at[index] = (kb_rope_id){0};
    arrays->hooks.at[index].anchor_body = (kb_body_id){0};
    arrays->hooks.at[index].length = arrays->hook_defs.at[index].length;
}

void kb_enter_phase(kb_play *play, uint32_t index, kb_hook_phase phase) {
    kb_attachment *attachment = &play->arrays.attachments.at[index];
    if (kb_holds_rope(attachment->phase) && !kb_holds_rope(phase))
        release_rope(play, index);
    if (kb_body_exists(play, kb_hook_body(attachment)))
        kb_emit_event(play, (kb_play_event){.kind = KB_EVENT_HOOK,
                                            .body = kb_hook_body(attachment),
                                            .from = (uint16_t)attachment->phase,
                                            .to = (uint16_t)phase});
    attachment->phase = (uint8_t)phase;
    attachment->landed = false;
    play->arrays.updates.at[index] = update_in[attachment->style][phase];
    if (play->arrays.updates.at[index] == KB_UPDATE_SLOWING)
        attachment->threshold = play->arrays.hook_defs.at[index].rest_speed;
}

void kb_start_cooldown(kb_play *play, uint32_t index) {
    play->arrays.hooks.at[index].deadline =
        play->counters.steps + kb_whole_steps(play, play->arrays.hook_defs.at[index].cooldown);
}

static void take_instant_input(kb_play *play, uint32_t index, kb_input input) {
    uint32_t phase = play->arrays.attachments.at[index].phase;
    if (input.button == KB_BUTTON_HOOK) {
        if (input.pressed && (phase == KB_HOOK_IDLE || phase == KB_HOOK_RELEASED)) {
            play->arrays.hooks.at[index].deadline =
                play->counters.steps +
                kb_whole_steps(play, play->arrays.hook_defs.at[index].aim_timeout);
            kb_enter_phase(play, index, KB_HOOK_AIMING);
        } else if (!input.pressed && kb_holds_rope(phase)) {
            kb_enter_phase(play, index, KB_HOOK_RELEASED);
        } else if (!input.pressed && phase == KB_HOOK_AIMING) {
            kb_enter_phase(play, index, KB_HOOK_IDLE);
        }
    } else if (input.button == KB_BUTTON_RETRACT) {
        if (input.pressed && (phase == KB_HOOK_GRAPPLING || phase == KB_HOOK_SWINGING))
            kb_enter_phase(play, index, KB_HOOK_RETRACTING);
        else if (!input.pressed && phase == KB_HOOK_RETRACTING)
            kb_enter_phase(play, index, KB_HOOK_SWINGING);
    }
}

static void take_aimed_input(kb_play *play, uint32_t index, kb_input input) {
    kb_hook *hook = &play->arrays.hooks.at[index];
    uint32_t phase = play->arrays.attachments.at[index].phase;
    bool fire = input.button == KB_BUTTON_HOOK;
    if (fire)
        hook->held = input.pressed;
    if (!input.pressed) {
        if (fire && hook->trigger == KB_TRIGGER_PRESSED)
            hook->trigger = KB_TRIGGER_RELEASED;
    } else if (kb_holds_rope(phase)) {
        // This press leaves the trigger alone, so a tap lets go and does not shoot again.
        if (fire || input.button == KB_BUTTON_DETACH) {
            kb_start_cooldown(play, index);
            kb_enter_phase(play, index, KB_HOOK_RELEASED);
        }
    } else if (fire) {
        if (hook->trigger == KB_TRIGGER_NONE)
            hook->trigger = KB_TRIGGER_PRESSED;
        if (phase == KB_HOOK_IDLE)
            kb_enter_phase(play, index, KB_HOOK_AIMING);
    } else if (input.button == KB_BUTTON_CANCEL) {
        hook->trigger = KB_TRIGGER_NONE;
        if (phase == KB_HOOK_AIMING)
            kb_enter_phase(play, index, KB_HOOK_IDLE);
    }
}

void kb_take_hook_input(kb_play *play, kb_input input) {
    uint32_t number = kb_hook_of(play, input.body);
    if (!number || !kb_body_lives(play, input.body))
        return;
    if (play->arrays.attachments.at[number - 1].style == KB_HOOK_INSTANT)
        take_instant_input(play, number - 1, input);
    else
        take_aimed_input(play, number - 1, input);
}

// `downward` is the cosine of the angle between gravity and the direction toward the surface.
static void note_landing(kb_play *play, kb_body_id body, float downward) {
    uint32_t number = kb_hook_of(play, body);
    if (!number || play->arrays.updates.at[number - 1] != KB_UPDATE_AIMED_ROPE)
        return;
    kb_attachment *attachment = &play->arrays.attachments.at[number - 1];
    attachment->landed |=
        attachment->phase == KB_HOOK_SWINGING &&
        downward >= kb_cos_degrees(play->arrays.hook_defs.at[number - 1].ground_slope);
}

void kb_note_landings(kb_play *play) {
    if (play->arrays.hooks.count == 0)
        return;
    kb_vec3 down = kb_magnitude(play->gravity) > 0 ? kb_normalize(play->gravity) : kb_v3(0, -1, 0);
    kb_contact_events contacts = kb_world_contact_events(play->world);
    for (uint32_t i = 0; i < contacts.count; i++) {
        float downward = kb_dot(contacts.events[i].normal, down);
        note_landing(play, contacts.events[i].a, downward);
        note_landing(play, contacts.events[i].b, -downward);
    }
}
