// The world's ropes: damped springs that pull a body toward an anchor. docs/mechanics.md has the
// formulas.
#pragma once

#include <kinebench/bodies.h>

typedef struct kb_rope_id {
    uint32_t index, generation;
} kb_rope_id;

typedef enum kb_at_max {
    KB_AT_MAX_CLAMP = 0, // the ends are held to it, and lose their outward speed
    KB_AT_MAX_BREAK,
} kb_at_max;

// No amount may be negative, except the centrifugal gain, and only the two maxima may be INFINITY.
// A rope on a dead body is accepted, and starts off detached.
typedef struct kb_rope_def {
    kb_body_id body;
    kb_body_id anchor_body; // another body, or all zeros for an anchor fixed in the world
    kb_vec3 anchor;         // local to anchor_body, if there is one
    float length;           // 0 is valid
    float stiffness;        // N/m, of the whole rope
    float damping;          // N·s/m, along the rope
    float tangential_damping;
    float max_force;  // [INFINITY]
    float max_length; // [INFINITY], end to end
    kb_at_max at_max;
    bool pushes; // a spring: it also acts when shorter than `length`
    float centrifugal_gain;
    uint32_t segments;   // [1]
    float mass;          // [1], of a rope of several segments
    kb_vec3 body_anchor; // where the rope is tied to `body`, local to it
} kb_rope_def;

// Evaluated on the present positions. A detached rope keeps its id until it is removed.
typedef struct kb_rope_state {
    bool attached;
    kb_vec3 anchor; // in the world
    float length;
    float distance;    // end to end
    float tension;     // of the segment at the body
    float centrifugal; // the load m·|vt|²/L
    uint32_t segments;
} kb_rope_state;

KB_API kb_rope_def kb_default_rope_def(void);

// Automatic substeps rise to what the ropes need. KB_UNSTABLE means that they need more than a
// fixed count gives, or more than KB_MAX_SUBSTEPS. `ids` may be NULL.
KB_API kb_status kb_world_add_ropes(kb_world *world, const kb_rope_def *defs, uint32_t count,
                                    kb_rope_id *ids);
KB_API kb_status kb_world_remove_ropes(kb_world *world, const kb_rope_id *ids, uint32_t count);

// The fewest fixed substeps that would accept the world's ropes with these added; it saturates at
// UINT32_MAX. `worst`, if given, is set to the index in `defs` of the rope that needs the most.
KB_API kb_status kb_world_substeps_for_ropes(kb_world *world, const kb_rope_def *defs,
                                             uint32_t count, uint32_t *substeps, uint32_t *worst);

// Sets the `length` of each rope. The ends stay where they are.
KB_API kb_status kb_world_set_rope_lengths(kb_world *world, const kb_rope_id *ids, uint32_t count,
                                           const float *lengths);
KB_API kb_status kb_world_get_ropes(const kb_world *world, const kb_rope_id *ids, uint32_t count,
                                    kb_rope_state *states);
// Gives only the `attached` of each state, and is much faster. A stale id gives false.
KB_API kb_status kb_world_get_ropes_attached(const kb_world *world, const kb_rope_id *ids,
                                             uint32_t count, bool *attached);

// Writes the rope's segments + 1 points, from the anchor to the body. A smaller `capacity` is
// KB_INVALID_ARGUMENT.
KB_API kb_status kb_world_get_rope_points(const kb_world *world, kb_rope_id id, kb_vec3 *points,
                                          uint32_t capacity);
