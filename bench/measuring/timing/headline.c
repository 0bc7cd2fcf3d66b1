#include "measuring/timing/headline.h"

#include "common/clock.h"
#include "common/progress.h"
#include "measuring/timing/iteration.h"

#include <math.h>
#include <stdlib.h>

#define FEWEST_BODIES 10
#define CLOSE_ENOUGH 1.05 // ratio of a size that does not fit to one that does
#define USUAL_TAIL 1.15   // the 99th percentile over the median
#define LONGEST_TAIL 2.0  // a longer tail is taken to be a passing disturbance
#define LARGEST_STEP 4.0

// Down to a multiple of 10, 100 or 1,000, whichever moves it by under 2%.
static uint32_t round_size(double bodies) {
    uint32_t size = (uint32_t)fmin(fmax(bodies, FEWEST_BODIES), KB_MAX_ITEMS);
    return size - size % (size >= 50000 ? 1000 : size >= 5000 ? 100 : 10);
}

static double size_for(double bodies, double frame_seconds) {
    return bodies * KB_FRAME_BUDGET / fmax(frame_seconds, 1e-9);
}

static double likely_percentile(const kb_frame_summary *frames) {
    return frames->p99 > 0 ? fmin(frames->p99, frames->median * LONGEST_TAIL)
                           : frames->median * USUAL_TAIL;
}

uint32_t kb_next_trial_size(const kb_headline *headline) {
    const kb_trial *best = kb_best_trial(headline);
    const kb_trial *last = &headline->trials[headline->trial_count - 1];
    if (!best) {
        // The more sizes have failed, the longer this machine's tail, and the further to drop.
        double size = fmin(last->bodies, size_for(last->bodies, likely_percentile(&last->frames)));
        uint32_t next = round_size(size * pow(0.95, headline->trial_count * headline->trial_count));
        return next < last->bodies ? next : 0;
    }
    double too_many = INFINITY;
    for (const kb_trial *trial = headline->trials; trial <= last; trial++)
        if (!trial->fits && trial->bodies > best->bodies)
            too_many = fmin(too_many, trial->bodies);
    if (too_many <= best->bodies * CLOSE_ENOUGH)
        return 0;
    double size = size_for(best->bodies, best->frames.p99);
    size = fmin(fmax(size, best->bodies * CLOSE_ENOUGH), best->bodies * LARGEST_STEP);
    uint32_t next = round_size(size < too_many ? size : sqrt(best->bodies * too_many));
    return next > best->bodies ? next : 0;
}

typedef struct search {
    kb_fixture *fixture;
    kb_case *like;
    const kb_search_method *method;
    kb_workload_result outputs[KB_MAX_TRIALS];
} search;

static kb_result setting_at(const kb_case *like, uint32_t size, kb_isa isa) {
    kb_result setting = {.key = like->result->key,
                         .isa_used = isa,
                         .threads_used = like->result->threads_used,
                         .has_percentile = true};
    setting.key.size = size;
    return setting;
}

static uint32_t count_late_frames(const kb_result *result) {
    uint32_t late = 0;
    for (uint32_t i = 0; i < result->frames.count; i++)
        late += result->frames.at[i] > KB_FRAME_BUDGET;
    return late;
}

// A new world's first iteration is a warm-up, unless most of its frames are late: then it has
// already shown that the size is too large. Later ones stop once too many frames are late.
static kb_status time_frames(search *s, kb_case *c, kb_workload_result *output) {
    kb_result *result = c->result;
    kb_stopwatch stopwatch = {.logs_frames = true};
    kb_status status = kb_create_world(s->fixture, c);
    if (status == KB_OK)
        status = kb_iterate(c, &stopwatch, output);
    if (status != KB_OK)
        return status;
    kb_workload_result first = {.items = output->items, .checksum = output->checksum};
    kb_set_expectation(c, &first, "first");
    kb_check_output(c, output);
    if (count_late_frames(result) > result->frames.count / 2)
        return KB_OK;
    result->frames.count = 0;
    kb_warm_pool(s->fixture, c);
    while (status == KB_OK && !kb_is_wrong(result) && result->frames.count < s->method->frames &&
           count_late_frames(result) <= s->method->frames / 100)
        status = kb_iterate_and_check(c, &stopwatch);
    return status;
}

static void end_case(search *s, kb_case *c) {
    if (kb_is_wrong(c->result))
        kb_mark_wrong(s->like->result, "at size %u, for the headline, %s", c->result->key.size,
                      c->result->fault);
    kb_destroy_world(c);
    KB_FREE_ARRAY(&kb_heap, c->result->frames);
}

static kb_status add_trial(search *s, uint32_t size, kb_headline *headline) {
    kb_result result = setting_at(s->like, size, s->like->result->isa_used);
    kb_case c = {.subject = s->like->subject, .result = &result};
    kb_status status = time_frames(s, &c, &s->outputs[headline->trial_count]);
    if (status == KB_OK) {
        kb_frame_summary frames = kb_summarise_frames(&result);
        bool fits = frames.count >= s->method->frames && frames.p99 <= KB_FRAME_BUDGET;
        headline->trials[headline->trial_count++] = (kb_trial){size, fits, frames};
    }
    end_case(s, &c);
    return status;
}

// The scalar code keeps the threads, since one thread could take minutes over a large machine's
// answer.
static kb_status check_answer(search *s, uint32_t size, const kb_workload_result *found) {
    kb_result result = setting_at(s->like, size, KB_ISA_SCALAR);
    kb_case c = {.subject = s->like->subject, .result = &result};
    kb_workload_result scalar_result;
    kb_status status = kb_create_world(s->fixture, &c);
    if (status == KB_OK)
        status = kb_iterate(&c, &(kb_stopwatch){0}, &scalar_result);
    if (status == KB_OK) {
        kb_set_expectation(&c, &scalar_result, "scalar");
        kb_check_output(&c, found);
    }
    end_case(s, &c);
    return status;
}

static bool has_memory_for(const search *s, uint32_t size) {
    uint64_t bytes = (uint64_t)s->like->subject.workload->bytes_per_size * size;
    return kb_budget_admits(&s->fixture->budget, bytes, &(kb_error){{0}});
}

bool kb_find_headline(kb_fixture *fixture, kb_case *like, const kb_search_method *method,
                      kb_headline *headline, kb_error *error) {
    search s = {.fixture = fixture, .like = like, .method = method};
    const kb_result *measured = like->result;
    *headline = (kb_headline){.threads = measured->threads_used};
    kb_frame_summary frames = kb_summarise_frames(measured);
    uint32_t size = round_size(size_for(measured->key.size, likely_percentile(&frames)));
    double start = kb_wall_seconds();
    double spent = 0;
    kb_status status = KB_OK;
    while (size && has_memory_for(&s, size) && spent < method->seconds) {
        kb_show_progress(spent / method->seconds, -1, "finding how many bodies fit in a frame");
        status = add_trial(&s, size, headline);
        if (status != KB_OK || kb_is_wrong(measured) || headline->trial_count == KB_MAX_TRIALS)
            break;
        size = kb_next_trial_size(headline);
        spent = kb_wall_seconds() - start;
    }
    const kb_trial *best = kb_best_trial(headline);
    if (status == KB_OK && best && !kb_is_wrong(measured))
        status = check_answer(&s, best->bodies, &s.outputs[best - headline->trials]);
    if (kb_is_wrong(measured))
        headline->trial_count = 0;
    kb_clear_progress();
    return kb_check_case_status(fixture, like, status, error);
}
