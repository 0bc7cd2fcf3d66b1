// The world's bodies.
#pragma once

#include <kinebench/world.h>

// `index` is the body's index in the world's SoA columns. It never changes, and is reused only
// after the body is removed; a new world hands out 0, 1, 2 and so on. All zeros is no body.
typedef struct kb_body_id {
    uint32_t index, generation;
} kb_body_id;

typedef enum kb_body_type {
    KB_BODY_DYNAMIC = 0,
    KB_BODY_KINEMATIC, // follows its velocity, whatever pulls or hits it
    KB_BODY_STATIC,
} kb_body_type;

typedef struct kb_pose {
    kb_vec3 position;
    kb_quat rotation; // need not be normalised
} kb_pose;

typedef struct kb_motion {
    kb_vec3 velocity;
    kb_vec3 angular_velocity; // radians a second, in world axes
} kb_motion;

// Every number must be finite. Only the size of the chosen shape is read.
typedef struct kb_body_def {
    kb_shape shape;       // [sphere]
    float radius;         // [0.5] above 0, of a sphere or a capsule
    kb_vec3 half_extents; // [0.5 each] above 0
    kb_mesh mesh;         // copied; a mesh body must not be dynamic, and must have a triangle
    kb_body_type type;    // [dynamic]
    kb_vec3 position;
    kb_quat rotation; // [none] need not be normalised, but not all zeros
    kb_vec3 velocity;
    kb_vec3 angular_velocity;
    float mass;            // [1] above 0, whatever the type
    float gravity_scale;   // [1]
    uint32_t layer;        // 0 to 31
    float friction;        // [0.6], not negative; two bodies mix theirs as sqrt(a * b)
    float restitution;     // [0] to 1; two bodies use the larger
    bool planar;           // it moves in its xy plane, and turns about z only
    bool sensor;           // it has no contacts, and reports what overlaps it
    bool lock_rotation[3]; // about the world's x, y and z axes
    float half_height;     // [0.5] of a capsule's straight part, along its y axis; may be 0
    // Of a hull or a compound. The body's position is then the origin of the points or parts, and
    // its velocity is that of the centre of mass.
    const kb_geometry *geometry;
    // A bit for each layer that it does not collide with. Two bodies collide, and a sensor senses
    // a body, only if neither ignores the other's layer.
    uint32_t ignored_layers;
    float linear_damping, angular_damping; // a velocity decays as e^(-damping · t); not negative
    // A contact resists turning with a torque of up to this, times the radius, times the normal
    // force. It is not negative, and two bodies use the larger.
    float rolling_resistance;
} kb_body_def;

typedef struct kb_body_state {
    kb_body_type type;
    bool alive;
    bool sleeping;
    kb_pose pose;
    kb_motion motion;
    float mass;
    kb_vec3 low, high; // the tight AABB
    kb_vec3 centre_of_mass;
} kb_body_state;

KB_API kb_body_def kb_default_body_def(void);

// `ids` may be NULL.
KB_API kb_status kb_world_add_bodies(kb_world *world, const kb_body_def *defs, uint32_t count,
                                     kb_body_id *ids);

// A dead body keeps its id and last pose, stops, and is not found by any search. Its ropes are
// detached. Calls that would change it leave it as it is.
KB_API kb_status kb_world_kill_bodies(kb_world *world, const kb_body_id *ids, uint32_t count);

// Kills the bodies and frees their indices. Their ids become stale.
KB_API kb_status kb_world_remove_bodies(kb_world *world, const kb_body_id *ids, uint32_t count);

// The id of the body at an index that a search returned; all zeros if that index is free.
KB_API kb_body_id kb_world_body_at(const kb_world *world, uint32_t index);

KB_API kb_status kb_world_get_bodies(const kb_world *world, const kb_body_id *ids, uint32_t count,
                                     kb_body_state *states);
KB_API kb_status kb_world_set_poses(kb_world *world, const kb_body_id *ids, uint32_t count,
                                    const kb_pose *poses);
// Static bodies stay at rest.
KB_API kb_status kb_world_set_motions(kb_world *world, const kb_body_id *ids, uint32_t count,
                                      const kb_motion *motions);
// A mesh cannot be dynamic. KB_UNSTABLE means that a body's ropes are too stiff for it to be
// dynamic.
KB_API kb_status kb_world_set_types(kb_world *world, const kb_body_id *ids, uint32_t count,
                                    kb_body_type type);
// Replaces each body's `ignored_layers`. A change wakes the body, and what sleeps on it or in it.
KB_API kb_status kb_world_set_ignored_layers(kb_world *world, const kb_body_id *ids, uint32_t count,
                                             const uint32_t *layers);

// At the centres of dynamic bodies; other bodies are left alone. An impulse changes the velocity at
// once. Forces add up, act through all of the next step, and are then cleared. contacts.h has the
// same calls for a point off the centre.
KB_API kb_status kb_world_apply_impulses(kb_world *world, const kb_body_id *ids, uint32_t count,
                                         const kb_vec3 *impulses);
KB_API kb_status kb_world_apply_forces(kb_world *world, const kb_body_id *ids, uint32_t count,
                                       const kb_vec3 *forces);

// Interpolates poses between the start of the last step (`blend` 0) and its end (1). Needs a
// history of at least 1.
KB_API kb_status kb_world_interpolate(const kb_world *world, const kb_body_id *ids, uint32_t count,
                                      float blend, kb_pose *poses);

// The SoA columns of the body store, by index, for code that reads many bodies. A dead body or a
// free index has KB_SHAPE_NONE. Each column is aligned to 64 bytes and readable up to a multiple of
// 16 entries. The pointers are valid until bodies are next added, or the world is copied to.
typedef struct kb_body_columns {
    kb_shapes shapes;
    const float *velocity[3];
    const float *angular_velocity[3];
    // With `shapes`, this makes a kb_shape_view in principal frames. It is NULL for other shapes.
    const kb_geometry *const *geometry;
} kb_body_columns;

KB_API kb_body_columns kb_world_body_columns(const kb_world *world);
