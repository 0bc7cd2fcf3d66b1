// The game rules on top of a world: hooks, jumpers, lasers and destruction. This header gives all
// of them; docs/play.md has the rules and their reasons.
//
// A block, a player, a hook and a laser are roles of a body, and use its id. Removing the body from
// the world ends them. Calls take batches, and one that fails changes nothing, unless its comment
// says otherwise.
#pragma once

#include <kinebench/destruction.h>
#include <kinebench/hooks.h>
#include <kinebench/jumpers.h>
#include <kinebench/lasers.h>
#include <kinebench/play_events.h>

typedef struct kb_play_def {
    kb_destruction_rules destruction;
    kb_jump_rules jump;
} kb_play_def;

KB_API kb_play_def kb_default_play_def(void);

// The play borrows `world`, which must outlive it, and uses its runtime. A world has one play, and
// is then stepped and copied only through it; all other calls on the world may still be used.
KB_API kb_status kb_play_create(kb_world *world, const kb_play_def *def, kb_play **play);
// The world keeps its bodies, the debris, and the ropes of attached hooks.
KB_API void kb_play_destroy(kb_play *play);
KB_API kb_world *kb_play_world(const kb_play *play);

// Gives `to` the whole state of `from`: rules, queued input, events, and its world's state too.
// Both then step to the same bits. After a failure `to` has no roles and no jumpers.
KB_API kb_status kb_play_copy(kb_play *to, const kb_play *from);

// A checksum of the world's state and the rules' state. Queued input and events are left out.
KB_API uint64_t kb_play_checksum(const kb_play *play);

typedef enum kb_button {
    KB_BUTTON_HOOK = 0, // an instant hook's "hook", and an aimed hook's "fire"
    KB_BUTTON_RETRACT,  // of an instant hook
    KB_BUTTON_DETACH,   // of an aimed hook
    KB_BUTTON_CANCEL,   // of an aimed hook
    KB_BUTTON_FIRE,     // of a laser
    KB_BUTTON_COUNT,
} kb_button;

typedef struct kb_input {
    kb_body_id body;
    kb_button button;
    bool pressed; // or else released
} kb_input;

// Input takes effect at the start of the next step, in the order given, so a press and its release
// may share a step. A button that the body has no use for does nothing.
KB_API kb_status kb_play_queue_input(kb_play *play, const kb_input *inputs, uint32_t count);

// Where the bodies' hooks and lasers point from the next step on: a direction in the world, of any
// length. Zero, which is how they start, means no aim.
KB_API kb_status kb_play_set_aims(kb_play *play, const kb_body_id *ids, uint32_t count,
                                  const kb_vec3 *aims);

typedef enum kb_play_stage {
    KB_STAGE_EVENTS = 0, // dead cores explode, the queue is played, and broken blocks die
    KB_STAGE_HOOKS,
    KB_STAGE_SUBSTEPS, // kb_world_step
    KB_STAGE_IMPACTS,
    KB_STAGE_BEAMS,
    KB_STAGE_DEATHS,
    KB_STAGE_JUMPERS,
    KB_STAGE_COUNT,
} kb_play_stage;

// Runs the stages of one step, or those that are left of it. It allocates only when something has
// grown. A stage that fails is left part done, and the next call goes on from the stage after it.
// KB_UNSTABLE is the exception: a hook or a block was refused because of its rope, and the rest of
// the step is complete.
KB_API kb_status kb_play_step(kb_play *play);

// Runs one stage, so that it can be timed. It must be the next one in order.
KB_API kb_status kb_play_run_stage(kb_play *play, kb_play_stage stage);

// "events", "hooks", "substeps", "impacts", "beams", "deaths" or "jumpers"; else NULL.
KB_API const char *kb_play_stage_name(kb_play_stage stage);

typedef struct kb_play_info {
    kb_play_def def;
    uint64_t steps;      // completed
    kb_play_stage stage; // the next to run
    uint32_t jumpers;
    uint32_t hype;
    float time_scale; // of the next step, for kb_accumulator and playback; 1 except in slow motion
    uint32_t blocks_destroyed, cores_destroyed; // so far; a core counts as both
    uint32_t pending_cores;                     // that explode in the next step
} kb_play_info;

KB_API kb_status kb_play_get_info(const kb_play *play, kb_play_info *info);
