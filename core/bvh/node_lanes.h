// Reads a BVH node with one child in each lane. node_scalar.h is the scalar twin.
#pragma once

#include "bvh/bvh.h"
#include "simd/lanes.h"

// kb_bvh_width, known at compile time.
#define KB_WIDTH ((size_t)(KB_LANES > 8 ? KB_LANES : 8))
#define KB_NODE_FLOATS (KB_AABB_COLUMNS * KB_WIDTH)

// Which children touch an AABB? `lanes` points into a node's first column. The AABB's coordinates
// lie `step` floats apart, so that it can be a kb_aabb or one child of another node.
KB_INLINE kb_mask kb_children_touch(const float *lanes, const float *low, const float *high,
                                    size_t step) {
    kb_mask touch[3];
    for (size_t axis = 0; axis < 3; axis++) {
        kb_floats child_low = kb_load(lanes + (KB_LOW + axis) * KB_WIDTH);
        kb_floats child_high = kb_load(lanes + (KB_HIGH + axis) * KB_WIDTH);
        touch[axis] = kb_and(kb_less_equal(child_low, kb_splat(high[axis * step])),
                             kb_less_equal(kb_splat(low[axis * step]), child_high));
    }
    return kb_and(kb_and(touch[0], touch[1]), touch[2]);
}

// The index of each child: a node, or in a leaf a primitive.
KB_INLINE kb_ints kb_children(const float *lanes) {
    return (kb_ints)kb_load(lanes + KB_CHILD * KB_WIDTH);
}
