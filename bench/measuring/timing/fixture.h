// The fixture is what the cases of a plan run on: a pool for each thread count, and one memory
// budget.
#pragma once

#include "measuring/timing/plan.h"

typedef struct kb_fixture {
    kb_plan *plan;
    const kb_machine *machine;
    kb_counters counters;
    kb_budget budget;
    kb_pool *pools[KB_MAX_THREADS + 1]; // by thread count
    uint32_t started[KB_MAX_THREADS];   // those thread counts, in the order of creation
    uint32_t pool_count;
    uint32_t cpus; // how many of a pool's threads can run at once
} kb_fixture;

// Starts every thread, and refuses a size that cannot fit, so that neither fails after long work.
// `machine` must outlive the fixture. Call kb_close_fixture afterwards, whatever this returns.
bool kb_open_fixture(kb_fixture *fixture, kb_plan *plan, const kb_machine *machine,
                     const kb_pin *pin, kb_error *error);
void kb_close_fixture(kb_fixture *fixture);

// The scheduler of the case's pool.
kb_scheduler kb_case_scheduler(const kb_fixture *fixture, const kb_case *c);

// Creates a world for the case and builds its index. `*state` is set as soon as there is a world to
// destroy.
kb_status kb_create_watched_world(kb_fixture *fixture, kb_case *c, kb_scheduler scheduler,
                                  kb_observer observer, void **state);

// Creates the case's own world, on its pool and with its phases timed, unless it exists.
kb_status kb_create_world(kb_fixture *fixture, kb_case *c);
void kb_destroy_world(kb_case *c);

// Destroys every world, and returns whether there was any.
bool kb_destroy_worlds(kb_fixture *fixture);

// kb_warm_workers, on the pool of the case.
void kb_warm_pool(const kb_fixture *fixture, const kb_case *c);

// Describes a failed call on the case. Returns `status == KB_OK`.
bool kb_check_case_status(const kb_fixture *fixture, const kb_case *c, kb_status status,
                          kb_error *error);
