#include "measuring/profiling/tracer.h"
#include "testing.h"

#include <string.h>

enum {
    ITEMS = 500,
    WORKERS = 3,
    CAPACITY = 4096
};

typedef struct traced_phase {
    kb_scheduler scheduler;
    kb_observer observer;
    kb_phase phase;
    uint8_t visits[ITEMS];
} traced_phase;

static void visit(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    traced_phase *job = context;
    for (uint32_t i = begin; i < end; i++)
        job->visits[i]++;
}

static void run_phase(void *context, uint32_t worker) {
    traced_phase *job = context;
    job->observer.begin(job->observer.self, job->phase, worker);
    kb_parallel_for(&job->scheduler, ITEMS, 7, visit, job);
    job->observer.end(job->observer.self, job->phase, worker);
}

// Every item of the phase must be in one range, and every range within the phase's time.
static void check_phase(const kb_tracer *tracer, const traced_phase *job) {
    kb_span whole = {0};
    uint8_t covered[ITEMS] = {0};
    double first = INFINITY, last = 0;
    for (size_t i = 0; i < tracer->count; i++) {
        kb_span span = tracer->spans[i];
        assert_in_range(span.worker, 0, WORKERS - 1);
        if (!span.phase || strcmp(span.phase, kb_phase_name(job->phase)) != 0)
            continue;
        if (span.begin == span.end) {
            assert_null(whole.phase);
            whole = span;
        }
        for (uint32_t item = span.begin; item < span.end; item++)
            covered[item]++;
        first = fmin(first, span.start);
        last = fmax(last, span.stop);
    }
    assert_true(whole.start == first && whole.stop == last);
    for (uint32_t item = 0; item < ITEMS; item++)
        assert_true(covered[item] == 1 && job->visits[item] == 1);
}

static void overlapping_phases_keep_their_own_ranges(void **state) {
    (void)state;
    static kb_span spans[CAPACITY];
    kb_pool *pool = NULL;
    assert_int_equal(kb_pool_create(&(kb_pool_def){.threads = WORKERS}, &pool), KB_OK);
    for (int round = 0; round < 20; round++) {
        kb_tracer tracer = {.inner = kb_pool_scheduler(pool), .spans = spans, .capacity = CAPACITY};
        kb_scheduler scheduler = kb_tracing_scheduler(&tracer);
        traced_phase beams = {scheduler, kb_tracing_observer(&tracer), KB_PHASE_BEAMS, {0}};
        traced_phase pairs = beams;
        pairs.phase = KB_PHASE_PAIRS;
        const kb_job jobs[] = {{run_phase, &beams, 0}, {run_phase, &pairs, 0}};
        assert_int_equal(kb_run_graph(&scheduler, jobs, 2), KB_OK);
        check_phase(&tracer, &beams);
        check_phase(&tracer, &pairs);
    }
    kb_pool_destroy(pool);
}

static void counts_the_spans_that_it_has_no_room_for(void **state) {
    (void)state;
    kb_tracer tracer = {0};
    traced_phase job = {
        kb_tracing_scheduler(&tracer), kb_tracing_observer(&tracer), KB_PHASE_INDEX, {0}};
    run_phase(&job, 0);
    assert_int_equal(tracer.count, 2);
    assert_int_equal(job.visits[ITEMS - 1], 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(overlapping_phases_keep_their_own_ranges),
        cmocka_unit_test(counts_the_spans_that_it_has_no_room_for),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
