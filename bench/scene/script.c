#include "scene/contents.h"

static const kb_body_id *target_of(const kb_scene *scene, const kb_scene_event *event) {
    return scene->body_ids.at + event->target;
}

static kb_status tap(kb_scene *scene, kb_vec3 point) {
    if (scene->now.game)
        return kb_game_send(scene->now.game, (kb_game_input){KB_GAME_TAP, .point = point});
    kb_play_info info = {0};
    kb_play_get_info(scene->now.play, &info);
    return kb_play_queue_hammer(scene->now.play, point,
                                scene->game_def.rules.multipliers[info.hype]);
}

static kb_status work_button(kb_scene *scene, const kb_scene_event *event) {
    bool pressed = event->action == KB_ACTION_PRESS;
    if (event->button == KB_JUMP_BUTTON)
        return kb_play_queue_jumps(scene->now.play, &event->target, 1, pressed);
    kb_input input = {*target_of(scene, event), event->button, pressed};
    return kb_play_queue_input(scene->now.play, &input, 1);
}

static kb_status aim(kb_scene *scene, const kb_scene_event *event) {
    const kb_body_id *body = target_of(scene, event);
    kb_body_state state;
    kb_status status = kb_world_get_bodies(scene->now.world, body, 1, &state);
    if (status != KB_OK)
        return status;
    kb_vec3 direction =
        event->at_point ? kb_sub(event->direction, state.centre_of_mass) : event->direction;
    return kb_play_set_aims(scene->now.play, body, 1, &direction);
}

static kb_status fire(kb_scene *scene, const kb_scene_event *event) {
    switch (event->action) {
    case KB_ACTION_BLAST:
        return kb_play_queue_blasts(scene->now.play, &event->blast, 1);
    case KB_ACTION_TAP:
        return tap(scene, event->blast.position);
    case KB_ACTION_AIM:
        return aim(scene, event);
    case KB_ACTION_STEER:
        return kb_play_set_steering(scene->now.play, target_of(scene, event), 1, &event->direction);
    case KB_ACTION_HYPE:
        return kb_play_set_hype(scene->now.play, event->hype);
    case KB_ACTION_BEAT:
        return kb_game_send(scene->now.game, (kb_game_input){.button = KB_GAME_BEAT});
    default:
        return work_button(scene, event);
    }
}

kb_status kb_fire_events(kb_scene *scene, uint64_t step) {
    const kb_scene_event *events = scene->events.at;
    size_t *next = &scene->now.next_event;
    kb_status status = KB_OK;
    while (status == KB_OK && *next < scene->events.count && events[*next].step == step)
        status = fire(scene, &events[(*next)++]);
    return status;
}
