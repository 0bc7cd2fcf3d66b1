#include "common/options/values.h"

#include "common/text.h"

#include <errno.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>

#define MAX_CPUS 8192

bool kb_read_number(const char *text, uint64_t least, uint64_t most, uint64_t *number,
                    kb_error *error) {
    if (!*text || text[strspn(text, "0123456789")])
        return kb_fail(error, "\"%s\" is not a whole number from %s to %s", text,
                       kb_count_text(least).text, kb_count_text(most).text);
    errno = 0;
    *number = strtoull(text, NULL, 10);
    if (errno || *number > most)
        return kb_fail(error, "%s is past the limit of %s", text, kb_count_text(most).text);
    if (*number < least)
        return kb_fail(error, "must be at least %s, not %s", kb_count_text(least).text, text);
    return true;
}

bool kb_read_pattern(const char *text, kb_error *error) {
    regex_t pattern;
    int code = regcomp(&pattern, text, REG_EXTENDED | REG_NOSUB);
    if (!code) {
        regfree(&pattern);
        return true;
    }
    char cause[128];
    regerror(code, &pattern, cause, sizeof cause);
    return kb_fail(error, "\"%s\" is not a regular expression: %s", text, cause);
}

bool kb_pattern_matches(const char *text, const char *name) {
    regex_t pattern;
    if (regcomp(&pattern, text, REG_EXTENDED | REG_NOSUB))
        return false;
    bool matches = !regexec(&pattern, name, 0, NULL, 0);
    regfree(&pattern);
    return matches;
}

bool kb_filter_passes(const kb_options *options, const char *name) {
    return !options->filter || kb_pattern_matches(options->filter, name);
}

bool kb_list_add(kb_list *list, uint32_t value) {
    for (uint32_t i = 0; i < list->count; i++)
        if (list->values[i] == value)
            return true;
    if (list->count == KB_MAX_LIST)
        return false;
    list->values[list->count++] = value;
    return true;
}

typedef bool read_item_fn(char *item, kb_options *options, kb_error *error);

static bool read_items(const char *text, read_item_fn *read_item, kb_options *options,
                       kb_error *error) {
    char *copy = strdup(text);
    bool fine = copy || kb_fail(error, "out of memory");
    for (char *rest = copy; fine && rest;)
        fine = read_item(strsep(&rest, ","), options, error);
    free(copy);
    return fine;
}

static bool add(kb_list *list, uint64_t value, kb_error *error) {
    return kb_list_add(list, (uint32_t)value) ||
           kb_fail(error, "more values than the limit of %d", KB_MAX_LIST);
}

static bool read_size(char *item, kb_options *options, kb_error *error) {
    uint64_t size = 0;
    if (item[0] == '0' && item[1])
        return kb_fail(error, "\"%s\" is not a size: commas separate sizes, so write 10000", item);
    return kb_read_number(item, 1, KB_MAX_ITEMS, &size, error) && add(&options->sizes, size, error);
}

bool kb_read_sizes(const char *text, kb_options *options, kb_error *error) {
    return read_items(text, read_size, options, error);
}

static bool read_thread_count(char *item, kb_options *options, kb_error *error) {
    uint64_t count = KB_ALL_THREADS;
    return (!strcmp(item, "all") || kb_read_number(item, 1, KB_MAX_THREADS, &count, error)) &&
           add(&options->threads, count, error);
}

bool kb_read_threads(const char *text, kb_options *options, kb_error *error) {
    return read_items(text, read_thread_count, options, error);
}

static bool read_core_count(char *item, kb_options *options, kb_error *error) {
    uint64_t count = 0;
    return kb_read_number(item, 2, KB_MAX_THREADS, &count, error) &&
           add(&options->model, count, error);
}

bool kb_read_model(const char *text, kb_options *options, kb_error *error) {
    return read_items(text, read_core_count, options, error);
}

static kb_text usable_isas(void) {
    kb_text names = {{0}};
    size_t length = 0;
    for (kb_isa isa = KB_ISA_SCALAR; isa < KB_ISA_COUNT; isa++)
        if (kb_isa_usable(isa))
            length += (size_t)snprintf(names.text + length, sizeof names.text - length, "%s%s",
                                       length ? ", " : "", kb_isa_name(isa));
    return names;
}

static bool read_isa(char *item, kb_options *options, kb_error *error) {
    if (!strcmp(item, "all")) {
        for (kb_isa isa = KB_ISA_SCALAR; isa < KB_ISA_COUNT; isa++)
            if (kb_isa_usable(isa))
                kb_list_add(&options->isas, isa);
        return true;
    }
    for (kb_isa isa = KB_ISA_BEST; isa < KB_ISA_COUNT; isa++) {
        if (strcmp(item, kb_isa_name(isa)) != 0)
            continue;
        if (isa != KB_ISA_BEST && !kb_isa_usable(isa))
            return kb_fail(error, "this CPU cannot run %s; it has %s", item, usable_isas().text);
        return add(&options->isas, isa, error);
    }
    return kb_fail(error, "unknown instruction set \"%s\"; choose from %s, best and all", item,
                   usable_isas().text);
}

bool kb_read_isas(const char *text, kb_options *options, kb_error *error) {
    return read_items(text, read_isa, options, error);
}

static bool is_among(uint64_t cpu, const uint32_t *cpus, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        if (cpus[i] == cpu)
            return true;
    return false;
}

// "3" or "0-7".
static bool read_cpu_range(char *item, kb_options *options, kb_error *error) {
    char *rest = item;
    uint64_t first = 0;
    if (!kb_read_number(strsep(&rest, "-"), 0, MAX_CPUS - 1, &first, error))
        return kb_fail(error, "%s; give none, cores or a list such as 0,2,4-7", error->text);
    uint64_t last = first;
    if (rest && !kb_read_number(rest, first, MAX_CPUS - 1, &last, error))
        return kb_fail(error, "the end of the range from %s: %s", item, error->text);

    uint32_t allowed[MAX_CPUS];
    uint32_t allowed_count = kb_allowed_cpus(allowed, MAX_CPUS);
    allowed_count = allowed_count < MAX_CPUS ? allowed_count : MAX_CPUS;
    kb_pin *pin = &options->pin;
    for (uint32_t cpu = (uint32_t)first; cpu <= last; cpu++) {
        if (!is_among(cpu, allowed, allowed_count))
            return kb_fail(error, "CPU %u is not one that this process may use", cpu);
        if (is_among(cpu, pin->cpus, pin->cpu_count))
            return kb_fail(error, "CPU %u is listed twice", cpu);
        if (pin->cpu_count == KB_MAX_THREADS)
            return kb_fail(error, "more CPUs than the limit of 1,024");
        pin->cpus[pin->cpu_count++] = cpu;
    }
    return true;
}

bool kb_read_pin(const char *text, kb_options *options, kb_error *error) {
    options->pin.cpu_count = 0;
    if (!strcmp(text, "none") || !strcmp(text, "cores")) {
        options->pin.mode = text[0] == 'n' ? KB_PIN_NONE : KB_PIN_CORES;
        return true;
    }
    options->pin.mode = KB_PIN_LIST;
    return read_items(text, read_cpu_range, options, error);
}
