// The world's copies of its living meshes, packed in no particular order.
#pragma once

#include "stores/columns.h"
#include <kinebench/index.h>

typedef struct kb_mesh_bounds {
    kb_vec3 low, high;
} kb_mesh_bounds;

typedef struct kb_mesh_store {
    kb_table table;
    kb_placed_mesh *placed;
    kb_mesh_bounds *bounds; // tight and world-aligned
    uint32_t count;
    uint32_t triangles;
    uint64_t stamp; // changes whenever a mesh is added, moved or killed; 0 before the first
} kb_mesh_store;

// Checks the counts, the indices and the vertices.
kb_status kb_check_mesh(const kb_mesh *mesh);
// Of the triangles' corners, each at kb_add(position, kb_rotate(rotation, vertex)).
kb_mesh_bounds kb_bound_mesh(const kb_mesh *mesh, kb_vec3 position, kb_quat rotation);

// Appends a copy of the mesh, vertices and indices included.
kb_status kb_meshes_add(const kb_runtime *runtime, kb_mesh_store *meshes, kb_placed_mesh mesh);
// The last mesh takes the place of the one removed.
void kb_meshes_remove(const kb_runtime *runtime, kb_mesh_store *meshes, uint32_t place);
void kb_meshes_truncate(const kb_runtime *runtime, kb_mesh_store *meshes, uint32_t count);
kb_status kb_meshes_copy(const kb_runtime *runtime, kb_mesh_store *to, const kb_mesh_store *from);
void kb_meshes_free(const kb_runtime *runtime, kb_mesh_store *meshes);
