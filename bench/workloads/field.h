// The fields of spheres and boxes that most workloads run on, as plain columns. Like every
// generator here, it gives the same bits for the same count and seed on any machine.
#pragma once

#include <kinebench/bodies.h>

#define KB_FIELD_WALLS 6
#define KB_FIELD_FRAMES 32 // 16 forward and 16 back
#define KB_FIELD_DT 0.02F

typedef enum kb_field_kind {
    KB_FIELD_EVEN = 0,
    KB_FIELD_CLUSTERED,
} kb_field_kind;

typedef struct kb_field {
    uint32_t count;
    float side; // of the cube, which is centred on the origin
    uint8_t *shape;
    float *position[3];
    float *rotation[4];
    float *size[3]; // a sphere has its radius in all three
    float *velocity[3];
    float *start[3]; // the positions as generated
} kb_field;

// Freeing is safe after a failure, and on a field of all zeros.
KB_API kb_status kb_generate_field(kb_field *field, kb_field_kind kind, uint32_t count,
                                   uint64_t seed);
// The same, in columns that the scheduler's workers touch first.
KB_API kb_status kb_generate_shared_field(kb_field *field, kb_field_kind kind, uint32_t count,
                                          uint64_t seed, const kb_scheduler *scheduler);
KB_API void kb_free_field(kb_field *field);

// Appends six boxes at rest, whose inner faces are the cube's. Call it at most once.
KB_API void kb_enclose_field(kb_field *field);

// Puts the bodies where they are in a frame below KB_FIELD_FRAMES. The last frame is back at the
// start, so the frames can repeat with no jump.
KB_API void kb_move_field(kb_field *field, uint32_t frame);

KB_API kb_shapes kb_field_shapes(const kb_field *field);

// A body's shape, pose and velocity; the rest is the defaults.
KB_API kb_body_def kb_field_body(const kb_field *field, uint32_t body);

// A uniform point of the cube.
KB_API kb_vec3 kb_field_point(const kb_field *field, kb_random *random);

// Uniform points of the cube that are clear of every body.
KB_API kb_status kb_field_free_points(const kb_field *field, kb_random *random, kb_vec3 *points,
                                      uint32_t count);
