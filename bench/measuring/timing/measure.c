// Repetitions go in rounds, one of each case to a round, so that a slow minute of the machine is
// spread over all the cases and shows in their spreads:
//
//     round 1:  A B C D      The first round times every case, and shows what each costs.
//     round 2:  A B C D      Before each later one, the time that is left is shared out again.
//     round 3:  A B   D      Here C is too slow to have all of its repetitions.
#include "measuring/timing/measure.h"

#include "common/clock.h"
#include "common/progress.h"
#include "measuring/timing/iteration.h"
#include "measuring/timing/schedule.h"

#include <kinebench/math.h>
#include <math.h>
#include <stdlib.h>

// Worlds are kept from round to round, up to these sizes. The rest are made again each time.
#define LARGEST_KEPT_WORLD ((size_t)128 << 20)
#define ALL_KEPT_WORLDS ((size_t)1 << 30)

typedef struct rounds {
    kb_fixture *fixture;
    const kb_method *method;
    uint32_t count; // of cases, and of each array below
    kb_calibration *calibrations;
    kb_allotment *allotments;
    uint32_t *order;
    double start;
} rounds;

static double time_left(const rounds *r) {
    if (r->method->time_limit == 0)
        return INFINITY;
    return fmax(0, r->method->time_limit - (kb_wall_seconds() - r->start));
}

static void show_progress(const rounds *r, const kb_case *c) {
    double known_cost = 0;
    double known = 0;
    double left = 0;
    double unknown = 0; // repetitions of cases that have not run yet
    for (const kb_allotment *allotment = r->allotments; allotment < r->allotments + r->count;
         allotment++) {
        known_cost += allotment->cost;
        known += allotment->done > 0;
        left += allotment->cost * (allotment->planned - allotment->done);
        unknown += allotment->done ? 0 : allotment->planned;
    }
    left += unknown * (known > 0 ? known_cost / known : r->method->sample_seconds);
    left = fmin(left, time_left(r));
    double elapsed = kb_wall_seconds() - r->start;
    kb_show_progress(elapsed / (elapsed + left + 1e-9), left, c->result->name);
}

static kb_status try_repetition(rounds *r, uint32_t index) {
    kb_case *c = &r->fixture->plan->cases.at[index];
    kb_budget *budget = &r->fixture->budget;
    kb_status status = kb_find_expectation(r->fixture, c);
    if (status != KB_OK || kb_is_wrong(c->result))
        return status;

    kb_calibration *calibration = &r->calibrations[index];
    bool is_new = !c->state;
    double start = kb_wall_seconds();
    status = kb_measure_repetition(r->fixture, c, r->method, calibration);
    double cost = kb_wall_seconds() - start;

    bool is_last = kb_is_wrong(c->result) || c->result->samples.count == r->method->repetitions;
    if (status != KB_OK || is_last || c->subject.get_set_up_times ||
        c->bytes > LARGEST_KEPT_WORLD || budget->used > ALL_KEPT_WORLDS ||
        budget->used > budget->limit / 2)
        kb_destroy_world(c);
    kb_note_cost(&r->allotments[index],
                 is_new && c->state ? cost - calibration->setup_seconds : cost);
    return status;
}

static bool repeat_case(rounds *r, uint32_t index, kb_error *error) {
    kb_case *c = &r->fixture->plan->cases.at[index];
    show_progress(r, c);
    kb_status status = try_repetition(r, index);
    // It may have been the kept worlds that left too little memory.
    if (status != KB_OK && kb_destroy_worlds(r->fixture))
        status = try_repetition(r, index);
    kb_allotment *allotment = &r->allotments[index];
    allotment->done++;
    if (kb_is_wrong(c->result))
        allotment->wanted = allotment->planned = allotment->done;
    return kb_check_case_status(r->fixture, c, status, error);
}

static void shuffle(uint32_t *order, uint32_t count) {
    double now = kb_wall_seconds();
    uint64_t bits = kb_checksum(0, &now, sizeof now);
    for (uint32_t i = count; i > 1; i--) {
        bits = kb_checksum(bits, &i, sizeof i);
        uint32_t chosen = order[bits % i];
        order[bits % i] = order[i - 1];
        order[i - 1] = chosen;
    }
}

// A repetition is meant to take one sample's time, and this allows for a slow one.
static double quick_cost(const rounds *r) {
    return 8 * r->method->sample_seconds;
}

static bool run_round(rounds *r, uint32_t round, kb_error *error) {
    if (round > 0 && r->method->time_limit > 0)
        kb_allot_time(r->allotments, r->count, time_left(r), quick_cost(r));
    if (r->method->shuffle)
        shuffle(r->order, r->count);
    for (uint32_t i = 0; i < r->count; i++) {
        const kb_allotment *allotment = &r->allotments[r->order[i]];
        bool has_time = allotment->cost <= time_left(r) || kb_is_owed(allotment, quick_cost(r));
        if (allotment->done < allotment->planned && has_time && !repeat_case(r, r->order[i], error))
            return false;
    }
    return true;
}

static void note_conditions(const kb_fixture *fixture, const kb_method *method,
                            const kb_usage *start) {
    kb_results *results = &fixture->plan->results;
    kb_warn_of_build(&results->warnings, &kb_this_build);
    kb_warn_of_governor(&results->warnings, "", fixture->machine);
    kb_warn_of_usage(&results->warnings, "", fixture->machine, start);
    kb_warn_of_spread(results);
    if (method->repetitions > 1)
        kb_warn_of_single_samples(results);
    snprintf(results->counters_absent, sizeof results->counters_absent, "%s",
             fixture->counters.absence);
}

bool kb_measure(kb_fixture *fixture, const kb_method *method, kb_error *error) {
    uint32_t count = fixture->plan->cases.count;
    kb_usage usage = kb_read_usage("", fixture->machine);
    rounds r = {.fixture = fixture,
                .method = method,
                .count = count,
                .calibrations = calloc(count, sizeof(kb_calibration)),
                .allotments = calloc(count, sizeof(kb_allotment)),
                .order = calloc(count, sizeof(uint32_t)),
                .start = kb_wall_seconds()};
    bool fine = (r.calibrations && r.allotments && r.order) || kb_fail(error, "out of memory");
    for (uint32_t i = 0; fine && i < count; i++) {
        r.allotments[i] =
            (kb_allotment){.wanted = method->repetitions, .planned = method->repetitions};
        r.order[i] = i;
    }
    for (uint32_t round = 0; fine && round < method->repetitions; round++)
        fine = run_round(&r, round, error);
    note_conditions(fixture, method, &usage);
    kb_clear_progress();
    kb_destroy_worlds(fixture);
    free(r.calibrations);
    free(r.allotments);
    free(r.order);
    return fine;
}
