#include "runtimes.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

static kb_pool *pool;
static kb_runtime runtimes[2 * KB_ISA_COUNT];
static uint32_t usable;

static atomic_uint_fast64_t allocations;
static atomic_size_t live_bytes;
static uint64_t refused_allocation;

// Races lie between jobs, and every ISA has the same jobs, so ThreadSanitizer needs only two ISAs.
static bool is_tested(kb_isa isa, bool threaded) {
#ifdef KB_FINDING_RACES
    return isa == KB_ISA_SCALAR || (threaded && isa == kb_best_isa());
#else
    (void)threaded;
    return kb_isa_usable(isa);
#endif
}

int start_runtimes(void **state) {
    (void)state;
    kb_pool_def def = kb_default_pool_def();
    def.threads = 3;
    if (kb_pool_create(&def, &pool) != KB_OK)
        return -1;
    usable = 0;
    for (kb_isa isa = KB_ISA_SCALAR; isa < KB_ISA_COUNT; isa++) {
        if (is_tested(isa, false))
            runtimes[usable++] = (kb_runtime){.isa = isa};
        if (is_tested(isa, true))
            runtimes[usable++] = (kb_runtime){.isa = isa, .scheduler = kb_pool_scheduler(pool)};
    }
    return 0;
}

int stop_runtimes(void **state) {
    (void)state;
    kb_pool_destroy(pool);
    return 0;
}

uint32_t runtime_count(void) {
    return usable;
}

const kb_runtime *runtime_at(uint32_t place) {
    return &runtimes[place];
}

void expect_checksum_everywhere(trial_fn *trial, const void *input, uint64_t expected) {
    for (uint32_t i = 1; i < usable; i++)
        if (trial(&runtimes[i], input) != expected)
            fail_msg("%s on %s differs from scalar on 1 thread", kb_isa_name(runtimes[i].isa),
                     runtimes[i].scheduler.workers > 1 ? "3 threads" : "1 thread");
}

void expect_same_bits_everywhere(trial_fn *trial, const void *input) {
    expect_checksum_everywhere(trial, input, trial(&runtimes[0], input));
}

// New memory is filled with a pattern, so that a read before the first write shows.
static void *counted_allocate(void *self, size_t size) {
    (void)self;
    if (atomic_fetch_add(&allocations, 1) == refused_allocation)
        return NULL;
    void *memory = aligned_alloc(64, size);
    if (!memory)
        return NULL;
    atomic_fetch_add(&live_bytes, size);
    return memset(memory, 0xA5, size);
}

static void counted_release(void *self, void *memory, size_t size) {
    (void)self;
    atomic_fetch_sub(&live_bytes, size);
    free(memory);
}

kb_runtime counting_runtime(const kb_runtime *runtime) {
    atomic_store(&allocations, 0);
    atomic_store(&live_bytes, 0);
    refused_allocation = UINT64_MAX;
    kb_runtime counting = *runtime;
    counting.allocator = (kb_allocator){counted_allocate, counted_release, NULL};
    return counting;
}

uint64_t allocations_made(void) {
    return atomic_load(&allocations);
}

void refuse_each_allocation(trial_fn *trial, const void *input) {
    uint64_t expected = trial(&runtimes[0], input);
    for (uint32_t i = 0; i < usable; i++) {
        uint64_t refused = 0;
        do {
            kb_runtime runtime = counting_runtime(&runtimes[i]);
            refused_allocation = refused;
            assert_int_equal(trial(&runtime, input), expected);
            assert_int_equal(atomic_load(&live_bytes), 0);
        } while (refused++ < allocations_made());
        assert_true(refused > 1);
    }
}

void *allocate_array(size_t count, size_t size) {
    void *memory = calloc(count ? count : 1, size);
    if (!memory)
        abort();
    return memory;
}
