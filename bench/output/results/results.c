#include "output/results/results.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

void kb_name_case(const kb_case_key *key, char *name, size_t size) {
    char threads[16] = "all";
    if (key->threads != KB_ALL_THREADS)
        snprintf(threads, sizeof threads, "%u", key->threads);
    char core[24] = "";
    if (key->core_kind)
        snprintf(core, sizeof core, "/core:%u", key->core_kind);
    snprintf(name, size, "%s/size:%u/%s:%s/threads:%s%s%s%s%s%s%s%s", key->workload, key->size,
             key->engine ? "engine" : "isa", key->engine ? key->engine : kb_isa_name(key->isa),
             threads, key->variant ? "/variant:" : "", key->variant ? key->variant : "", core,
             key->mesh ? "/mesh:" : "", key->mesh ? key->mesh : "", key->capture ? "/capture:" : "",
             key->capture ? key->capture : "");
}

kb_result *kb_add_result(kb_results *results, const kb_case_key *key, const char *unit) {
    if (KB_RESERVE_MORE(&kb_heap, results->list, 1) != KB_OK)
        return NULL;
    kb_result *result = malloc(sizeof *result);
    if (!result)
        return NULL;
    *result = (kb_result){.key = *key, .unit = unit};
    kb_name_case(key, result->name, sizeof result->name);
    KB_PUSH(results->list) = result;
    return result;
}

void kb_free_results(kb_results *results) {
    for (uint32_t i = 0; i < results->list.count; i++) {
        KB_FREE_ARRAY(&kb_heap, results->list.at[i]->samples);
        KB_FREE_ARRAY(&kb_heap, results->list.at[i]->frames);
        free(results->list.at[i]);
    }
    KB_FREE_ARRAY(&kb_heap, results->list);
    *results = (kb_results){0};
}

const kb_result *kb_find_result(const kb_results *results, const kb_case_key *key) {
    char name[KB_NAME_SIZE];
    kb_name_case(key, name, sizeof name);
    for (uint32_t i = 0; i < results->list.count; i++)
        if (!strcmp(results->list.at[i]->name, name))
            return results->list.at[i];
    return NULL;
}

bool kb_add_frame(kb_result *result, double seconds) {
    return KB_APPEND(&kb_heap, result->frames, &seconds, 1) == KB_OK;
}

bool kb_add_sample(kb_result *result, const kb_sample *sample) {
    if (kb_is_wrong(result))
        return true;
    return result->samples.count < KB_MAX_REPEAT &&
           KB_APPEND(&kb_heap, result->samples, sample, 1) == KB_OK;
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
    result->samples.count = 0;
    result->counter_count = 0;
    result->frames.count = 0;
}

kb_exit kb_final_status(const kb_results *results, bool written, const kb_error *error) {
    kb_exit status = written ? KB_EXIT_OK : KB_EXIT_BAD_INPUT;
    for (uint32_t i = 0; i < results->list.count; i++) {
        const kb_result *result = results->list.at[i];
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
