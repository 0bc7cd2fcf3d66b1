// The variable-height jump. A jumper is an altitude and has no body. It counts in ticks, one to a
// step, so velocities are metres a tick and gravities metres a tick squared.
#pragma once

#include <kinebench/status.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct kb_play kb_play;

#define KB_MAX_JUMP_TICKS 1000000U

typedef enum kb_jump_phase {
    KB_JUMP_IDLE = 0,
    KB_JUMP_START,
    KB_JUMP_SHORT,
    KB_JUMP_HIGH,
    KB_JUMP_FALLING,
} kb_jump_phase;

// Velocities and gravities are from 0 to KB_MAX_COORDINATE, and ticks to KB_MAX_JUMP_TICKS.
typedef struct kb_jump_rules {
    uint32_t start_ticks; // [12] a release within them makes the jump short
    float start_velocity; // [0.09]
    float start_gravity;  // [0.003]
    uint32_t high_ticks;  // [24]
    float high_boost;     // [0.03] added to the velocity
    float high_gravity;   // [0.0015]
    float fall_gravity;   // [0.005]
    bool events; // [false] report each tick's change of phase, which costs more than the tick
} kb_jump_rules;

// "idle", "start", "short", "high" or "falling"; NULL for any other value.
KB_API const char *kb_jump_phase_name(kb_jump_phase phase);

// Jumpers are numbered 0, 1, 2 and so on as they are added, and start idle on their ground.
// `grounds` may be NULL for 0.
KB_API kb_status kb_play_add_jumpers(kb_play *play, const float *grounds, uint32_t count);

// Queues a press, or else a release, of the jump button of each of these jumpers. A number that
// no jumper has is KB_STALE_ID.
KB_API kb_status kb_play_queue_jumps(kb_play *play, const uint32_t *jumpers, uint32_t count,
                                     bool pressed);

// The same for all jumpers at once: first the presses, then the releases. Jumper i is bit i % 64 of
// word i / 64. `words` must be just enough for all jumpers; either set may be NULL for none.
KB_API kb_status kb_play_queue_jump_bits(kb_play *play, const uint64_t *presses,
                                         const uint64_t *releases, uint32_t words);

// The SoA columns of the jumpers. The pointers are valid until jumpers are next added, or the play
// is copied to.
typedef struct kb_jumper_columns {
    uint32_t count;
    const uint32_t *phase; // a kb_jump_phase each
    const uint32_t *counter;
    const float *altitude; // which includes the ground
    const float *velocity;
    const float *ground;
} kb_jumper_columns;

KB_API kb_jumper_columns kb_play_jumper_columns(const kb_play *play);
