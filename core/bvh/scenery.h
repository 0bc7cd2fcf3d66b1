// What queries and beams search: spheres and boxes in one tree and triangles in another, so that
// moving bodies never cost a rebuild of the level.
#pragma once

#include "bvh/bvh.h"
#include "geometry/bounds.h"
#include "geometry/triangle.h"
#include <kinebench/index.h>

#define KB_TRIANGLE_MARK KB_MAX_ITEMS // of the triangles' tree

// A tree, and the records that its items stand for.
typedef struct kb_geometry {
    kb_bvh tree;
    kb_buffer records;   // kb_solid by body, or kb_triangle in the meshes' order
    uint32_t body_limit; // above every body's number
    float cross_section; // m²: what all the items' bounds show a ray, averaged over directions
} kb_geometry;

typedef struct kb_scenery {
    const kb_geometry *solids, *triangles;
} kb_scenery;

// After a failure the geometry is empty.
kb_status kb_build_solids(kb_geometry *geometry, const kb_runtime *runtime, kb_buffer *scratch,
                          const kb_shapes *shapes, uint32_t layers);
kb_status kb_build_triangles(kb_geometry *geometry, const kb_runtime *runtime, kb_buffer *scratch,
                             const kb_placed_mesh *meshes, uint32_t count);
void kb_free_geometry(kb_geometry *geometry, const kb_runtime *runtime);
