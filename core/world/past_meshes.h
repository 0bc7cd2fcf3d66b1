// Kinematic meshes as they were some steps ago, for beams that rewind. Their own BVHs serve at any
// pose, so only the list of instances and the top-level BVH over it are made again.
#pragma once

#include "bvh/scene.h"
#include "world/history.h"

// All zeros is ready for use.
typedef struct kb_past_meshes {
    kb_mesh_store store; // it borrows the world's `index_of` and meshes
    kb_bvh bvh;
} kb_past_meshes;

// If a kinematic mesh on these layers has moved since then, this points the scene at that past,
// which is valid until the next call.
kb_status kb_rewind_meshes(kb_world *world, uint32_t steps_ago, uint32_t layers, kb_scene *scene);
void kb_free_past_meshes(kb_past_meshes *meshes, const kb_runtime *runtime);
