// Sensors: which bodies overlap each, and which overlaps began and ended in a step.
//
// An overlap can begin or end only if one of its two bodies has changed: it has moved, or has been
// added, killed or edited. So only the changed bodies are searched from, and the other overlaps are
// kept.
//
//     changed body, any sensor     a query of the sensors' own dynamic BVH
//     changed sensor, idle body    a query of the idle bodies' BVHs
//
// sensor_search.c finds those candidates and tests them exactly. sensors.c keeps the lists.
#pragma once

#include "query/aabb_query.h"
#include <kinebench/contacts.h>

typedef KB_ARRAY(kb_body_pair) kb_body_pair_array;

// All zeros is empty.
typedef struct kb_sensor_search {
    kb_dynamic_bvh bvh;
    kb_bitset members; // of the BVH
    bool has_bvh;
    kb_build_scratch build_scratch;
    kb_aabb_query query;
    kb_u32_array sensors, visitors; // the changed ones
    KB_ARRAY(float) aabbs;
    KB_ARRAY(uint64_t) keys;
    KB_ARRAY(bool) overlapping; // by candidate
} kb_sensor_search;

// All zeros is empty.
typedef struct kb_sensors {
    kb_bitset changed; // since the last update that succeeded
    kb_body_pair_array touching, began, ended;
    kb_u32_array overlap_count; // by body, in `touching`
    kb_body_pair_array merged;  // scratch
    kb_sensor_search search;
} kb_sensors;

// What the sensors look at.
typedef struct kb_sensed_world {
    const kb_runtime *runtime;
    kb_body_store *bodies;
    const uint32_t *generations; // of the bodies' ids
    kb_idle_index *idle;
} kb_sensed_world;

// Makes room for the bodies below `limit`, so that kb_note_sensed_bodies cannot fail.
kb_status kb_sensors_reserve(const kb_runtime *runtime, kb_sensors *sensors, uint32_t limit);
// After a failure `to` can only be freed.
kb_status kb_sensors_copy(const kb_runtime *runtime, kb_sensors *to, const kb_sensors *from);
void kb_sensors_free(const kb_runtime *runtime, kb_sensors *sensors);
uint64_t kb_sensors_checksum(const kb_sensors *sensors, uint64_t checksum);

static inline void kb_note_sensed_bodies(kb_sensors *sensors, const kb_bitset *changed) {
    kb_bitset_add_all(&sensors->changed, changed);
}

// After a failure nothing has begun or ended, and the next update makes up for it.
kb_status kb_update_sensors(kb_sensors *sensors, const kb_sensed_world *world);

// sensor_search.c: the sorted pairs (sensor, body) that overlap, and of which either has changed.
kb_status kb_find_sensor_overlaps(kb_sensor_search *search, const kb_sensed_world *world,
                                  const kb_bitset *changed, kb_pairs *overlaps);
void kb_free_sensor_search(kb_sensor_search *search, const kb_runtime *runtime);
