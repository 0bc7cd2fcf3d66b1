// A score is a geometric mean of rates over the reference machine's, so the sums here are of
// logarithms. The families weigh the same, and so do the cases within a family.
//
// The interval is Student's, with the variance from a block jackknife: the score is
// worked out again without each fifth of the run. One disturbance meets all the cases of a block,
// so they are never treated as independent.
#include "scoring/scores.h"

#include "common/student.h"
#include "scoring/contention.h"
#include "scoring/estimator.h"

#include <math.h>
#include <string.h>

// Means over some cases.
typedef struct tally {
    double levels[KB_BLOCKS + 1]; // by the block that is left out, and last with none
    double typical_level;
    double disturbed;
    bool unrepeated; // some case has only one iteration
} tally;

double kb_reference_rate_of(const kb_timed_case *c) {
    for (const kb_reference_rate *r = kb_reference.rates; r->workload; r++)
        if (r->size == c->size && !strcmp(r->workload, c->workload->name))
            return kb_reference.suite_version == KB_SUITE_VERSION ? r->rate : 0;
    return 0;
}

static tally tally_case(const kb_timed_case *c) {
    double reference = kb_reference_rate_of(c);
    tally t = {.typical_level = log(kb_typical_rate(c) / reference),
               .unrepeated = c->iterations < 2};
    for (uint32_t block = 0; block <= KB_BLOCKS; block++)
        t.levels[block] =
            log(kb_undisturbed_rate(c, t.unrepeated ? KB_NO_BLOCK : block) / reference);
    for (size_t part = 0; part < c->parts.count; part++)
        if (!kb_is_quiet(c->setting, c->parts.at[part].least))
            t.disturbed += 1 / (double)c->parts.count;
    return t;
}

// Updates a running mean with its `count`th member.
static void add_to_mean(tally *mean, const tally *member, uint32_t count) {
    for (uint32_t block = 0; block <= KB_BLOCKS; block++)
        mean->levels[block] += (member->levels[block] - mean->levels[block]) / count;
    mean->typical_level += (member->typical_level - mean->typical_level) / count;
    mean->disturbed += (member->disturbed - mean->disturbed) / count;
    mean->unrepeated |= member->unrepeated;
}

static kb_estimate estimate(const tally *t) {
    double value = KB_REFERENCE_SCORE * exp(t->levels[KB_NO_BLOCK]);
    if (t->unrepeated)
        return (kb_estimate){.value = value};
    double mean = 0;
    for (uint32_t block = 0; block < KB_BLOCKS; block++)
        mean += t->levels[block] / KB_BLOCKS;
    double squares = 0;
    for (uint32_t block = 0; block < KB_BLOCKS; block++)
        squares += (t->levels[block] - mean) * (t->levels[block] - mean);
    double error = sqrt(squares * (KB_BLOCKS - 1) / KB_BLOCKS);
    double factor = exp(kb_student_quantile(KB_BLOCKS - 1, 0.05) * error);
    return (kb_estimate){value, value / factor, value * factor};
}

static bool is_of_family(const kb_workload *workload, const char *family) {
    size_t length = strcspn(workload->name, ".");
    return length == strlen(family) && !strncmp(workload->name, family, length);
}

static void score_setting(const kb_scoring *scoring, kb_setting *setting) {
    tally whole = {0};
    uint32_t families = 0;
    for (uint32_t i = 0; i < scoring->family_count; i++) {
        tally family = {0};
        uint32_t cases = 0;
        for (size_t j = 0; j < scoring->cases.count; j++) {
            const kb_timed_case *c = &scoring->cases.at[j];
            if (c->setting != setting || c->headline ||
                !is_of_family(c->workload, scoring->families[i]))
                continue;
            tally one = tally_case(c);
            add_to_mean(&family, &one, ++cases);
        }
        if (cases == 0)
            continue;
        setting->families[i] = estimate(&family);
        add_to_mean(&whole, &family, ++families);
    }
    setting->score = estimate(&whole);
    setting->typical_score = KB_REFERENCE_SCORE * exp(whole.typical_level);
    setting->disturbed = whole.disturbed;
}

void kb_withdraw_scores(kb_scoring *scoring) {
    scoring->absence = "A result was wrong.";
    scoring->headlines[0].trial_count = scoring->headlines[1].trial_count = 0;
}

void kb_compute_scores(kb_scoring *scoring) {
    if (scoring->family_count == 0)
        scoring->absence = KB_INCOMPLETE_RUN;
    for (size_t i = 0; i < scoring->cases.count; i++) {
        const kb_timed_case *c = &scoring->cases.at[i];
        if (c->fault[0]) {
            kb_withdraw_scores(scoring);
            return;
        }
        if (!c->headline && kb_reference_rate_of(c) <= 0)
            scoring->absence = "datasets/reference.json lacks the reference machine's rates for "
                               "this version of the suite.";
    }
    for (size_t i = 0; i < scoring->settings.count && !scoring->absence; i++)
        score_setting(scoring, &scoring->settings.at[i]);
}
