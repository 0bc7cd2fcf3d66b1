// The pair search, for callers in the core that have bounds of their own making.
#pragma once

#include "bvh/bvh.h"
#include <kinebench/broadphase.h>

kb_status kb_broadphase_find_item_pairs(kb_broadphase *broadphase, uint32_t count, kb_fill_fn *fill,
                                        const void *context, kb_pairs *pairs);
