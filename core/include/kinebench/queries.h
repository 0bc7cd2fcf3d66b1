// Which bodies does a sphere or a box touch? Queries test the shapes, not their AABBs, and touching
// counts. Run them with kb_index_query or kb_world_query.
#pragma once

#include <kinebench/shapes.h>

typedef struct kb_query {
    kb_shape shape; // KB_SHAPE_SPHERE or KB_SHAPE_BOX
    kb_vec3 position;
    float radius;         // of a sphere; 0 is a point
    kb_vec3 half_extents; // of a box
    kb_quat rotation;     // of a box; need not be normalised
    uint32_t layers;      // a bit for each layer that the query sees
} kb_query;

// Both see all layers.
KB_API kb_query kb_sphere_query(kb_vec3 position, float radius);
KB_API kb_query kb_box_query(kb_vec3 position, kb_vec3 half_extents, kb_quat rotation);

// Query i found bodies[first[i]] up to, but not including, bodies[first[i + 1]], in ascending
// order. Valid until the next queries on the object that gave it.
typedef struct kb_overlaps {
    uint32_t count; // of queries
    const uint32_t *first;
    const uint32_t *bodies;
} kb_overlaps;
