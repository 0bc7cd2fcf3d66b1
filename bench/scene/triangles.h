// A triangle mesh that owns its arrays, as the readers of mesh files give it.
#pragma once

#include "common/array.h"

#include <kinebench/shapes.h>

typedef struct kb_triangles {
    KB_ARRAY(kb_vec3) vertices;
    kb_u32_array indices; // three for each triangle
} kb_triangles;

static inline kb_mesh kb_mesh_of(const kb_triangles *triangles) {
    return (kb_mesh){triangles->vertices.at, (uint32_t)triangles->vertices.count,
                     triangles->indices.at, (uint32_t)(triangles->indices.count / 3)};
}

static inline void kb_free_triangles(const kb_runtime *memory, kb_triangles *triangles) {
    KB_FREE_ARRAY(memory, triangles->vertices);
    KB_FREE_ARRAY(memory, triangles->indices);
}
