#include "results/results.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#define WIDE_SPREAD 0.1

void kb_name_case(const kb_case_key *key, char *name, size_t size) {
    char threads[16] = "all";
    if (key->threads != KB_ALL_THREADS)
        snprintf(threads, sizeof threads, "%u", key->threads);
    char core[24] = "";
    if (key->core_kind)
        snprintf(core, sizeof core, "/core:%u", key->core_kind);
    snprintf(name, size, "%s/size:%u/%s:%s/threads:%s%s%s%s", key->workload, key->size,
             key->engine ? "engine" : "isa", key->engine ? key->engine : kb_isa_name(key->isa),
             threads, key->variant ? "/variant:" : "", key->variant ? key->variant : "", core);
}

kb_result *kb_add_result(kb_results *results, const kb_case_key *key, const char *unit) {
    kb_result **items = realloc(results->items, (results->count + 1) * sizeof(kb_result *));
    if (!items)
        return NULL;
    results->items = items;
    kb_result *result = malloc(sizeof *result);
    if (!result)
        return NULL;
    *result = (kb_result){.key = *key, .unit = unit};
    kb_name_case(key, result->name, sizeof result->name);
    items[results->count++] = result;
    return result;
}

void kb_free_results(kb_results *results) {
    for (uint32_t i = 0; i < results->count; i++) {
        free(results->items[i]->samples);
        free(results->items[i]->frames);
        free(results->items[i]);
    }
    free(results->items);
    *results = (kb_results){0};
}

const kb_result *kb_find_result(const kb_results *results, const kb_case_key *key) {
    char name[KB_NAME_SIZE];
    kb_name_case(key, name, sizeof name);
    for (uint32_t i = 0; i < results->count; i++)
        if (!strcmp(results->items[i]->name, name))
            return results->items[i];
    return NULL;
}

bool kb_add_frame(kb_result *result, double seconds) {
    if (result->frame_count == result->frame_room) {
        uint32_t room = result->frame_room ? 2 * result->frame_room : 256;
        double *frames = room ? realloc(result->frames, room * sizeof *frames) : NULL;
        if (!frames)
            return false;
        result->frames = frames;
        result->frame_room = room;
    }
    result->frames[result->frame_count++] = seconds;
    return true;
}

bool kb_add_sample(kb_result *result, const kb_sample *sample) {
    if (kb_is_wrong(result))
        return true;
    if (result->sample_count == KB_MAX_REPEAT)
        return false;
    kb_sample *samples = realloc(result->samples, (result->sample_count + 1) * sizeof *samples);
    if (!samples)
        return false;
    result->samples = samples;
    samples[result->sample_count++] = *sample;
    return true;
}

int kb_find_counter(const kb_result *result, const char *name) {
    for (uint32_t i = 0; i < result->counter_count; i++)
        if (!strcmp(result->counter_names[i], name))
            return (int)i;
    return -1;
}

bool kb_set_counter(kb_result *result, kb_sample *sample, const char *name, double value) {
    int index = kb_find_counter(result, name);
    if (index < 0) {
        if (result->counter_count == KB_MAX_COUNTERS)
            return false;
        index = (int)result->counter_count++;
        snprintf(result->counter_names[index], sizeof *result->counter_names, "%s", name);
    }
    sample->counters[index] = value;
    return true;
}

void kb_mark_wrong(kb_result *result, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(result->fault, sizeof result->fault, format, arguments);
    va_end(arguments);
    result->sample_count = 0;
    result->counter_count = 0;
    result->frame_count = 0;
}

kb_exit kb_final_status(const kb_results *results, bool written, const kb_error *error) {
    kb_exit status = written ? KB_EXIT_OK : KB_EXIT_BAD_INPUT;
    for (uint32_t i = 0; i < results->count; i++) {
        const kb_result *result = results->items[i];
        if (!kb_is_wrong(result))
            continue;
        kb_error line;
        kb_describe_error(&line, "%s: wrong result: %s", result->name, result->fault);
        fflush(stdout);
        kb_print_error(&line);
        status = KB_EXIT_WRONG_RESULT;
    }
    if (status == KB_EXIT_WRONG_RESULT && !written)
        kb_print_error(error);
    return status;
}

double kb_sample_value(const kb_result *result, uint32_t repetition, int quantity) {
    const kb_sample *sample = &result->samples[repetition];
    switch (quantity) {
    case KB_SECONDS:
        return sample->seconds;
    case KB_CPU_SECONDS:
        return sample->cpu_seconds;
    case KB_ITEMS_PER_SECOND:
        return sample->seconds > 0 ? (double)result->items / sample->seconds : 0;
    default:
        return sample->counters[quantity];
    }
}

static int compare_doubles(const void *first, const void *second) {
    double a = *(const double *)first;
    double b = *(const double *)second;
    return (a > b) - (a < b);
}

kb_summary kb_summarise_values(double *values, uint32_t count) {
    kb_summary summary = {0};
    for (uint32_t i = 0; i < count; i++)
        summary.mean += values[i] / count;
    if (isnan(summary.mean))
        return (kb_summary){NAN, NAN, NAN, NAN};
    qsort(values, count, sizeof *values, compare_doubles);
    summary.median = (values[(count - 1) / 2] + values[count / 2]) / 2;
    double squares = 0;
    for (uint32_t i = 0; i < count; i++)
        squares += (values[i] - summary.mean) * (values[i] - summary.mean);
    summary.deviation = count > 1 ? sqrt(squares / (count - 1)) : 0;
    summary.variation = summary.mean > 0 ? summary.deviation / summary.mean : 0;
    return summary;
}

kb_summary kb_summarise(const kb_result *result, int quantity) {
    uint32_t count = result->sample_count;
    if (count == 0)
        return (kb_summary){0};
    double values[KB_MAX_REPEAT];
    for (uint32_t i = 0; i < count; i++)
        values[i] = kb_sample_value(result, i, quantity);
    return kb_summarise_values(values, count);
}

double kb_counter_median(const kb_result *result, const char *name) {
    int index = kb_find_counter(result, name);
    return index >= 0 ? kb_summarise(result, index).median : 0;
}

kb_frame_summary kb_summarise_frames(const kb_result *result) {
    uint32_t count = result->frame_count;
    double *sorted = count ? malloc(count * sizeof *sorted) : NULL;
    if (!sorted)
        return (kb_frame_summary){0};
    memcpy(sorted, result->frames, count * sizeof *sorted);
    kb_frame_summary summary = {count, kb_summarise_values(sorted, count).median, 0};
    if (result->has_percentile && count >= 100)
        summary.p99 = sorted[count - 1 - count / 100];
    free(sorted);
    return summary;
}

void kb_warn_of_spread(kb_results *results) {
    uint32_t wide = 0;
    double widest = 0;
    const char *name = NULL;
    for (uint32_t i = 0; i < results->count; i++) {
        double spread = kb_summarise(results->items[i], KB_ITEMS_PER_SECOND).variation;
        wide += spread > WIDE_SPREAD;
        if (spread > widest) {
            widest = spread;
            name = results->items[i]->name;
        }
    }
    if (wide)
        kb_warn(&results->warnings, "spread",
                "The spread is over %.0f%% in %u of %u cases, and %.0f%% in %s.", 100 * WIDE_SPREAD,
                wide, results->count, 100 * widest, name);
}
