// What every workload in the table promises to the commands that drive it.
#include "testing.h"

#include "support/crowd.h"
#include "workloads/workload.h"

#include <stdlib.h>

static kb_status run_once(const kb_workload *workload, const kb_workload_setup *setup, int repeats,
                          kb_workload_result *result) {
    void *state = NULL;
    kb_status status = workload->create(setup, &state);
    if (status != KB_OK)
        return status;
    for (int i = 0; i < repeats && status == KB_OK; i++) {
        if (workload->build)
            status = workload->build(state);
        if (status == KB_OK)
            status = kb_workload_iterate(workload, state, result);
    }
    workload->destroy(state);
    return status;
}

static kb_workload_result result_of(const kb_workload *workload, kb_workload_setup setup,
                                    int repeats) {
    kb_workload_result result = {0};
    kb_status status = run_once(workload, &setup, repeats, &result);
    if (status != KB_OK || result.fault)
        fail_msg("%s at size %u: %s", workload->name, setup.size,
                 result.fault ? result.fault : kb_status_text(status));
    assert_true(result.items > 0);
    return result;
}

static void each_is_found_by_its_name(void **state) {
    (void)state;
    for (uint32_t i = 0; i < kb_workload_count; i++)
        assert_ptr_equal(kb_find_workload(kb_workloads[i]->name), kb_workloads[i]);
    assert_null(kb_find_workload("springs"));
    assert_null(kb_find_workload(NULL));
}

static void items_are_counted_as_stated(void **state) {
    (void)state;
    const struct {
        const char *name;
        uint64_t least, most;
    } cases[] = {
        {"springs.tether", 20000, 20000},  {"springs.rope", 20000, 20000},
        {"overlap.pairs", 3200, 3200},     {"overlap.clustered", 3200, 3200},
        {"overlap.query", 16384, 16384},   {"beams.reflect", 80000, 81920},
        {"beams.fan", 50000, 128000},      {"beams.rewind", 80000, 81920},
        {"beams.mesh", 30000, 81920},      {"jobs.dispatch", 100, 100},
        {"contacts.pile", 1000, 1000},     {"world.frame", 10000, 10000},
        {"world.open", 100, 100},          {"beams.level", 16384, 16384},
        {"beams.sight", 16384, 16384},     {"beams.camera", 65536, 65536},
        {"beams.single", 16384, 16384},    {"contacts.pyramid", 1000, 1000},
        {"contacts.tumble", 2000, 2000},   {"contacts.terrain", 4000, 4000},
        {"contacts.ragdolls", 4000, 4000}, {"overlap.sweep", 16384, 16384},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        kb_workload_setup setup = {.size = 100, .seed = 1};
        assert_in_range(result_of(kb_find_workload(cases[i].name), setup, 1).items, cases[i].least,
                        cases[i].most);
    }
}

static void the_checksum_follows_the_seed_alone(void **state) {
    (void)state;
    kb_pool_def def = {.threads = 3};
    kb_pool *pool = NULL;
    assert_ok(kb_pool_create(&def, &pool));
    kb_workload_setup scalar = {{.isa = KB_ISA_SCALAR}, .size = 203, .seed = 1};
    kb_workload_setup threaded = {{.scheduler = kb_pool_scheduler(pool)}, .size = 203, .seed = 1};
    kb_workload_setup reseeded = {.size = 203, .seed = 2};
    for (uint32_t i = 0; i < kb_workload_count; i++) {
        uint64_t checksum = result_of(kb_workloads[i], scalar, 1).checksum;
        if (result_of(kb_workloads[i], threaded, 2).checksum != checksum)
            fail_msg("%s differs on threads, or when repeated", kb_workloads[i]->name);
        assert_int_not_equal(result_of(kb_workloads[i], reseeded, 1).checksum, checksum);
    }
    kb_pool_destroy(pool);
}

// So many workers get smaller jobs, a sharded pair list and a binned BVH build.
static void hundreds_of_workers_give_the_checksum_of_one(void **state) {
    (void)state;
    const char *const names[] = {"springs.tether", "overlap.clustered", "overlap.query",
                                 "beams.fan",      "beams.mesh",        "beams.sight"};
    crowd many = {.workers = 256};
    kb_workload_setup alone = {.size = 3000, .seed = 1}, shared = alone;
    shared.runtime.scheduler = crowd_scheduler(&many);
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        const kb_workload *workload = kb_find_workload(names[i]);
        if (result_of(workload, shared, 1).checksum != result_of(workload, alone, 1).checksum)
            fail_msg("%s differs on 256 workers", names[i]);
    }
}

static void size_one_works_and_impossible_sizes_are_refused(void **state) {
    (void)state;
    for (uint32_t i = 0; i < kb_workload_count; i++) {
        kb_workload_setup setup = {.size = 1, .seed = 1};
        kb_workload_result result = result_of(kb_workloads[i], setup, 1);
        setup.size = 0;
        assert_int_equal(run_once(kb_workloads[i], &setup, 1, &result), KB_INVALID_ARGUMENT);
        setup.size = KB_MAX_ITEMS + 1;
        assert_int_equal(run_once(kb_workloads[i], &setup, 1, &result), KB_OVER_LIMIT);
    }
}

typedef struct ration {
    int left, live;
} ration;

static void *allocate_from(void *self, size_t size) {
    ration *blocks = self;
    if (blocks->left-- <= 0)
        return NULL;
    blocks->live++;
    return aligned_alloc(64, size);
}

static void release_to(void *self, void *memory, size_t size) {
    (void)size;
    ((ration *)self)->live--;
    free(memory);
}

static void running_out_of_memory_leaks_nothing(void **state) {
    (void)state;
    for (uint32_t i = 0; i < kb_workload_count; i++)
        for (int allowed = 0; allowed < 20; allowed = 2 * allowed + 1) {
            ration blocks = {allowed, 0};
            kb_workload_setup setup = {
                {.allocator = {allocate_from, release_to, &blocks}}, .size = 40, .seed = 1};
            kb_workload_result result;
            kb_status status = run_once(kb_workloads[i], &setup, 1, &result);
            assert_int_equal(status, blocks.left < 0 ? KB_OUT_OF_MEMORY : KB_OK);
            assert_int_equal(blocks.live, 0);
        }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_is_found_by_its_name),
        cmocka_unit_test(items_are_counted_as_stated),
        cmocka_unit_test(the_checksum_follows_the_seed_alone),
        cmocka_unit_test(hundreds_of_workers_give_the_checksum_of_one),
        cmocka_unit_test(size_one_works_and_impossible_sizes_are_refused),
        cmocka_unit_test(running_out_of_memory_leaks_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
