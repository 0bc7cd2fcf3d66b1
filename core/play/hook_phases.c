// The hooks' transitions that buttons and contacts cause. hook_step.c has those that are watched
// for, and hook_shots.c those that follow a ray.
#include "play/hooks.h"

static const uint8_t duty_in[2][KB_HOOK_RELEASED + 1] = {
    [KB_HOOK_INSTANT] = {KB_DUTY_NONE, KB_DUTY_AIMING, KB_DUTY_INSTANT_ROPE, KB_DUTY_INSTANT_ROPE,
                         KB_DUTY_INSTANT_ROPE, KB_DUTY_SLOWING},
    [KB_HOOK_AIMED] = {KB_DUTY_NONE, KB_DUTY_AIMING, KB_DUTY_AIMED_ROPE, KB_DUTY_AIMED_ROPE,
                       KB_DUTY_NONE, KB_DUTY_COOLING},
};

static void let_go(kb_play *play, uint32_t row) {
    kb_play_lists *lists = &play->lists;
    if (KB_ROOM(play, lists->removed, 1) == KB_OK)
        KB_NEXT(lists->removed) = lists->ropes.at[row];
    else // a rope left on would pull for ever
        kb_world_remove_ropes(play->world, &lists->ropes.at[row], 1);
    lists->ropes.at[row] = (kb_rope_id){0};
    lists->hooks.at[row].anchor_body = (kb_body_id){0};
    lists->hooks.at[row].length = lists->hook_defs.at[row].length;
}

void kb_enter_phase(kb_play *play, uint32_t row, kb_hook_phase phase) {
    kb_grip *grip = &play->lists.grips.at[row];
    if (kb_holds_rope(grip->phase) && !kb_holds_rope(phase))
        let_go(play, row);
    if (kb_body_exists(play, kb_gripper(grip)))
        kb_report(play, (kb_play_event){.kind = KB_EVENT_HOOK,
                                        .body = kb_gripper(grip),
                                        .from = (uint16_t)grip->phase,
                                        .to = (uint16_t)phase});
    grip->phase = (uint8_t)phase;
    grip->landed = false;
    play->lists.duties.at[row] = duty_in[grip->style][phase];
    if (play->lists.duties.at[row] == KB_DUTY_SLOWING)
        grip->threshold = play->lists.hook_defs.at[row].rest_speed;
}

void kb_start_cooldown(kb_play *play, uint32_t row) {
    play->lists.hooks.at[row].deadline =
        play->tallies.steps + kb_whole_steps(play, play->lists.hook_defs.at[row].cooldown);
}

static void work_instant(kb_play *play, uint32_t row, kb_input input) {
    uint32_t phase = play->lists.grips.at[row].phase;
    if (input.button == KB_BUTTON_HOOK) {
        if (input.pressed && (phase == KB_HOOK_IDLE || phase == KB_HOOK_RELEASED)) {
            play->lists.hooks.at[row].deadline =
                play->tallies.steps +
                kb_whole_steps(play, play->lists.hook_defs.at[row].aim_timeout);
            kb_enter_phase(play, row, KB_HOOK_AIMING);
        } else if (!input.pressed && kb_holds_rope(phase)) {
            kb_enter_phase(play, row, KB_HOOK_RELEASED);
        }
    } else if (input.button == KB_BUTTON_RETRACT) {
        if (input.pressed && (phase == KB_HOOK_GRAPPLING || phase == KB_HOOK_SWINGING))
            kb_enter_phase(play, row, KB_HOOK_RETRACTING);
        else if (!input.pressed && phase == KB_HOOK_RETRACTING)
            kb_enter_phase(play, row, KB_HOOK_SWINGING);
    }
}

static void work_aimed(kb_play *play, uint32_t row, kb_input input) {
    kb_hook *hook = &play->lists.hooks.at[row];
    uint32_t phase = play->lists.grips.at[row].phase;
    bool fire = input.button == KB_BUTTON_HOOK;
    if (fire)
        hook->held = input.pressed;
    if (!input.pressed) {
        hook->triggered |= fire && phase == KB_HOOK_AIMING;
    } else if (fire && phase == KB_HOOK_IDLE) {
        hook->triggered = false;
        kb_enter_phase(play, row, KB_HOOK_AIMING);
    } else if (input.button == KB_BUTTON_CANCEL && phase == KB_HOOK_AIMING) {
        kb_enter_phase(play, row, KB_HOOK_IDLE);
    } else if ((fire || input.button == KB_BUTTON_DETACH) && kb_holds_rope(phase)) {
        kb_start_cooldown(play, row);
        kb_enter_phase(play, row, KB_HOOK_RELEASED);
    }
}

void kb_work_hook(kb_play *play, kb_input input) {
    uint32_t number = kb_hook_of(play, input.body);
    if (!number || !kb_body_lives(play, input.body))
        return;
    if (play->lists.grips.at[number - 1].style == KB_HOOK_INSTANT)
        work_instant(play, number - 1, input);
    else
        work_aimed(play, number - 1, input);
}

// `downward` is the cosine of the angle between gravity and the way to the surface.
static void note_landing(kb_play *play, kb_body_id body, float downward) {
    uint32_t number = kb_hook_of(play, body);
    if (!number || play->lists.duties.at[number - 1] != KB_DUTY_AIMED_ROPE)
        return;
    kb_grip *grip = &play->lists.grips.at[number - 1];
    grip->landed |= grip->phase == KB_HOOK_SWINGING &&
                    downward >= kb_cos_degrees(play->lists.hook_defs.at[number - 1].ground_slope);
}

void kb_note_landings(kb_play *play) {
    if (play->lists.hooks.count == 0)
        return;
    kb_vec3 down = kb_magnitude(play->gravity) > 0 ? kb_normalize(play->gravity) : kb_v3(0, -1, 0);
    kb_contact_events contacts = kb_world_contact_events(play->world);
    for (uint32_t i = 0; i < contacts.count; i++) {
        float downward = kb_dot(contacts.events[i].normal, down);
        note_landing(play, contacts.events[i].a, downward);
        note_landing(play, contacts.events[i].b, -downward);
    }
}
