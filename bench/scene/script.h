// A scene's events, as they wait for their step. For this folder only.
#pragma once

#include "scene/scene.h"

#include <kinebench/play.h>

typedef enum kb_action {
    KB_ACTION_BLAST,
    KB_ACTION_TAP,
    KB_ACTION_PRESS,
    KB_ACTION_RELEASE,
    KB_ACTION_AIM,
    KB_ACTION_STEER,
    KB_ACTION_HYPE,
    KB_ACTION_BEAT,
} kb_action;

// The button after those of kb_button, which belong to bodies.
#define KB_JUMP_BUTTON KB_BUTTON_COUNT

typedef struct kb_scene_event {
    uint32_t step;
    uint32_t order; // in the file
    kb_action action;
    uint32_t button; // a kb_button, or KB_JUMP_BUTTON
    uint32_t target; // the index of a body, or of a jumper
    uint32_t hype;
    kb_blast blast; // a tap has only its position
    kb_vec3 direction;
    bool at_point; // `direction` is the point to aim at
} kb_scene_event;

// Hands the events of `step` to the play and the game, whose next step acts on them.
kb_status kb_fire_events(kb_scene *scene, uint64_t step);
