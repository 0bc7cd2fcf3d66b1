// Grappling hooks: a ray cast, and then a rope to whatever it hit. They are controlled through
// kb_play_queue_input and kb_play_set_aims.
#pragma once

#include <kinebench/ropes.h>

typedef struct kb_play kb_play;

typedef enum kb_hook_style {
    KB_HOOK_INSTANT = 0, // shoots on a press, and holds until the release; it can retract
    KB_HOOK_AIMED,       // shoots on a release, and holds until the next press; it can steer
} kb_hook_style;

typedef enum kb_hook_phase {
    KB_HOOK_IDLE = 0,
    KB_HOOK_AIMING,
    KB_HOOK_GRAPPLING,
    KB_HOOK_SWINGING,
    KB_HOOK_RETRACTING,
    KB_HOOK_RELEASED,
} kb_hook_phase;

// Two defaults are the instant hook's, then the aimed hook's. No number may be negative, except the
// centrifugal gain. Times are rounded up to whole steps.
typedef struct kb_hook_def {
    kb_body_id body; // without a hook yet
    kb_hook_style style;
    float reach;      // [100, 20] above 0
    uint32_t layers;  // [all] that the ray sees; without layers that move, it needs no new BVH
    float prediction; // [0.05, 0] seconds: the ray starts where the body will be by then

    // The rope, as in kb_rope_def.
    float length;             // [5]
    bool length_from_hit;     // [false] the distance of the hit is used in place of `length`
    float stiffness;          // [100, 50]
    float damping;            // [2, 0]
    float tangential_damping; // [0, 2]
    float max_force;          // [INFINITY, 1000]
    float break_length;       // [INFINITY, 20]
    bool pushes;              // [false, true]
    float centrifugal_gain;   // [0]

    // Of the instant style only.
    float aim_timeout;    // [0.5] seconds
    float retract_speed;  // [10]
    float retract_length; // [0.5] where retracting stops
    float rest_speed;     // [0.5] under it, released becomes idle

    // Of the aimed style only.
    float steering;     // [10] m/s² at full input
    float cooldown;     // [0.2] seconds after a shot or a release
    float swing_speed;  // [1] the tangential speed between grappling and swinging
    float ground_slope; // [45] degrees, 0 to 180: a surface no steeper than this is ground

    // [false] The rope holds at `break_length` in place of breaking, and a hit farther than that is
    // a miss. For both styles.
    bool clamps;
} kb_hook_def;

// The masses that the three sets of numbers were chosen for, in kg. The body's is its own.
#define KB_INSTANT_HOOK_MASS 70.0F
#define KB_AIMED_HOOK_MASS 1.0F
#define KB_PLAYABLE_HOOK_MASS 70.0F

KB_API kb_hook_def kb_instant_hook_def(void);
KB_API kb_hook_def kb_aimed_hook_def(void);
// The instant hook with stiffness 5000, damping 300 and its length from the hit.
KB_API kb_hook_def kb_playable_hook_def(void);

typedef struct kb_hook_state {
    kb_hook_style style;
    kb_hook_phase phase;
    bool attached;          // a rope that detached in the last step is released in the next
    kb_rope_id rope;        // only the play may change it; this and the next two may be zeros
    kb_body_id anchor_body; // what the ray hit
    kb_rope_state rope_state;
    float length;   // of the rope, or that of the def when there is none
    float cooldown; // seconds until it can shoot
} kb_hook_state;

// "idle", "aiming", "grappling", "swinging", "retracting" or "released"; else NULL.
KB_API const char *kb_hook_phase_name(kb_hook_phase phase);

// KB_UNSTABLE means that a rope would need more substeps than the world may take.
KB_API kb_status kb_play_add_hooks(kb_play *play, const kb_hook_def *defs, uint32_t count);

// Each body must have a hook.
KB_API kb_status kb_play_get_hooks(const kb_play *play, const kb_body_id *ids, uint32_t count,
                                   kb_hook_state *states);

// Held from the next step on: a direction in the world, cut to length 1 if it is longer. It acts
// while an aimed hook is attached. Each body must have a hook.
KB_API kb_status kb_play_set_steering(kb_play *play, const kb_body_id *ids, uint32_t count,
                                      const kb_vec3 *directions);

// The batches that the hooks gave the world in the last step, in the order of the fields. They
// serve to draw the rays, and to time the world's part of the work without the rules. Valid until
// the play next runs a stage or is copied to.
typedef struct kb_hook_calls {
    const kb_rope_id *removed;
    const kb_rope_id *shortened;
    const float *lengths;
    const kb_body_id *steered;
    const kb_vec3 *forces;
    const kb_beam *looks; // toward the predicted positions, to find obstacles
    const kb_beam *shots;
    const kb_rope_def *added;
    uint32_t removed_count, shortened_count, steered_count, look_count, shot_count, added_count;
} kb_hook_calls;

KB_API kb_hook_calls kb_play_hook_calls(const kb_play *play);
