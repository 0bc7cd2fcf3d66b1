// Which bodies does a convex shape touch? Queries test the shapes, not their AABBs, and touching
// counts. Run them with kb_index_query or kb_world_query.
#pragma once

#include <kinebench/geometry.h>

typedef struct kb_query {
    kb_shape shape; // a sphere, box, capsule or hull
    kb_vec3 position;
    float radius;         // of a sphere or a capsule; 0 is a point or a line segment
    kb_vec3 half_extents; // of a box
    kb_quat rotation;     // of all but a sphere; need not be normalised
    uint32_t layers;      // a bit for each layer that the query sees
    float half_height;    // of a capsule's straight part
    const kb_geometry *hull;
} kb_query;

// All three see all layers.
KB_API kb_query kb_sphere_query(kb_vec3 position, float radius);
KB_API kb_query kb_box_query(kb_vec3 position, kb_vec3 half_extents, kb_quat rotation);
KB_API kb_query kb_convex_query(kb_convex convex);

// Query i found bodies[first[i]] up to, but not including, bodies[first[i + 1]], in ascending
// order. Valid until the next queries on the object that gave it.
typedef struct kb_overlaps {
    uint32_t count; // of queries
    const uint32_t *first;
    const uint32_t *bodies;
} kb_overlaps;
