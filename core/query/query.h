// Sphere and box queries. A batch of them walks the trees together; the (query, body) visits that
// come out go through the exact test a vector at a time, and those that pass are sorted into lists
// while they are still in the cache.
#pragma once

#include "bvh/scenery.h"

#include "bvh/traversal.h"

// A query as the exact tests read it, in rows of four floats.
typedef struct kb_query_record {
    kb_solid solid; // with the query's layers for a tag; of a sphere, only the centre
    float radius;   // negative for a box
    float unused[3];
} kb_query_record;

enum {
    KB_QUERY_FLOATS = 20
};

// Added to the cosines between two boxes' edges. The axis across parallel edges is only rounding
// noise, and this keeps it from separating anything.
#define KB_PARALLEL_EDGE_SLACK 0x1p-20F

typedef struct kb_query_kernels {
    // Keeps the visits whose query touches their solid, and returns how many.
    uint32_t (*test)(const kb_query_record *queries, const kb_solid *solids, const uint32_t *visits,
                     uint32_t count, uint32_t *kept);
} kb_query_kernels;

KB_DECLARE_KERNELS(kb_query_kernels)

// The memory of queries. All zeros is ready for use.
typedef struct kb_finder {
    kb_buffer scratch, batches;
    kb_buffer pool; // each batch's bodies, in the order in which the batches finished
    kb_buffer first, bodies;
} kb_finder;

kb_status kb_find_overlaps(kb_finder *finder, const kb_runtime *runtime, kb_scenery scenery,
                           const kb_query *queries, uint32_t count, kb_overlaps *overlaps);
void kb_free_finder(kb_finder *finder, const kb_runtime *runtime);
