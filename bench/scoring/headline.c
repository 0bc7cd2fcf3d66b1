#include "scoring/headline.h"

#include "common/percentile.h"
#include "scoring/estimator.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define FEWEST_BODIES 10
#define PATIENCE 3          // iterations before a size that is a little too slow is given up
#define FAR_TOO_SLOW 2.0    // times the budget: such a size is given up at once
#define SMALLEST_STEP 1.025 // a size closer than this to the best is not worth a trial
#define LONG_STEP 1.25      // a longer one aims well short, since large worlds cost more a body
#define OWED_STEP 1.11      // a longer one is tried even when the time is up
#define LARGEST_STEP 8.0
#define LONG_FRAME 0.7 // of the 99th percentile: when disturbed, such a frame would exceed it

const kb_trial *kb_best_trial(const kb_headline *headline) {
    const kb_trial *best = NULL;
    for (uint32_t i = 0; i < headline->trial_count; i++) {
        const kb_trial *trial = &headline->trials[i];
        if (kb_trial_fits(trial) && (!best || trial->bodies > best->bodies))
            best = trial;
    }
    return best;
}

kb_status kb_update_trial(kb_timed_case *c) {
    uint32_t parts = c->workload->parts;
    double *times = malloc(sizeof *times * c->times.count);
    if (!times)
        return KB_OUT_OF_MEMORY;
    c->headline->trial_count += c->iterations == 1;
    kb_trial *trial = &c->headline->trials[c->headline->trial_count - 1];
    *trial = (kb_trial){c->size, c->iterations, c->iterations * parts, .output = c->expected};
    memcpy(times, c->times.at, sizeof *times * c->times.count);
    kb_sort_doubles(times, c->times.count);
    trial->typical_p99 = kb_percentile_99(times, c->times.count);
    for (uint32_t part = 0; part < parts; part++)
        times[part] = kb_undisturbed_part(c, part, KB_NO_BLOCK);
    trial->median = kb_quantile(times, parts, 0.5); // which sorts them
    trial->p99 = kb_percentile_99(times, parts);
    for (uint32_t part = 0; part < parts; part++)
        c->parts.at[part].is_long_frame =
            kb_undisturbed_part(c, part, KB_NO_BLOCK) > LONG_FRAME * trial->p99;
    free(times);
    return KB_OK;
}

// Down to a multiple of 10, 100 or 1,000, whichever moves it by under 1% where it can.
static uint32_t round_size(double bodies) {
    uint32_t size = (uint32_t)fmin(fmax(bodies, FEWEST_BODIES), KB_MAX_ITEMS);
    return size - size % (size >= 100000 ? 1000 : size >= 10000 ? 100 : 10);
}

// A first iteration has the page faults, and each frame that followed another case is cold.
static bool is_decided(const kb_trial *trial) {
    double step = KB_FRAME_BUDGET / trial->p99;
    return step > LONG_STEP || step < 1 / FAR_TOO_SLOW ||
           trial->iterations >= (kb_trial_fits(trial) ? 2 : PATIENCE);
}

uint32_t kb_next_trial_size(const kb_headline *headline) {
    const kb_trial *last = &headline->trials[headline->trial_count - 1];
    double step = fmin(KB_FRAME_BUDGET / last->p99, LARGEST_STEP);
    if (!is_decided(last) || headline->trial_count == KB_MAX_TRIALS)
        return last->bodies;
    uint32_t size = round_size(last->bodies * step * (step > LONG_STEP ? 0.9 : 0.985));
    const kb_trial *best = kb_best_trial(headline);
    if (!best || size >= best->bodies * SMALLEST_STEP)
        return size;
    // Scaling from a size that is far too slow can fall below one that fits.
    double middle = sqrt((double)best->bodies * last->bodies);
    return middle >= best->bodies * SMALLEST_STEP ? round_size(middle) : last->bodies;
}

bool kb_needs_more_trials(const kb_headline *headline) {
    if (headline->trial_count == 0)
        return true;
    const kb_trial *best = kb_best_trial(headline);
    const kb_trial *last = &headline->trials[headline->trial_count - 1];
    return (!best || KB_FRAME_BUDGET / best->p99 > OWED_STEP) &&
           (!is_decided(last) || kb_next_trial_size(headline) != last->bodies);
}
