// Reads a BVH node one child at a time. node_lanes.h is the SIMD form.
#pragma once

#include "bvh/bvh.h"

#define KB_WIDTH ((size_t)kb_bvh_width(KB_ISA_SCALAR))

// Does a child touch an AABB? `child` points into a node's first column, and the AABB's coordinates
// lie `step` floats apart. The tests are joined with &, since branches on them would often be
// mispredicted.
static inline bool kb_child_touches(const float *child, const float *low, const float *high,
                                    size_t step) {
    bool touches = true;
    for (size_t axis = 0; axis < 3; axis++) {
        touches &= child[(KB_LOW + axis) * KB_WIDTH] <= high[axis * step];
        touches &= low[axis * step] <= child[(KB_HIGH + axis) * KB_WIDTH];
    }
    return touches;
}

// The index of the child: a node, or in a leaf a primitive.
static inline uint32_t kb_child_number(const float *child) {
    return kb_float_bits(child[KB_CHILD * KB_WIDTH]);
}
