// Runs the cases in short visits, so that each is sampled all through the run.
//
// A shared machine can be slow for minutes, with quiet moments of a tenth of a second. Those go to
// the cases whose next part has not yet had two. At other times the next visit goes to the case
// that is furthest behind its share of the time.
//
// One thread and all threads are sampled together. Each other setting has a stage of its own before
// that, and a stage is split if its worlds do not fit in memory at once.
#include "common/clock.h"
#include "common/progress.h"
#include "common/text.h"
#include "common/workers.h"
#include "scoring/contention.h"
#include "scoring/estimator.h"
#include "scoring/headline.h"
#include "scoring/scores.h"
#include "scoring/timed_case.h"

#include <math.h>
#include <stdlib.h>

// A visit's first part finds the caches cold. The least number of parts shares no factor with any
// workload's, so it is not always the same part.
#define SHORTEST_VISIT 0.025
#define LONGEST_VISIT 0.25
#define FEWEST_VISITED_PARTS 7
#define LONGEST_WAIT 2.0

#define FEWEST_ITERATIONS 2      // the first has the page faults, and an interval needs two
#define HEADLINE_SHARE 3.0       // of the time, where a scored case has 1
#define EXTRA_SETTING_SHARE 0.3  // for a case on a kind of core, or on only some of the threads
#define SCALAR_CHECK_SECONDS 4.0 // left for the check of each headline

typedef struct sampler {
    kb_scoring *scoring;
    const kb_score_request *request;
    kb_budget budget;
    double start;
    kb_timed_case **queue; // every case, in the order of the stages
    kb_timed_case **stage; // those of the queue that are running
    size_t stage_length;
    kb_error *error;
} sampler;

static bool is_extra(const kb_setting *setting) {
    return setting->core_kind || (setting->threads > 1 && !setting->is_all);
}

static double share_of(const kb_timed_case *c) {
    return c->headline ? HEADLINE_SHARE : is_extra(c->setting) ? EXTRA_SETTING_SHARE : 1;
}

static uint64_t bytes_of(const kb_timed_case *c, uint32_t size) {
    return (uint64_t)c->workload->bytes_per_size * size;
}

static bool check(const sampler *s, const kb_timed_case *c, kb_status status) {
    return kb_check_status(status, &s->budget, kb_name_timed_case(c).text, s->error);
}

static void show_progress(const sampler *s, const kb_timed_case *c) {
    double elapsed = kb_wall_seconds() - s->start;
    double limit = s->request->seconds;
    const char *activity = c->headline ? "finding how many bodies fit in a frame" : "scoring";
    if (s->request->iterations)
        kb_show_progress((double)(s->stage - s->queue) / (double)s->scoring->cases.count, -1,
                         kb_name_timed_case(c).text);
    else
        kb_show_progress(fmin(elapsed / limit, 0.99), fmax(limit - elapsed, 0), activity);
}

// By the wall clock, with the untimed work. A trial's frame is taken to fill the budget.
static double seconds_a_part(const kb_timed_case *c) {
    return c->headline ? KB_FRAME_BUDGET : c->spent / fmax((double)c->times.count, 1);
}

static uint32_t fewest_iterations(const sampler *s, const kb_timed_case *c) {
    uint32_t asked = s->request->iterations;
    if (c->headline)
        return kb_max_u32(asked, c->iterations + kb_needs_more_trials(c->headline));
    return asked ? asked : FEWEST_ITERATIONS;
}

// The parts that the case must still run, to have enough iterations and leave none unchecked.
static double owed_parts(const sampler *s, const kb_timed_case *c) {
    uint32_t iterations =
        kb_max_u32(fewest_iterations(s, c), c->iterations + (kb_next_part(c) > 0));
    return c->state ? (double)iterations * c->workload->parts - (double)c->times.count : 0;
}

// Lower is more urgent. Slow cases get more time than quick ones, but fewer iterations.
static double standing(const kb_timed_case *c) {
    return c->spent / (share_of(c) * cbrt(seconds_a_part(c) * c->workload->parts + 1e-9));
}

static bool wants_quiet(const kb_timed_case *c) {
    const kb_part_record *next = &c->parts.at[kb_next_part(c)];
    return (!c->headline || next->is_long_frame) && !kb_is_quiet(c->setting, next->second);
}

// A headline rests on a few long frames, so it stops before those to wait for a quiet moment.
static bool is_waiting(const kb_timed_case *c) {
    return c->headline && wants_quiet(c) && kb_wall_seconds() < c->last_visit + LONGEST_WAIT;
}

typedef enum choice {
    ANY_CASE,
    NOT_WAITING,
    OWING_CASE,
    WANTING_QUIET_ALONE,
    WANTING_QUIET_IN_PARALLEL,
} choice;

static bool qualifies(const sampler *s, const kb_timed_case *c, choice among) {
    switch (among) {
    case ANY_CASE:
        return true;
    case NOT_WAITING:
        return !is_waiting(c);
    case OWING_CASE:
        return owed_parts(s, c) > 0;
    default:
        return wants_quiet(c) && (c->setting->threads > 1) == (among == WANTING_QUIET_IN_PARALLEL);
    }
}

// NULL when there is none.
static kb_timed_case *most_urgent(const sampler *s, choice among) {
    kb_timed_case *chosen = NULL;
    for (size_t i = 0; i < s->stage_length; i++) {
        kb_timed_case *c = s->stage[i];
        if (c->state && qualifies(s, c, among) && (!chosen || standing(c) < standing(chosen)))
            chosen = c;
    }
    return chosen;
}

// All threads are quiet at once less often than one is, so they have the first claim.
static kb_timed_case *choose_case(const sampler *s) {
    const choice claims[] = {WANTING_QUIET_IN_PARALLEL, WANTING_QUIET_ALONE};
    for (int i = 0; i < 2; i++) {
        kb_timed_case *c = most_urgent(s, claims[i]);
        if (c && kb_is_quiet(c->setting, kb_read_contention(c->setting)))
            return c;
    }
    kb_timed_case *c = most_urgent(s, NOT_WAITING);
    return c ? c : most_urgent(s, ANY_CASE);
}

static kb_status continue_search(sampler *s, kb_timed_case *c, bool is_closing) {
    KB_TRY(kb_update_trial(c));
    uint32_t size = kb_next_trial_size(c->headline);
    bool may_go_on = !is_closing || s->request->iterations || kb_needs_more_trials(c->headline);
    if (size == c->size || !may_go_on)
        return KB_OK;
    kb_stop_timed_case(c);
    if (!kb_budget_admits(&s->budget, bytes_of(c, size), &(kb_error){{0}}))
        return KB_OK;
    c->size = size;
    return kb_start_timed_case(c, s->request->suite, &s->budget);
}

static kb_status visit(sampler *s, kb_timed_case *c, bool is_closing) {
    show_progress(s, c);
    double start = kb_wall_seconds();
    kb_warm_workers(&c->setting->awake);
    bool goes_on = true;
    for (uint32_t parts = 1; goes_on; parts++) {
        bool was_quiet = false;
        bool wanted_quiet = wants_quiet(c);
        KB_TRY(kb_time_next_part(c, &was_quiet));
        if (c->headline && !c->fault[0] && kb_next_part(c) == 0)
            KB_TRY(continue_search(s, c, is_closing));
        if (c->fault[0] || c->iterations == KB_MAX_ITERATIONS)
            kb_stop_timed_case(c);
        double seconds = kb_wall_seconds() - start;
        bool starts_to_wait = c->headline && !was_quiet && !wanted_quiet && wants_quiet(c);
        goes_on = c->state && seconds < LONGEST_VISIT && !starts_to_wait &&
                  (!is_closing || owed_parts(s, c) > 0) &&
                  (seconds < SHORTEST_VISIT || parts < FEWEST_VISITED_PARTS ||
                   (was_quiet && wants_quiet(c)));
    }
    c->last_visit = kb_wall_seconds();
    c->spent += c->last_visit - start;
    return KB_OK;
}

static double owed_seconds(const sampler *s) {
    double seconds = 0;
    for (size_t i = 0; i < s->stage_length; i++) {
        const kb_timed_case *c = s->stage[i];
        seconds += owed_parts(s, c) * seconds_a_part(c) + (c->headline ? SCALAR_CHECK_SECONDS : 0);
    }
    return seconds;
}

static bool sample_until(sampler *s, double deadline) {
    bool is_closing = s->request->iterations > 0;
    for (;;) {
        is_closing = is_closing || kb_wall_seconds() + owed_seconds(s) > deadline;
        kb_timed_case *c = is_closing ? most_urgent(s, OWING_CASE) : choose_case(s);
        if (!c)
            return true;
        if (!check(s, c, visit(s, c, is_closing)))
            return false;
    }
}

// The scalar code has the stage's most threads, since one could take minutes over a large
// machine's answer.
static bool check_headlines(sampler *s) {
    kb_scheduler widest = kb_pool_scheduler(s->stage[s->stage_length - 1]->setting->pool);
    for (size_t i = 0; i < s->stage_length; i++) {
        kb_timed_case *c = s->stage[i];
        const kb_trial *best = c->headline && !c->fault[0] ? kb_best_trial(c->headline) : NULL;
        if (best &&
            !check(s, c,
                   kb_check_against_scalar(c, best->bodies, &best->output, widest, &s->budget)))
            return false;
    }
    return true;
}

static bool start_pool(const sampler *s, kb_setting *setting) {
    const kb_score_request *request = s->request;
    kb_pool_def def = {setting->threads, request->cpu_count ? request->cpus : NULL,
                       request->cpu_count};
    if (setting->core_kind)
        def = (kb_pool_def){
            1, &kb_find_cpu_of_kind(request->machine, setting->core_kind - 1)->number, 1};
    kb_status status = kb_pool_create(&def, &setting->pool);
    if (status != KB_OK)
        return kb_fail(s->error, "--threads: cannot start%s %u threads: %s",
                       def.cpus ? " and pin" : "", setting->threads, kb_status_text(status));
    setting->awake = kb_pool_scheduler(setting->pool);
    setting->awake.workers = kb_min_u32(setting->threads, request->machine->usable_threads);
    return true;
}

static bool run_stage(sampler *s, double deadline) {
    bool fine = true;
    for (size_t i = 0; fine && i < s->stage_length; i++) {
        kb_timed_case *c = s->stage[i];
        show_progress(s, c);
        fine = (c->setting->pool || start_pool(s, c->setting)) &&
               check(s, c, kb_start_timed_case(c, s->request->suite, &s->budget));
    }
    fine = fine && sample_until(s, deadline);
    for (size_t i = 0; i < s->stage_length; i++)
        kb_stop_timed_case(s->stage[i]);
    fine = fine && check_headlines(s);
    // Each pool gives this thread back the affinity that it found, so the first must go last.
    for (size_t i = s->stage_length; i-- > 0;) {
        kb_pool_destroy(s->stage[i]->setting->pool);
        s->stage[i]->setting->pool = NULL;
    }
    return fine;
}

// A stage's worlds get half of the memory, which leaves room for the headline's to grow.
static size_t next_stage_length(const sampler *s, size_t left) {
    const kb_setting *first = s->stage[0]->setting;
    uint64_t bytes = 0;
    for (size_t i = 0; i < left; i++) {
        const kb_timed_case *c = s->stage[i];
        bytes += bytes_of(c, c->size);
        if (i > 0 && (bytes > s->budget.limit / 2 || (is_extra(first) && c->setting != first)))
            return i;
    }
    return left;
}

static double total_share(kb_timed_case *const *cases, size_t count) {
    double total = 0;
    for (size_t i = 0; i < count; i++)
        total += share_of(cases[i]);
    return total;
}

static bool run_stages(sampler *s) {
    s->stage = s->queue;
    for (size_t left = s->scoring->cases.count; left > 0; left -= s->stage_length) {
        s->stage += s->stage_length;
        s->stage_length = next_stage_length(s, left);
        double now = kb_wall_seconds();
        double fraction = total_share(s->stage, s->stage_length) / total_share(s->stage, left);
        if (!run_stage(s, now + fraction * (s->start + s->request->seconds - now)))
            return false;
    }
    return true;
}

static void fill_queue(sampler *s) {
    size_t count = 0;
    for (int extra = 1; extra >= 0; extra--)
        for (size_t i = 0; i < s->scoring->cases.count; i++)
            if (is_extra(s->scoring->cases.at[i].setting) == extra)
                s->queue[count++] = &s->scoring->cases.at[i];
}

bool kb_scoring_fits(const kb_scoring *scoring, size_t memory, kb_error *error) {
    for (size_t i = 0; i < scoring->cases.count; i++) {
        const kb_timed_case *c = &scoring->cases.at[i];
        if (!kb_budget_admits(&(kb_budget){.limit = memory}, bytes_of(c, c->size), error))
            return kb_fail(error, "%s at size %s: %s", c->workload->name,
                           kb_count_text(c->size).text, error->text);
    }
    return true;
}

bool kb_measure_scores(kb_scoring *scoring, const kb_score_request *request, kb_error *error) {
    if (!kb_scoring_fits(scoring, request->memory, error))
        return false;
    sampler s = {.scoring = scoring,
                 .request = request,
                 .budget = {.limit = request->memory},
                 .start = kb_wall_seconds(),
                 .queue = calloc(scoring->cases.count + 1, sizeof(kb_timed_case *)),
                 .error = error};
    if (!s.queue)
        return kb_fail(error, "out of memory");
    fill_queue(&s);
    bool fine = run_stages(&s);
    free(s.queue);
    kb_clear_progress();
    if (fine)
        kb_compute_scores(scoring);
    return fine;
}
