#include "measuring/sweeps/ceilings/ceilings.h"

#include "base/base.h"
#include "measuring/sweeps/ceilings/kernels.h"
#include "workloads/families.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

// An iteration reads its buffer as often as these two allow, and at least once.
#define MOST_PASSES 256U
#define MOST_KIB_READ (1U << 20)

#define BLOCK_BYTES (KB_BLOCK_CHAINS * sizeof(float))

typedef struct ceiling {
    kb_runtime runtime;
    const kb_ceiling_kernels *kernels;
    uint32_t size;
    uint64_t seed, items;
    kb_buffer input, output;
    kb_chain_loop *loop;
    uint32_t passes;
    _Atomic uint32_t sum;
} ceiling;

static void destroy(void *state) {
    ceiling *self = state;
    if (!self)
        return;
    kb_free_buffer(&self->runtime, &self->input);
    kb_free_buffer(&self->runtime, &self->output);
    free(self);
}

static kb_status take_setup(ceiling *self, const kb_workload_setup *setup) {
    KB_TRY(kb_resolve_runtime(&setup->runtime, &self->runtime));
    self->kernels = kb_ceiling_kernels_for(self->runtime.isa);
    self->size = setup->size;
    self->seed = setup->seed;
    return KB_OK;
}

static kb_status set_up_chains(ceiling *self, kb_chain_loop *loop, uint32_t items_per_chain) {
    size_t chains = (size_t)self->size * KB_BLOCK_CHAINS;
    self->loop = loop;
    self->items = chains * items_per_chain;
    KB_TRY(kb_reserve(&self->runtime, &self->input, self->size * BLOCK_BYTES));
    for (size_t i = 0; i < chains; i++)
        ((float *)self->input.data)[i] = 2 + (float)((i + self->seed) % 997) / 100;
    return kb_reserve(&self->runtime, &self->output, self->size * BLOCK_BYTES);
}

static kb_status set_up_multiply_add(void *state, const kb_workload_setup *setup) {
    ceiling *self = state;
    KB_TRY(take_setup(self, setup));
    return set_up_chains(self, self->kernels->multiply_add, 2 * KB_MULTIPLY_ADD_ROUNDS);
}

static kb_status set_up_root_divide(void *state, const kb_workload_setup *setup) {
    ceiling *self = state;
    KB_TRY(take_setup(self, setup));
    return set_up_chains(self, self->kernels->root_divide, KB_ROOT_DIVIDE_ROUNDS);
}

static kb_status create_multiply_add(const kb_workload_setup *setup, void **state) {
    return kb_create_state(setup, sizeof(ceiling), set_up_multiply_add, destroy, state);
}

static kb_status create_root_divide(const kb_workload_setup *setup, void **state) {
    return kb_create_state(setup, sizeof(ceiling), set_up_root_divide, destroy, state);
}

static kb_status clear_chains(void *state, uint32_t part) {
    (void)part;
    const ceiling *self = state;
    memset(self->output.data, 0, self->size * BLOCK_BYTES);
    return KB_OK;
}

static void run_blocks(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const ceiling *self = context;
    for (size_t block = begin; block < end; block++)
        self->loop((const float *)self->input.data + block * KB_BLOCK_CHAINS,
                   (float *)self->output.data + block * KB_BLOCK_CHAINS);
}

static kb_status run_chains(void *state, uint32_t part) {
    (void)part;
    ceiling *self = state;
    kb_run(&self->runtime, self->size, 1, run_blocks, self);
    return KB_OK;
}

static kb_status digest_chains(void *state, uint32_t part, kb_workload_result *result) {
    (void)part;
    const ceiling *self = state;
    result->items += self->items;
    result->checksum = kb_checksum(0, self->output.data, self->size * BLOCK_BYTES);
    return KB_OK;
}

// Each thread has one slice of the buffer, which then stays in its own caches.
static size_t slice_start(const ceiling *self, uint32_t slice) {
    return (uint64_t)self->size * slice / self->runtime.scheduler.workers;
}

static void fill_slices(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const ceiling *self = context;
    uint32_t *words = self->input.data;
    size_t last = slice_start(self, end) * KB_KIB_WORDS;
    for (size_t i = slice_start(self, begin) * KB_KIB_WORDS; i < last; i++)
        words[i] = (uint32_t)((i + self->seed) * 0x9E3779B97F4A7C15U >> 32);
}

static kb_status set_up_read(void *state, const kb_workload_setup *setup) {
    ceiling *self = state;
    KB_TRY(take_setup(self, setup));
    self->passes = kb_max_u32(1, kb_min_u32(MOST_PASSES, MOST_KIB_READ / self->size));
    self->items = (uint64_t)self->size * 1024 * self->passes;
    KB_TRY(kb_reserve(&self->runtime, &self->input, (size_t)self->size * 1024));
    kb_run(&self->runtime, self->runtime.scheduler.workers, 1, fill_slices, self);
    return KB_OK;
}

static kb_status create_read(const kb_workload_setup *setup, void **state) {
    return kb_create_state(setup, sizeof(ceiling), set_up_read, destroy, state);
}

static void read_slices(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    ceiling *self = context;
    for (uint32_t slice = begin; slice < end; slice++) {
        size_t first = slice_start(self, slice);
        self->sum += self->kernels->sum((const uint32_t *)self->input.data + first * KB_KIB_WORDS,
                                        slice_start(self, slice + 1) - first, self->passes);
    }
}

static kb_status run_read(void *state, uint32_t part) {
    (void)part;
    ceiling *self = state;
    self->sum = 0;
    kb_run(&self->runtime, self->runtime.scheduler.workers, 1, read_slices, self);
    return KB_OK;
}

static kb_status digest_read(void *state, uint32_t part, kb_workload_result *result) {
    (void)part;
    const ceiling *self = state;
    result->items += self->items;
    result->checksum = self->sum;
    return KB_OK;
}

const kb_workload kb_multiply_add_ceiling = {
    .name = "ceiling.multiply_add",
    .unit = "operations",
    .has_kernels = true,
    .bytes_per_size = 2 * BLOCK_BYTES,
    .parts = 1,
    .create = create_multiply_add,
    .prepare = clear_chains,
    .run = run_chains,
    .digest = digest_chains,
    .destroy = destroy,
};

const kb_workload kb_root_divide_ceiling = {
    .name = "ceiling.root_divide",
    .unit = "roots",
    .has_kernels = true,
    .bytes_per_size = 2 * BLOCK_BYTES,
    .parts = 1,
    .create = create_root_divide,
    .prepare = clear_chains,
    .run = run_chains,
    .digest = digest_chains,
    .destroy = destroy,
};

const kb_workload kb_read_ceiling = {
    .name = "ceiling.read",
    .unit = "bytes",
    .has_kernels = true,
    .bytes_per_size = 1280, // a buffer takes a quarter more than it is asked for
    .parts = 1,
    .create = create_read,
    .run = run_read,
    .digest = digest_read,
    .destroy = destroy,
};
