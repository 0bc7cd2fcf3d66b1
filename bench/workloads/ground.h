// A square of ground about the origin: a grid of quads, each cut into two triangles.
#pragma once

#include <kinebench/shapes.h>

// The triangles are clockwise, seen from above.
typedef struct kb_ground {
    float side;
    uint32_t columns, rows; // of the quads in the square
    kb_vec3 *vertices;
    uint32_t *indices;
    uint32_t vertex_count, triangle_count;
} kb_ground;

// Flat ground of at least 2 triangles. The caller then raises its vertices. Freeing is safe after a
// failure, and on ground of all zeros.
kb_status kb_make_ground(kb_ground *ground, float side, uint32_t triangles);
void kb_free_ground(kb_ground *ground);

// Bumpy hills, about 25 m across, in quads of 1 m. They rise and fall by `height`.
kb_status kb_make_hills(kb_ground *ground, float least_side, float height, uint64_t seed);

// The height at the x and z of `point`, which is clamped to the square.
KB_API float kb_ground_height(const kb_ground *ground, kb_vec3 point);
