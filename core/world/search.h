// A world's queries and casts: search.c implements kb_world_query and kb_world_cast. They search
// the index of idle bodies, and a BVH of the awake bodies that is built when one is needed.
#pragma once

#include "beams/caster.h"
#include "query/query.h"
#include "world/past_meshes.h"

// BVHs are kept for this many sets of poses, so that beams with a few steps of rewind can use the
// BVHs that earlier steps built.
enum {
    KB_KEPT_BVHS = 10
};

// While these stay the same, so do the awake set, the index of idle bodies and the history.
typedef struct kb_search_time {
    uint64_t clock, steps, idle_version, steps_ago;
} kb_search_time;

// The bodies that the index of idle bodies cannot give at one time, present or past: those that are
// awake, and those that have moved since that time.
typedef struct kb_awake_bvh {
    kb_solid_bvh solids;
    uint32_t layers;                 // that it covers; 0 while it holds nothing
    kb_bitset bodies;                // it holds those of them that are on its layers
    uint64_t stamps[KB_LAYER_COUNT]; // of the poses that it was built on
    kb_search_time checked;          // when it was last known to lack no body
    bool has_idle_bodies;            // at that time
    uint64_t last_use;
} kb_awake_bvh;

// All zeros is ready for use.
typedef struct kb_search {
    kb_awake_bvh kept[KB_KEPT_BVHS];
    uint64_t uses;
    bool rewinds; // some beam has looked at the past
    const kb_awake_bvh *held_bvh;
    kb_scene held_scene;

    // For a few queries in a world that has just changed: the awake bodies near them.
    kb_solid_bvh nearby;
    kb_search_time scanned; // when that was last done,
    uint32_t scans;         // and for how many queries

    kb_past_meshes past_meshes;

    kb_u32_array listed;
    kb_build_scratch build_scratch;
    kb_overlap_search overlaps;
    kb_caster caster;
} kb_search;

// Drops the kept BVHs, for a world whose whole state has been replaced.
void kb_search_forget(kb_search *search);
void kb_free_search(kb_search *search, const kb_runtime *runtime);

// Updates the index of idle bodies after bodies have been added or copied, and makes room in it for
// those that may fall asleep.
kb_status kb_index_new_bodies(kb_world *world);

// Every layer that some query sees.
uint32_t kb_query_layers(const kb_query *queries, uint32_t count);

// Indexes the present poses on these layers, and keeps that BVH in place until it is let go.
// Meanwhile kb_search_query_held may run at the same time as a cast, which may build other BVHs.
kb_status kb_search_hold(kb_world *world, uint32_t layers);
kb_status kb_search_query_held(kb_world *world, const kb_query *queries, uint32_t count,
                               kb_overlaps *overlaps);
void kb_search_let_go(kb_search *search);
