// kb_world_find_pairs, which keeps its last result so as not to search idle bodies again.
//
// A pair of two bodies that have not changed since the last search is still a pair. So a search
// keeps those, finds the pairs that have an awake or a changed body, and merges the two lists. It
// searches all bodies if many have changed, or if it is asked for other layers than the last time.
#pragma once

#include "query/aabb_query.h"
#include <kinebench/world.h>

typedef struct kb_pair_cache {
    kb_broadphase *broadphase;
    bool valid;
    uint32_t layers;
    kb_pairs last; // in the memory of the broadphase, of `kept` or of `merged`

    // Scratch memory. A body is `active` if it is awake or has changed.
    kb_bitset active;
    kb_u32_array listed;   // the active bodies on the layers
    KB_ARRAY(float) aabbs; // their AABBs, as SoA columns
    kb_aabb_query query;
    KB_ARRAY(uint64_t) keys;
    KB_ARRAY(kb_pair) kept, merged;
} kb_pair_cache;

// Finds the tight AABBs of the meshes that steps have moved, for an index that is up to date. It
// writes nothing if they are known.
void kb_tighten_meshes(kb_world *world);
// It leaves the pairs that `to` last gave its caller as they are.
kb_status kb_copy_pair_cache(kb_world *to, const kb_world *from);
void kb_free_pair_cache(kb_pair_cache *cache, const kb_runtime *runtime);
