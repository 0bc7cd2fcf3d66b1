// A kinematic mesh that moves. It is in the awake set like any moving body, and it also stays in
// the index of idle bodies, which holds every mesh. Its triangles are at the pose that it starts
// the step with until the step is over, and its BVH is never built again: see bvh/mesh.h. So a step
// costs what the triangles near other bodies cost.
#pragma once

#include "solver/solver.h"

static inline bool kb_is_moving_mesh(uint32_t flags) {
    return (flags & KB_FLAG_KINEMATIC_MESH) && (flags & KB_FLAG_AWAKE);
}

// Given its start of the step, fits its collider and its fat AABB.
void kb_fit_moving_mesh(const kb_step *step, uint32_t mesh);
// Enlarges an AABB, so that it holds every point of the mesh that will enter it in this step.
kb_fat_aabb kb_reach_of_mesh(const kb_step *step, uint32_t mesh, kb_fat_aabb aabb);
// After the step: takes the triangles to the poses of their bodies.
void kb_carry_meshes(const kb_step *step);
