#include "measuring/timing/fixture.h"

#include "common/clock.h"
#include "common/text.h"
#include "common/workers.h"
#include "measuring/timing/counts.h"

static bool start_pool(kb_fixture *fixture, kb_pool_def def, uint32_t threads, kb_error *error) {
    if (fixture->pools[threads])
        return true;
    def.threads = threads;
    kb_status status = kb_pool_create(&def, &fixture->pools[threads]);
    if (status != KB_OK)
        return kb_fail(error, "--threads: cannot start%s %u threads: %s",
                       def.cpus ? " and pin" : "", threads, kb_status_text(status));
    fixture->started[fixture->pool_count++] = threads;
    return true;
}

static bool admit(const kb_fixture *fixture, const kb_case *c, kb_error *error) {
    const kb_case_key *key = &c->result->key;
    uint64_t bytes = (uint64_t)c->subject.workload->bytes_per_size * key->size;
    return kb_budget_admits(&fixture->budget, bytes, error) ||
           kb_fail(error, "%s at size %s: %s", key->workload, kb_count_text(key->size).text,
                   error->text);
}

bool kb_open_fixture(kb_fixture *fixture, kb_plan *plan, const kb_machine *machine,
                     const kb_pin *pin, kb_error *error) {
    *fixture = (kb_fixture){.plan = plan, .machine = machine};
    if (!kb_open_plan_counters(fixture, error)) // first, so that the workers inherit them
        return false;
    uint32_t cpus[KB_MAX_THREADS];
    kb_pool_def def = kb_default_pool_def();
    def.cpu_count = kb_plan_pinning(machine, pin, cpus);
    def.cpus = def.cpu_count ? cpus : NULL;
    uint32_t all = machine->usable_threads;
    if (def.cpu_count && def.cpu_count < all)
        all = def.cpu_count;
    fixture->cpus = all;
    for (uint32_t i = 0; i < plan->cases.count; i++) {
        kb_result *result = plan->results.list.at[i];
        result->isa_used = result->key.isa == KB_ISA_BEST ? kb_best_isa() : result->key.isa;
        result->threads_used = result->key.threads == KB_ALL_THREADS ? all : result->key.threads;
        if (!start_pool(fixture, def, result->threads_used, error))
            return false;
    }
    fixture->budget.limit = kb_available_memory(); // now that the threads have their stacks
    for (uint32_t i = 0; i < plan->cases.count; i++)
        if (!admit(fixture, &plan->cases.at[i], error))
            return false;
    return true;
}

void kb_close_fixture(kb_fixture *fixture) {
    kb_destroy_worlds(fixture);
    // Each pool gives this thread back the affinity that it found, so the first must go last.
    while (fixture->pool_count > 0)
        kb_pool_destroy(fixture->pools[fixture->started[--fixture->pool_count]]);
    kb_close_counters(&fixture->counters);
}

static void begin_phase(void *self, kb_phase phase, uint32_t worker) {
    (void)worker;
    kb_phase_clock *clock = self;
    clock->began[phase] = kb_wall_seconds();
}

static void end_phase(void *self, kb_phase phase, uint32_t worker) {
    (void)worker;
    kb_phase_clock *clock = self;
    clock->seconds[phase] += kb_wall_seconds() - clock->began[phase];
}

// Workloads take their inputs from the C heap, and the core its memory from the budget.
static size_t uncounted_bytes(const kb_fixture *fixture) {
    size_t heap = kb_heap_bytes();
    return heap > fixture->budget.used ? heap - fixture->budget.used : 0;
}

kb_scheduler kb_case_scheduler(const kb_fixture *fixture, const kb_case *c) {
    kb_pool *pool = fixture->pools[c->result->threads_used];
    return pool ? kb_pool_scheduler(pool) : (kb_scheduler){0};
}

kb_status kb_create_watched_world(kb_fixture *fixture, kb_case *c, kb_scheduler scheduler,
                                  kb_observer observer, void **state) {
    const kb_subject *subject = &c->subject;
    kb_workload_setup setup = {
        .runtime = {c->result->isa_used, scheduler, kb_budget_allocator(&fixture->budget)},
        .size = c->result->key.size,
        .seed = fixture->plan->seed,
        .observer = observer,
        .tuned = subject->tuned,
        .kernel = subject->kernel,
        .is_exact = subject->is_exact,
        .mesh = kb_plan_mesh(fixture->plan),
        .capture = kb_plan_capture(fixture->plan),
    };
    size_t before = uncounted_bytes(fixture);
    void *made = NULL;
    kb_status status = subject->create
                           ? subject->create(subject->source, &setup, &fixture->budget, &made)
                           : subject->workload->create(&setup, &made);
    if (status != KB_OK)
        return status;
    *state = made;
    size_t after = uncounted_bytes(fixture);
    c->input_bytes = after > before ? after - before : 0;
    return subject->workload->build ? subject->workload->build(made) : KB_OK;
}

kb_status kb_create_world(kb_fixture *fixture, kb_case *c) {
    if (c->state)
        return KB_OK;
    kb_observer observer = {0};
    if (c->subject.workload->frames)
        observer = (kb_observer){begin_phase, end_phase, &c->phase_clock};
    c->pool = kb_case_scheduler(fixture, c);
    c->pool.workers = kb_min_u32(c->pool.workers, fixture->cpus);
    return kb_create_watched_world(fixture, c, kb_case_scheduler(fixture, c), observer, &c->state);
}

void kb_destroy_world(kb_case *c) {
    if (c->state)
        c->subject.workload->destroy(c->state);
    c->state = NULL;
}

bool kb_destroy_worlds(kb_fixture *fixture) {
    bool any = false;
    for (uint32_t i = 0; i < fixture->plan->cases.count; i++) {
        any |= fixture->plan->cases.at[i].state != NULL;
        kb_destroy_world(&fixture->plan->cases.at[i]);
    }
    return any;
}

void kb_warm_pool(const kb_fixture *fixture, const kb_case *c) {
    kb_scheduler scheduler = kb_case_scheduler(fixture, c);
    kb_warm_workers(&scheduler);
}

bool kb_check_case_status(const kb_fixture *fixture, const kb_case *c, kb_status status,
                          kb_error *error) {
    if (status != KB_OK && c->subject.failure)
        return kb_fail(error, "%s", c->subject.failure->text);
    return kb_check_status(status, &fixture->budget, c->result->name, error);
}
