// Read-only views of geometry in an engine's own arrays. The arrays need no alignment or padding.
// A body is identified by its index in them.
#pragma once

#include <kinebench/math.h>
#include <kinebench/runtime.h>

#define KB_ALL_LAYERS 0xFFFFFFFFU
#define KB_NO_BODY 0xFFFFFFFFU
#define KB_NO_TRIANGLE 0xFFFFFFFFU

typedef enum kb_shape {
    KB_SHAPE_NONE = 0, // no body: searches skip this index
    KB_SHAPE_SPHERE,
    KB_SHAPE_BOX,
    KB_SHAPE_MESH, // its triangles come from a kb_mesh; in a kb_shapes view it counts as none
    // So do these three, except in a kb_shape_view: see geometry.h.
    KB_SHAPE_CAPSULE,
    KB_SHAPE_HULL,
    KB_SHAPE_COMPOUND,
} kb_shape;

// Every column but `layer` is needed, even if all shapes are spheres. A sphere or a box with a
// negative size, a NaN or a layer past 31 gets KB_INVALID_ARGUMENT from a call that looks at it.
typedef struct kb_shapes {
    uint32_t count;
    const uint8_t *shape;     // a kb_shape each; all but spheres and boxes are skipped
    const uint8_t *layer;     // 0 to 31; NULL puts all on layer 0
    const float *position[3]; // x, y and z columns
    const float *rotation[4]; // unit quaternions: x, y, z and w columns
    const float *size[3];     // a box's half extents; a sphere's radius is size[0]
} kb_shapes;

// AABBs, as SoA columns. One with low > high on some axis, or with a NaN, is skipped.
typedef struct kb_boxes {
    uint32_t count;
    const float *low[3];
    const float *high[3];
} kb_boxes;

// Static triangles, hit from both sides. Triangles without area are left out.
typedef struct kb_mesh {
    const kb_vec3 *vertices;
    uint32_t vertex_count;
    const uint32_t *indices; // three for each triangle
    uint32_t triangle_count;
} kb_mesh;
