// Blocks and cores, and what breaks them: blasts, impacts and stored beams.
#pragma once

#include <kinebench/emitters.h>

typedef struct kb_play kb_play;

// The defaults are the hammer's.
typedef struct kb_blast {
    kb_vec3 position;
    float radius;    // [1.8] above 0
    float impulse;   // [800] N·s, not negative
    float damage;    // [0.5] hp that each block loses, for each N·s of `impulse`
    bool falloff;    // [true] the push fades to nothing at `radius`
    uint32_t layers; // [all]
} kb_blast;

// No number may be negative, except the probe's lift.
typedef struct kb_destruction_rules {
    kb_blast hammer;     // its position is not used
    float impact_speed;  // [8] a contact that begins faster than this hurts an active block
    float impact_damage; // [15] hp for each m/s
    float probe_share;   // [0.9] of the width and depth of a block's AABB
    float probe_height;  // [0.3]
    float probe_lift;    // [0.1] from the top of the AABB to the probe's centre
    bool cascade;        // [false] a block also probes when it is activated

    // A core's death. The debris flies out in the xy plane, the first piece along +x.
    kb_blast core_blast;   // [radius 8, impulse 1500, no damage, no falloff] at the core
    uint32_t debris_count; // [12] to KB_MAX_DEBRIS
    // [a box, half extents 0.12] Not a mesh. Its pose and velocity are not used, and the caller
    // must keep its reference to a geometry for as long as the play, or a copy of it, lives.
    kb_body_def debris;
    float debris_offset;    // [0.6] from the core's centre
    float debris_speed;     // [10]
    float debris_lifetime;  // [3] seconds until it is removed from the world; may be INFINITY
    float slow_motion;      // [0.3] time scale, above 0
    float slow_motion_time; // [1.5] seconds of real time
} kb_destruction_rules;

#define KB_MAX_DEBRIS 1024

// The body keeps its type. A kinematic block waits to be activated, a dynamic one is active, and a
// static one can be destroyed but never moves.
typedef struct kb_block_def {
    kb_body_id body; // neither a block nor a player yet
    float hp;        // [600] above 0
    bool core;
    uint32_t shield; // a core takes no damage while hype is below this
} kb_block_def;

typedef struct kb_block_state {
    bool block; // when false, so is all the rest
    bool alive;
    bool core;
    bool shielded; // at the present hype
    uint32_t shield;
    float hp; // 0 or less once it is destroyed
    float full_hp;
} kb_block_state;

KB_API kb_blast kb_default_blast(void);
KB_API kb_block_def kb_default_block_def(void);

KB_API kb_status kb_play_add_blocks(kb_play *play, const kb_block_def *defs, uint32_t count);
// `ids` may name any bodies.
KB_API kb_status kb_play_get_blocks(const kb_play *play, const kb_body_id *ids, uint32_t count,
                                    kb_block_state *states);

// These join the queue of input, and act at the start of the next step. A block that they break
// dies where it stands, before anything moves.
KB_API kb_status kb_play_queue_blasts(kb_play *play, const kb_blast *blasts, uint32_t count);
// The rules' hammer, with its impulse times `multiplier`.
KB_API kb_status kb_play_queue_hammer(kb_play *play, kb_vec3 position, float multiplier);
// Takes hp from blocks, without activating them, and health from players. Shields apply.
KB_API kb_status kb_play_queue_damage(kb_play *play, const kb_body_id *ids, uint32_t count,
                                      const float *amounts);

// The hype level that shields are compared with. It starts at 0.
KB_API kb_status kb_play_set_hype(kb_play *play, uint32_t hype);

// In each step, each hit of these stored beams on a block takes this many hp. It starts at 0.
KB_API kb_status kb_play_set_beam_damage(kb_play *play, const kb_beam_id *ids, uint32_t count,
                                         const float *damages);
