// Lets a traversal use a BVH whose items have all moved by one rigid transform since it was built.
//
// The usual way is to move the queries into the BVH's frame. Here each node is moved into the
// queries' frame as it is reached (Arvo, "Transforming Axis-Aligned Bounding Boxes", Graphics Gems,
// 1990). That costs more, but a moved node contains the world-space AABB of every item under it. So
// the traversal finds all that a BVH built at the new pose would find, and no result depends on
// where the BVH was built.
#pragma once

#include "bvh/bvh.h"
#include "geometry/triangle.h"

// Takes a point x of the BVH to kb_transform_point(&to, x - from).
typedef struct kb_bvh_motion {
    kb_vec3 from;
    kb_transform to;
    float epsilon; // added to each side of an AABB, to cover all rounding
} kb_bvh_motion;

// Writes a node's children, with AABBs that contain them after the motion.
void kb_move_node(const kb_bvh *bvh, uint32_t node, const kb_bvh_motion *motion, float *moved);
