// A plain list of bodies, which the oracles read directly and the kernels get as columns.
#pragma once

#include "exact.h"
#include "runtimes.h"
#include <kinebench/index.h>

typedef struct test_body {
    kb_shape shape;
    kb_vec3 position;
    kb_quat rotation;
    kb_vec3 size; // a sphere's radius is x
    uint8_t layer;
    kb_mesh mesh; // owned by the scene
} test_body;

// All zeros is an empty scene.
typedef struct test_scene {
    test_body *bodies;
    uint32_t count, capacity;
} test_scene;

// Each returns the new body, which stays in place until the next is added.
test_body *add_sphere(test_scene *scene, kb_vec3 position, float radius);
test_body *add_box(test_scene *scene, kb_vec3 position, kb_vec3 half_extents);
test_body *add_mesh(test_scene *scene, kb_vec3 position, kb_mesh mesh);
// A square of cells by cells quads in the local xz plane, its vertices moved by up to `roughness`.
test_body *add_terrain(test_scene *scene, kb_vec3 position, uint32_t cells, float cell_size,
                       float roughness);
void free_scene(test_scene *scene);

typedef enum field_layout {
    FIELD_EVEN,
    FIELD_SPARSE,
    FIELD_ONE_HUGE_BODY,
    FIELD_SHEET,
    FIELD_LINE,
    FIELD_FAR_CLUSTERS,
    FIELD_MIXED_SIZES,
    FIELD_COINCIDENT,
    FIELD_CONCENTRIC,
} field_layout;

// Spheres and turned boxes, on layers 0, 1, 17 and 31.
test_scene make_field(field_layout layout, uint32_t count, uint64_t seed);
// Turns every `stride`th body into an empty place full of NaNs.
void empty_some_places(test_scene *scene, uint32_t stride);
// A point within `reach` of a body, on each axis.
kb_vec3 point_near_a_body(const test_scene *scene, kb_random *random, float reach);

// A column starts off any vector boundary and ends where its allocation does, so that a sanitizer
// sees a read past its end.
float *make_column(uint32_t count);
void free_column(const float *column);

kb_shapes make_shapes(const test_scene *scene);
void free_shapes(kb_shapes *shapes);

void fill_index(kb_index *index, const test_scene *scene);
kb_index *make_index(const kb_runtime *runtime, const test_scene *scene);
