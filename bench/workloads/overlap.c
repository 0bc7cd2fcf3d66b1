// overlap.pairs and overlap.clustered search a moving field, a frame to a part. overlap.query asks
// an index of a still one.
#include "workloads/families.h"
#include "workloads/first_touch.h"
#include "workloads/inputs.h"

#include <kinebench/index.h>
#include <stdlib.h>

typedef struct pair_search {
    kb_field field;
    kb_broadphase *broadphase;
    kb_pairs found;
} pair_search;

static void destroy_pairs(void *state) {
    pair_search *self = state;
    if (!self)
        return;
    kb_broadphase_destroy(self->broadphase);
    kb_free_field(&self->field);
    free(self);
}

static kb_status set_up_pairs(pair_search *self, const kb_workload_setup *setup,
                              kb_field_kind kind) {
    kb_status status = kb_generate_shared_field(&self->field, kind, setup->size, setup->seed,
                                                &setup->runtime.scheduler);
    return status == KB_OK ? kb_broadphase_create(&setup->runtime, &self->broadphase) : status;
}

static kb_status set_up_even(void *state, const kb_workload_setup *setup) {
    return set_up_pairs(state, setup, KB_FIELD_EVEN);
}

static kb_status set_up_clustered(void *state, const kb_workload_setup *setup) {
    return set_up_pairs(state, setup, KB_FIELD_CLUSTERED);
}

static kb_status create_even(const kb_workload_setup *setup, void **state) {
    return kb_create_state(setup, sizeof(pair_search), set_up_even, destroy_pairs, state);
}

static kb_status create_clustered(const kb_workload_setup *setup, void **state) {
    return kb_create_state(setup, sizeof(pair_search), set_up_clustered, destroy_pairs, state);
}

static kb_status move(void *state, uint32_t frame) {
    pair_search *self = state;
    kb_move_field(&self->field, frame);
    return KB_OK;
}

static kb_status find_pairs(void *state, uint32_t frame) {
    (void)frame;
    pair_search *self = state;
    kb_shapes shapes = kb_field_shapes(&self->field);
    return kb_broadphase_find_pairs(self->broadphase, &shapes, KB_ALL_LAYERS, &self->found);
}

static kb_status digest_pairs(void *state, uint32_t frame, kb_workload_result *result) {
    (void)frame;
    const pair_search *self = state;
    kb_digest_pairs(result, self->field.count, self->found.pairs, self->found.count);
    return KB_OK;
}

static kb_task get_pair_task(const void *state, uint32_t frame) {
    (void)frame;
    const pair_search *self = state;
    return (kb_task){.field = &self->field, .pairs = self->found};
}

typedef struct query_batch {
    kb_field field;
    kb_index *index;
    kb_overlaps found;
    kb_query *queries;
    uint32_t count;
} query_batch;

static void destroy_queries(void *state) {
    query_batch *self = state;
    if (!self)
        return;
    kb_index_destroy(self->index);
    free(self->queries);
    kb_free_field(&self->field);
    free(self);
}

static kb_status set_up_queries(void *state, const kb_workload_setup *setup) {
    query_batch *self = state;
    kb_status status = kb_generate_field(&self->field, KB_FIELD_EVEN, setup->size, setup->seed);
    if (status != KB_OK)
        return status;
    self->count = kb_batch_length(KB_WORKLOAD_QUERIES, setup);
    self->queries = malloc(sizeof *self->queries * self->count);
    if (!self->queries)
        return KB_OUT_OF_MEMORY;
    kb_clear_on_workers(&setup->runtime.scheduler, self->queries, 1, self->count, sizeof(kb_query));
    kb_generate_queries(self->queries, self->count, &self->field, setup->seed);
    return kb_index_create(&setup->runtime, &self->index);
}

static kb_status create_queries(const kb_workload_setup *setup, void **state) {
    return kb_create_state(setup, sizeof(query_batch), set_up_queries, destroy_queries, state);
}

static kb_status build_index(void *state) {
    query_batch *self = state;
    kb_shapes shapes = kb_field_shapes(&self->field);
    return kb_index_set_shapes(self->index, &shapes);
}

static kb_status run_queries(void *state, uint32_t part) {
    (void)part;
    query_batch *self = state;
    return kb_index_query(self->index, self->queries, self->count, &self->found);
}

static kb_status digest_queries(void *state, uint32_t part, kb_workload_result *result) {
    (void)part;
    const kb_overlaps *found = &((const query_batch *)state)->found;
    result->items += found->count;
    result->checksum = kb_checksum_overlaps(result->checksum, found);
    return KB_OK;
}

static kb_task get_query_task(const void *state, uint32_t part) {
    (void)part;
    const query_batch *self = state;
    return (kb_task){.field = &self->field,
                     .queries = self->queries,
                     .query_count = self->count,
                     .overlaps = self->found};
}

const kb_workload kb_overlap_pairs = {
    .name = "overlap.pairs",
    .counts = "bodies of the even field, all moving",
    .item = "one body in one frame: bounds, index update and pair list",
    .unit = "bodies",
    .score_size = 10000,
    .parallel_size = 500000,
    .has_kernels = true,
    .largest_default_size = 100000,
    .bytes_per_size = 250,
    .parts = KB_FIELD_FRAMES,
    .create = create_even,
    .prepare = move,
    .run = find_pairs,
    .digest = digest_pairs,
    .task_kind = KB_TASK_PAIRS,
    .get_task = get_pair_task,
    .destroy = destroy_pairs,
};

const kb_workload kb_overlap_clustered = {
    .name = "overlap.clustered",
    .counts = "bodies of the clustered field, all moving",
    .item = "one body in one frame: bounds, index update and pair list",
    .unit = "bodies",
    .score_size = 10000,
    .parallel_size = 200000,
    .has_kernels = true,
    .largest_default_size = 100000,
    .bytes_per_size = 450,
    .parts = KB_FIELD_FRAMES,
    .create = create_clustered,
    .prepare = move,
    .run = find_pairs,
    .digest = digest_pairs,
    .task_kind = KB_TASK_PAIRS,
    .get_task = get_pair_task,
    .destroy = destroy_pairs,
};

const kb_workload kb_overlap_query = {
    .name = "overlap.query",
    .counts = "bodies of the even field",
    .item = "one sphere query of radius 1.8, tested against shapes, its bodies listed",
    .unit = "queries",
    .score_size = 10000,
    .parallel_size = KB_LONG_BATCH_SIZE,
    .has_kernels = true,
    .largest_default_size = 100000,
    .bytes_per_size = 350,
    .parts = 1,
    .create = create_queries,
    .build = build_index,
    .run = run_queries,
    .digest = digest_queries,
    .task_kind = KB_TASK_QUERIES,
    .get_task = get_query_task,
    .destroy = destroy_queries,
};
