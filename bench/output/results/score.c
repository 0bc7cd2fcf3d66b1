// A score is a geometric mean of rates over the reference machine's, so the sums here are of
// logarithms. The cases of one round run within seconds of each other and meet the same noise, so
// the interval comes from how whole rounds differ, and never treats the cases as independent.
#include "output/results/score.h"

#include "common/student.h"

#include "output/results/files.h"

#include <math.h>
#include <string.h>

// A median's standard error over a mean's, for normal noise: the root of pi / 2.
#define MEDIAN_PENALTY 1.2533

typedef struct tally {
    uint32_t cases;
    uint32_t rounds; // the most repetitions that any case has
    bool unrepeated; // some case has only one
    double level;
    double offsets[KB_MAX_REPEAT]; // by round: how far the cases lay from their medians
} tally;

typedef struct scorer {
    kb_scores *scores;
    const kb_results *results;
    const kb_scored_work *work;
    uint32_t work_count;
    json_t *rates; // the reference machine's, by the case's name
    bool lacks_rate;
} scorer;

// A slow case has fewer repetitions than there are rounds, so its repetitions are used again in
// turn. Its offsets are scaled up, so that the interval reflects how few it really had.
static void add_case(tally *t, const kb_result *result, double reference_rate) {
    uint32_t count = result->samples.count;
    double median = kb_summarise(result, KB_ITEMS_PER_SECOND).median;
    t->cases++;
    t->unrepeated |= count < 2;
    t->level += log(median / reference_rate);
    double widening = sqrt((double)t->rounds / count);
    for (uint32_t round = 0; round < t->rounds; round++)
        t->offsets[round] +=
            widening * log(kb_sample_value(result, round % count, KB_ITEMS_PER_SECOND) / median);
}

static kb_estimate estimate(tally *t) {
    double value = KB_REFERENCE_SCORE * exp(t->level / t->cases);
    if (t->unrepeated)
        return (kb_estimate){.value = value};
    double deviation = kb_summarise_values(t->offsets, t->rounds).deviation / t->cases;
    double error = MEDIAN_PENALTY * deviation / sqrt(t->rounds);
    double factor = exp(kb_student_quantile(t->rounds - 1, 0.05) * error);
    return (kb_estimate){value, value / factor, value * factor};
}

static bool is_of_family(const char *workload, const char *family) {
    size_t length = strcspn(workload, ".");
    return length == strlen(family) && !strncmp(workload, family, length);
}

static void name_families(const scorer *s) {
    kb_scores *scores = s->scores;
    for (const kb_scored_work *work = s->work; work < s->work + s->work_count; work++) {
        uint32_t i = 0;
        while (i < scores->family_count && !is_of_family(work->workload, scores->families[i]))
            i++;
        if (i == scores->family_count && i < KB_MAX_FAMILIES)
            snprintf(scores->families[scores->family_count++], sizeof *scores->families, "%.*s",
                     (int)strcspn(work->workload, "."), work->workload);
    }
}

// Every kind of core is compared with the reference machine's one thread.
static double reference_rate(scorer *s, kb_case_key key) {
    char name[KB_NAME_SIZE];
    key.core_kind = 0;
    kb_name_case(&key, name, sizeof name);
    double rate = json_number_value(json_object_get(s->rates, name));
    s->lacks_rate |= rate <= 0;
    return rate > 0 ? rate : 1;
}

// `setting` has the threads and the kind of core. A NULL `family` is all of them. The value is 0
// when a case is missing or wrong.
static kb_estimate estimate_family(scorer *s, kb_case_key setting, const char *family) {
    tally t = {0};
    for (uint32_t i = 0; i < s->results->list.count; i++)
        if (s->results->list.at[i]->samples.count > t.rounds)
            t.rounds = s->results->list.at[i]->samples.count;
    for (const kb_scored_work *work = s->work; work < s->work + s->work_count; work++) {
        if (family && !is_of_family(work->workload, family))
            continue;
        uint32_t first = setting.threads == KB_ALL_THREADS ? work->sizes.count - 1 : 0;
        for (uint32_t i = first; i < work->sizes.count; i++) {
            setting.workload = work->workload;
            setting.size = work->sizes.values[i];
            const kb_result *result = kb_find_result(s->results, &setting);
            if (!result || result->samples.count == 0)
                return (kb_estimate){0};
            add_case(&t, result, reference_rate(s, setting));
        }
    }
    return t.cases ? estimate(&t) : (kb_estimate){0};
}

static kb_score score_setting(scorer *s, uint32_t threads, uint32_t core_kind) {
    kb_case_key setting = {.isa = KB_ISA_BEST, .threads = threads, .core_kind = core_kind};
    kb_score score = {.whole = estimate_family(s, setting, NULL)};
    for (uint32_t i = 0; i < s->scores->family_count; i++)
        score.families[i] = estimate_family(s, setting, s->scores->families[i]);
    return score;
}

static const char *find_absence(const scorer *s, json_t *reference) {
    for (uint32_t i = 0; i < s->results->list.count; i++)
        if (kb_is_wrong(s->results->list.at[i]))
            return "A result was wrong.";
    if (s->scores->one_thread.whole.value == 0 || s->scores->all_threads.whole.value == 0)
        return "This run leaves out some of the scored cases.";
    json_int_t version = json_integer_value(json_object_get(reference, "suite_version"));
    if (s->lacks_rate || version != KB_SUITE_VERSION)
        return "datasets/reference.json lacks the reference machine's rates for this version of "
               "the suite.";
    return NULL;
}

void kb_compute_scores(kb_scores *scores, const kb_results *results, const kb_scored_work *work,
                       uint32_t work_count, json_t *reference) {
    *scores = (kb_scores){0};
    scorer s = {scores, results, work, work_count, json_object_get(reference, "rates"), false};
    name_families(&s);
    scores->one_thread = score_setting(&s, 1, 0);
    scores->all_threads = score_setting(&s, KB_ALL_THREADS, 0);
    for (uint32_t kind = 0; kind < KB_MAX_CORE_KINDS; kind++)
        scores->core_kinds[kind] = score_setting(&s, 1, kind + 1);
    const char *machine = json_string_value(json_object_get(reference, "machine"));
    snprintf(scores->reference, sizeof scores->reference, "%s", machine ? machine : "unnamed");
    const char *absence = find_absence(&s, reference);
    if (absence) {
        *scores = (kb_scores){0};
        snprintf(scores->absence, sizeof scores->absence, "%s", absence);
    }
}

const kb_trial *kb_best_trial(const kb_headline *headline) {
    const kb_trial *best = NULL;
    for (uint32_t i = 0; i < headline->trial_count; i++) {
        const kb_trial *trial = &headline->trials[i];
        if (trial->fits && (!best || trial->bodies > best->bodies))
            best = trial;
    }
    return best;
}
