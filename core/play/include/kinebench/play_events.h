// What happened in a step of a kb_play.
#pragma once

#include <kinebench/bodies.h>

typedef struct kb_play kb_play;

// Each kind's comment names the fields that it fills; the others are zero.
typedef enum kb_event_kind {
    KB_EVENT_BLAST = 0,  // position, radius, amount (impulse), cause; body, for a core's
    KB_EVENT_DAMAGE,     // body (a block or a player), position, amount, cause, other
    KB_EVENT_SHIELDED,   // the same, for damage that a core's shield stopped
    KB_EVENT_ACTIVATED,  // body, position
    KB_EVENT_DEATH,      // body (a block or a player), position
    KB_EVENT_CORE_DEATH, // body, position; it follows the core's KB_EVENT_DEATH
    KB_EVENT_DEBRIS,     // body (new in the world), position, other (the core)
    KB_EVENT_SHOT,       // body, position (the eye): a laser used a round
    KB_EVENT_HOOK,       // body, from and to (kb_hook_phase)
    KB_EVENT_JUMPER,     // jumper, from and to (kb_jump_phase); see kb_jump_rules.events
} kb_event_kind;

typedef enum kb_cause {
    KB_CAUSE_NONE = 0,
    KB_CAUSE_BLAST,  // kb_play_queue_blasts
    KB_CAUSE_HAMMER, // kb_play_queue_hammer
    KB_CAUSE_CORE,   // `other`, in damage, is the core
    KB_CAUSE_IMPACT, // `other` is the body that it met
    KB_CAUSE_BEAM,   // a stored beam
    KB_CAUSE_LASER,  // `other` is the player who fired, and `damage_tag` is the laser's
    KB_CAUSE_DIRECT, // kb_play_queue_damage
} kb_cause;

typedef struct kb_play_event {
    kb_event_kind kind;
    kb_cause cause;
    kb_body_id body, other;
    kb_vec3 position;
    float amount;
    float radius;
    uint32_t jumper;
    uint16_t from, to;
    uint32_t damage_tag;
} kb_play_event;

// In the order in which they happened. Valid until the play next runs a stage or is copied to.
typedef struct kb_play_events {
    const kb_play_event *events;
    uint32_t count;
} kb_play_events;

// Of the last step, or of the stages run so far in this one.
KB_API kb_play_events kb_play_last_events(const kb_play *play);
