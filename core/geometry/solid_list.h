// The AABBs and records of some of the shapes, given by a list. The cost follows the length of the
// list, not the number of shapes.
#pragma once

#include "geometry/bounds.h"

// Item i is shape bodies[i]. There are three kinds of output:
//
//     solids  by_body   AABB      number in KB_CHILD   record
//     NULL    false     tight     i                    none
//     given   false     enlarged  i                    solids[i], which names its body
//     given   true      enlarged  bodies[i]            solids[bodies[i]]
typedef struct kb_solid_list {
    kb_isa isa;
    kb_shapes shapes;       // with a layer column
    const uint32_t *bodies; // ascending
    kb_solid *solids;       // without `by_body`, padded to a multiple of KB_MAX_LANES
    bool by_body;
    kb_general_shapes general;
} kb_solid_list;

// The context is a kb_solid_list. Items that are no solid are left out.
kb_fill_fn kb_fill_solid_list;
