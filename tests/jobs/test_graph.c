#include "pools.h"

typedef struct node {
    const kb_scheduler *scheduler;
    const struct node *all;
    uint64_t after;
    uint32_t runs; // not atomic, so that ThreadSanitizer sees a missing order
    bool sound;
} node;

static void run_node(void *context, uint32_t worker) {
    node *n = context;
    n->sound = worker == 0 || worker < n->scheduler->workers;
    for (uint32_t i = 0; i < KB_MAX_GRAPH_JOBS; i++)
        if (n->after >> i & 1)
            n->sound &= n->all[i].runs == 1;
    n->sound &= loop_is_exact(n->scheduler, 40, 3);
    n->runs++;
}

static void check_random_graphs(const kb_scheduler *scheduler) {
    uint64_t random = 7;
    for (uint32_t round = 0; round < 130; round++) {
        uint32_t count = round % (KB_MAX_GRAPH_JOBS + 1);
        uint32_t rarity = 1 + next_random(&random) % 24;
        node nodes[KB_MAX_GRAPH_JOBS];
        kb_job jobs[KB_MAX_GRAPH_JOBS];
        for (uint32_t i = 0; i < count; i++) {
            uint64_t after = 0;
            for (uint32_t earlier = 0; earlier < i; earlier++)
                after |= (uint64_t)(next_random(&random) % rarity == 0) << earlier;
            nodes[i] = (node){.scheduler = scheduler, .all = nodes, .after = after};
            jobs[i] = (kb_job){run_node, &nodes[i], after};
        }
        assert_ok(kb_run_graph(scheduler, jobs, count));
        for (uint32_t i = 0; i < count; i++) {
            assert_int_equal(nodes[i].runs, 1);
            assert_true(nodes[i].sound);
        }
    }
}

static void keeps_order_on_the_calling_thread(void **state) {
    (void)state;
    check_random_graphs(&(kb_scheduler){0});
}

static void run_backwards(void *self, uint32_t count, uint32_t grain, kb_range_fn *fn,
                          void *context) {
    (void)self;
    for (uint32_t i = (count + grain - 1) / grain; i-- > 0;)
        fn(context, i * grain, kb_smaller((i + 1) * grain, count), i % 4);
}

// A graph that blocked on a dependency would hang here.
static void keeps_order_on_a_scheduler_that_only_claims_to_have_threads(void **state) {
    (void)state;
    check_random_graphs(&(kb_scheduler){.parallel_for = run_backwards, .workers = 4});
}

static void keeps_order_on_pools(void **state) {
    (void)state;
    for (uint32_t threads = 1; threads <= 8; threads *= 2) {
        kb_pool *pool = make_pool(threads, kb_smaller(threads, 4));
        kb_scheduler scheduler = kb_pool_scheduler(pool);
        check_random_graphs(&scheduler);
        kb_pool_destroy(pool);
    }
}

static void attend_job(void *context, uint32_t worker) {
    (void)worker;
    attend(context);
}

static void count_job(void *context, uint32_t worker) {
    (void)worker;
    ++*(uint32_t *)context;
}

static void a_job_starts_while_an_unrelated_earlier_one_runs(void **state) {
    (void)state;
    kb_pool *pool = make_pool(3, 3);
    kb_scheduler scheduler = kb_pool_scheduler(pool);
    meeting m = {.expected = 3};
    uint32_t runs = 0;
    kb_job jobs[] = {
        {attend_job, &m, 0}, {count_job, &runs, 0}, {attend_job, &m, 2}, {attend_job, &m, 2}};
    assert_ok(kb_run_graph(&scheduler, jobs, 4));
    assert_int_equal(runs, 1);
    kb_pool_destroy(pool);
}

static void a_bad_graph_runs_nothing(void **state) {
    (void)state;
    kb_scheduler serial = {0};
    uint32_t runs = 0;
    kb_job good = {count_job, &runs, 0};
    kb_job bad[] = {{count_job, &runs, 2}, {count_job, &runs, UINT64_C(1) << 63}, {NULL, NULL, 0}};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        assert_int_equal(kb_run_graph(&serial, (kb_job[]){good, bad[i]}, 2), KB_INVALID_ARGUMENT);
    assert_int_equal(kb_run_graph(&serial, NULL, 1), KB_INVALID_ARGUMENT);
    assert_int_equal(kb_run_graph(&serial, &good, KB_MAX_GRAPH_JOBS + 1), KB_OVER_LIMIT);
    assert_ok(kb_run_graph(&serial, NULL, 0));
    assert_int_equal(runs, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keeps_order_on_the_calling_thread),
        cmocka_unit_test(keeps_order_on_a_scheduler_that_only_claims_to_have_threads),
        cmocka_unit_test(keeps_order_on_pools),
        cmocka_unit_test(a_job_starts_while_an_unrelated_earlier_one_runs),
        cmocka_unit_test(a_bad_graph_runs_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
