// The lower level of the two-level index: a triangle mesh with a BVH of its own.
//
// A kb_shared_mesh never changes. It has an atomic reference count, so copies of
// a world share it, whichever threads they are used and destroyed on. Its triangles and its BVH are
// baked in world space, at the pose that it was added with, so a mesh that stays there is searched
// with no transform at all.
//
// A kb_mesh_instance is one world's use of such a mesh, at its present pose. When that differs from
// the baked pose, a search moves the nodes that it reaches (see moved_bvh.h), and computes the
// triangles that it finds from the original vertices. Its results then have the same bits as those
// of a mesh that was baked at the present pose.
#pragma once

#include "bvh/sah_bvh.h"
#include "bvh/traversal.h"
#include <kinebench/index.h>
#include <stdatomic.h>

typedef struct kb_shared_mesh {
    kb_bvh bvh;         // of all triangles, since one without area may have some at another pose
    kb_sah_bvh sah_bvh; // for single rays, while the mesh is at the baked pose
    const kb_triangle *triangles;
    kb_placed_mesh baked; // its own copy of the vertices and indices, and the baked pose
    kb_aabb local_aabb;   // tight, of the corners before any transform
    double cross_section; // see kb_bvh
    bool all_have_area;   // at the baked pose
    uint64_t identity;    // a hash of `baked`, which clones have in common
    size_t size;          // of the allocation
    atomic_uint references;
} kb_shared_mesh;

// The memory of BVH builds for meshes. All zeros is ready for use.
typedef struct kb_mesh_builder {
    kb_bvh bvh;
    kb_build_scratch scratch;
    kb_sah_scratch sah_scratch;
} kb_mesh_builder;

// Takes a valid mesh with at least one triangle. The result has one reference.
kb_status kb_create_mesh(kb_mesh_builder *builder, const kb_runtime *runtime,
                         const kb_placed_mesh *placed, kb_shared_mesh **created);
void kb_free_mesh_builder(kb_mesh_builder *builder, const kb_runtime *runtime);

// May a mesh that was created with one runtime be searched and released with the other?
bool kb_can_share_meshes(const kb_runtime *a, const kb_runtime *b);
void kb_retain_mesh(kb_shared_mesh *mesh);
void kb_release_mesh(kb_shared_mesh *mesh, const kb_runtime *runtime);

typedef struct kb_mesh_instance {
    kb_shared_mesh *mesh;
    bool moved; // away from the baked pose
    kb_transform transform;
    kb_bvh_motion motion; // from the baked pose
    kb_aabb aabb;         // holds it; tight after kb_place_mesh
    kb_quat rotation;
    kb_aabb tight; // see kb_tight_mesh_aabb
    bool has_tight;
    // Added to a triangle's number, this gives a number that no other mesh of the index uses.
    uint32_t first_triangle;
} kb_mesh_instance;

// The mesh at a pose, with `first_triangle` 0. The rotation is a unit quaternion. It finds the AABB
// by branch and bound on the BVH, so as a rule it reads few triangles.
kb_mesh_instance kb_place_mesh(kb_shared_mesh *mesh, kb_vec3 position, kb_quat rotation);
// The same in constant time, for a mesh that moves in every step. Its `aabb` is that of the box
// that holds it in its own frame.
kb_mesh_instance kb_place_mesh_loosely(kb_shared_mesh *mesh, kb_vec3 position, kb_quat rotation);
// It is searched for, unless the instance has it already.
kb_aabb kb_tight_mesh_aabb(const kb_mesh_instance *instance);

// Contains the enlarged AABB of every triangle. It does not depend on the baked pose.
kb_aabb kb_enlarged_mesh_aabb(const kb_mesh_instance *instance);

static inline kb_bvh_instance kb_mesh_bvh(const kb_mesh_instance *instance) {
    return (kb_bvh_instance){&instance->mesh->bvh, instance->moved ? &instance->motion : NULL};
}

static inline kb_triangle kb_mesh_triangle(const kb_mesh_instance *instance, uint32_t number) {
    const kb_placed_mesh *baked = &instance->mesh->baked;
    if (!instance->moved)
        return instance->mesh->triangles[number];
    return kb_make_triangle(&baked->mesh, &instance->transform, number, baked->body, baked->layer);
}
