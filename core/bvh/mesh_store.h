// A world's living meshes, found by body.
#pragma once

#include "bvh/mesh.h"

// All zeros is empty.
typedef struct kb_mesh_store {
    KB_ARRAY(kb_mesh_instance) instances; // in no particular order
    kb_u32_array index_of;                // by body; unspecified for a body that is no mesh
    uint32_t triangle_count;              // of all meshes
    uint32_t next_triangle;               // the next mesh's `first_triangle`
    double cross_section;                 // of all meshes; see kb_bvh
    uint64_t version;                     // counts the additions, moves and removals
} kb_mesh_store;

// Every triangle's number, plus its mesh's `first_triangle`, is below this.
#define KB_TRIANGLE_NUMBERS 0xF0000000U

static inline kb_mesh_instance *kb_mesh_of(const kb_mesh_store *store, uint32_t body) {
    return &store->instances.at[store->index_of.at[body]];
}

// Copies a valid mesh and builds its BVH. The rotation is a unit quaternion.
kb_status kb_add_mesh(kb_mesh_store *store, const kb_runtime *runtime, kb_mesh_builder *builder,
                      const kb_placed_mesh *placed);
void kb_move_mesh(kb_mesh_store *store, uint32_t body, kb_vec3 position, kb_quat rotation);
// The same in constant time: see kb_place_mesh_loosely.
void kb_carry_mesh(kb_mesh_store *store, uint32_t body, kb_vec3 position, kb_quat rotation);
void kb_remove_mesh(kb_mesh_store *store, const kb_runtime *runtime, uint32_t body);
// Removes the meshes that were added last, until `count` are left.
void kb_truncate_meshes(kb_mesh_store *store, const kb_runtime *runtime, size_t count);

// For each mesh, `to` keeps an identical one that it has already, or shares it if the runtimes
// allow that, or else builds a clone. After a failure `to` can only be freed.
kb_status kb_copy_meshes(kb_mesh_store *to, const kb_runtime *runtime, const kb_mesh_store *from,
                         const kb_runtime *from_runtime);
void kb_free_meshes(kb_mesh_store *store, const kb_runtime *runtime);
