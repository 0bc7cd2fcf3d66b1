#include "scene/contents.h"

static const kb_body_id *target_of(const kb_scene *scene, const kb_cue *cue) {
    return scene->body_ids.at + cue->target;
}

static kb_status tap(kb_scene *scene, kb_vec3 point) {
    if (scene->now.game)
        return kb_game_send(scene->now.game, (kb_game_input){KB_GAME_TAP, .point = point});
    kb_play_info info = {0};
    kb_play_get_info(scene->now.play, &info);
    return kb_play_queue_hammer(scene->now.play, point,
                                scene->game_def.rules.multipliers[info.hype]);
}

static kb_status work_button(kb_scene *scene, const kb_cue *cue) {
    bool pressed = cue->action == KB_ACTION_PRESS;
    if (cue->button == KB_JUMP_BUTTON)
        return kb_play_queue_jumps(scene->now.play, &cue->target, 1, pressed);
    kb_input input = {*target_of(scene, cue), cue->button, pressed};
    return kb_play_queue_input(scene->now.play, &input, 1);
}

static kb_status aim(kb_scene *scene, const kb_cue *cue) {
    const kb_body_id *body = target_of(scene, cue);
    kb_body_state state;
    kb_status status = kb_world_get_bodies(scene->now.world, body, 1, &state);
    if (status != KB_OK)
        return status;
    kb_vec3 direction =
        cue->at_point ? kb_sub(cue->direction, state.pose.position) : cue->direction;
    return kb_play_set_aims(scene->now.play, body, 1, &direction);
}

static kb_status fire(kb_scene *scene, const kb_cue *cue) {
    switch (cue->action) {
    case KB_ACTION_BLAST:
        return kb_play_queue_blasts(scene->now.play, &cue->blast, 1);
    case KB_ACTION_TAP:
        return tap(scene, cue->blast.position);
    case KB_ACTION_AIM:
        return aim(scene, cue);
    case KB_ACTION_STEER:
        return kb_play_set_steering(scene->now.play, target_of(scene, cue), 1, &cue->direction);
    case KB_ACTION_HYPE:
        return kb_play_set_hype(scene->now.play, cue->hype);
    case KB_ACTION_BEAT:
        return kb_game_send(scene->now.game, (kb_game_input){.button = KB_GAME_BEAT});
    default:
        return work_button(scene, cue);
    }
}

kb_status kb_fire_cues(kb_scene *scene, uint64_t step) {
    const kb_cue *cues = scene->cues.at;
    size_t *next = &scene->now.next_cue;
    kb_status status = KB_OK;
    while (status == KB_OK && *next < scene->cues.count && cues[*next].step == step)
        status = fire(scene, &cues[(*next)++]);
    return status;
}
