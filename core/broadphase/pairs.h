// The pair search, for callers in the core that compute their own AABBs.
#pragma once

#include "bvh/bvh.h"
#include <kinebench/broadphase.h>

// As kb_broadphase_find_pairs, for `count` items whose AABBs are written by `fill`.
kb_status kb_broadphase_find_item_pairs(kb_broadphase *broadphase, uint32_t count, kb_fill_fn *fill,
                                        const void *context, kb_pairs *pairs);
