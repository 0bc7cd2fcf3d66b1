// The spatial index of the bodies that no step moves. It is edited as they change, so an idle body
// costs nothing while it stays as it is.
//
//     static solids     one dynamic BVH
//     sleeping solids   another, so that waking and falling asleep leave the level's BVH alone
//     meshes            a top-level dynamic BVH, over meshes that each have a BVH of their own
//
// In all three, an item is the index of a body. A mesh stays in the third while it moves.
#pragma once

#include "bvh/dynamic_bvh.h"
#include "bvh/mesh_store.h"
#include "geometry/bounds.h"
#include "stores/body_store.h"

typedef enum kb_idle_kind {
    KB_IDLE_STATIC,
    KB_IDLE_SLEEPING,
    KB_IDLE_MESH,
    KB_IDLE_KINDS
} kb_idle_kind;

typedef struct kb_idle_set {
    kb_dynamic_bvh dynamic;
    kb_bitset members;
    uint32_t layers; // has the bit of every member's layer, and perhaps of former members' too
    bool needs_build;
} kb_idle_set;

// All zeros is empty.
typedef struct kb_idle_index {
    kb_idle_set sets[KB_IDLE_KINDS];
    KB_ARRAY(kb_solid)
    solids; // by body; unspecified for a body that is no static or sleeping solid
    // Unlike the rest, this is changed at once when a mesh is added, moved or killed.
    kb_mesh_store meshes;
    uint32_t body_limit; // above every member
    // For those who keep results between searches: the number of updates that had work to do, and
    // the bodies in those updates. The reader of `changed` empties it.
    uint64_t version;
    kb_bitset changed;

    kb_u32_array updated, inserted; // scratch
    kb_build_scratch build_scratch;
} kb_idle_index;

// Applies and empties `bodies->unindexed`. It writes nothing if the index is up to date. After a
// failure the index must not be searched until a call has succeeded.
kb_status kb_update_idle_index(kb_idle_index *index, const kb_runtime *runtime,
                               kb_body_store *bodies);

// Makes the room that updates need if all awake bodies fall asleep, so that a step need not
// allocate it. Takes an index that is up to date.
kb_status kb_reserve_for_sleepers(kb_idle_index *index, const kb_runtime *runtime,
                                  const kb_body_store *bodies);

// `to` needs an update before it is searched. After a failure it can only be freed.
kb_status kb_copy_idle_index(kb_idle_index *to, const kb_runtime *runtime,
                             const kb_idle_index *from, const kb_runtime *from_runtime);
void kb_free_idle_index(kb_idle_index *index, const kb_runtime *runtime);

// These two take a living mesh, need no update, and give world space.
static inline void kb_triangle_corners(const kb_idle_index *index, uint32_t body, uint32_t triangle,
                                       kb_vec3 corners[3]) {
    const kb_mesh_instance *instance = kb_mesh_of(&index->meshes, body);
    if (instance->moved) {
        kb_transform_corners(&instance->mesh->baked.mesh, &instance->transform, triangle, corners);
        return;
    }
    const kb_triangle *baked = &instance->mesh->triangles[triangle];
    corners[0] = baked->a;
    corners[1] = baked->b;
    corners[2] = baked->c;
}

// Tight.
static inline void kb_mesh_aabb(const kb_idle_index *index, uint32_t body, kb_vec3 *low,
                                kb_vec3 *high) {
    const kb_aabb aabb = kb_tight_mesh_aabb(kb_mesh_of(&index->meshes, body));
    *low = kb_aabb_low(&aabb);
    *high = kb_aabb_high(&aabb);
}
