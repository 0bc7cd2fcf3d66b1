#include "measuring/timing/settings.h"

#include "common/options/values.h"
#include "common/output.h"
#include "common/text.h"
#include "measuring/timing/shim.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define MAX_SECONDS 86400
#define MAX_ITERATIONS 1000000000

// The limits leave room, inside the promised 3 minutes and 30 s, for a machine that slows down.
static const kb_method full_method = {.repetitions = KB_DEFAULT_REPETITIONS,
                                      .sample_seconds = 0.08,
                                      .time_limit = 165,
                                      .percentiles = true};
static const kb_method quick_method = {.repetitions = 3, .sample_seconds = 0.03, .time_limit = 14};

typedef enum flag {
    FILTER,
    LIST_TESTS,
    MIN_TIME,
    MIN_WARMUP_TIME,
    REPETITIONS,
    DRY_RUN,
    RANDOM_INTERLEAVING,
    REPORT_AGGREGATES_ONLY,
    DISPLAY_AGGREGATES_ONLY,
    FORMAT,
    OUT,
    OUT_FORMAT,
    TIME_UNIT,
    CONTEXT,
    COLOR,
    COUNTERS_TABULAR,
    PERF_COUNTERS,
    FLAG_COUNT,
} flag;

static const char *const flag_names[FLAG_COUNT] = {
    [FILTER] = "--benchmark_filter",
    [LIST_TESTS] = "--benchmark_list_tests",
    [MIN_TIME] = "--benchmark_min_time",
    [MIN_WARMUP_TIME] = "--benchmark_min_warmup_time",
    [REPETITIONS] = "--benchmark_repetitions",
    [DRY_RUN] = "--benchmark_dry_run",
    [RANDOM_INTERLEAVING] = "--benchmark_enable_random_interleaving",
    [REPORT_AGGREGATES_ONLY] = "--benchmark_report_aggregates_only",
    [DISPLAY_AGGREGATES_ONLY] = "--benchmark_display_aggregates_only",
    [FORMAT] = "--benchmark_format",
    [OUT] = "--benchmark_out",
    [OUT_FORMAT] = "--benchmark_out_format",
    [TIME_UNIT] = "--benchmark_time_unit",
    [CONTEXT] = "--benchmark_context",
    [COLOR] = "--benchmark_color",
    [COUNTERS_TABULAR] = "--benchmark_counters_tabular",
    [PERF_COUNTERS] = "--benchmark_perf_counters",
};

typedef struct reader {
    kb_settings *settings;
    kb_destination display, out;
    bool aggregates_only;
    kb_error *error;
} reader;

static bool read_switch(const char *text, bool *value, kb_error *error) {
    const char *const words[] = {"false", "true", "no", "yes", "off", "on", "0", "1", "auto", ""};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
        if (!strcasecmp(text, words[i])) {
            *value = i % 2;
            return true;
        }
    }
    return kb_fail(error, "\"%s\" is neither true nor false", text);
}

static bool read_seconds(const char *text, double *seconds, kb_error *error) {
    char *end = NULL;
    *seconds = strtod(text, &end);
    bool is_time = end != text && (!*end || !strcmp(end, "s"));
    return (is_time && *seconds >= 0 && *seconds <= MAX_SECONDS) ||
           kb_fail(error, "\"%s\" is not a time of 0 to 86,400 seconds, such as 0.5s", text);
}

// "0.5", "0.5s", or "100x" for a number of iterations.
static bool read_min_time(const char *text, kb_method *method, kb_error *error) {
    size_t length = strlen(text);
    method->time_limit = 0;
    if (length > 0 && text[length - 1] == 'x') {
        char digits[32];
        snprintf(digits, sizeof digits, "%.*s", (int)length - 1, text);
        return kb_read_number(digits, 1, MAX_ITERATIONS, &method->iterations, error);
    }
    bool fine = read_seconds(text, &method->min_seconds, error);
    method->iterations = method->min_seconds == 0;
    return fine;
}

static bool read_repetitions(const char *text, kb_method *method, kb_error *error) {
    uint64_t count = 0;
    bool fine = kb_read_number(text, 1, KB_MAX_REPEAT, &count, error);
    method->repetitions = (uint32_t)count;
    method->time_limit = 0;
    return fine;
}

static bool read_format(const char *text, kb_format *format, kb_error *error) {
    const char *const names[] = {
        [KB_FORMAT_TABLE] = "console", [KB_FORMAT_JSON] = "json", [KB_FORMAT_CSV] = "csv"};
    for (*format = KB_FORMAT_TABLE; *format <= KB_FORMAT_CSV; ++*format)
        if (!strcmp(text, names[*format]))
            return true;
    return kb_fail(error, "\"%s\" is not console, json or csv", text);
}

static bool read_time_unit(const char *text, kb_settings *settings, kb_error *error) {
    settings->time_unit = text;
    return !strcmp(text, "ns") || !strcmp(text, "us") || !strcmp(text, "ms") ||
           !strcmp(text, "s") || kb_fail(error, "\"%s\" is not ns, us, ms or s", text);
}

// "key=value,key=value"
static bool read_context(const char *text, json_t *context, kb_error *error) {
    do {
        size_t length = strcspn(text, ",");
        size_t key = strcspn(text, "=");
        if (key == 0 || key >= length ||
            json_object_setn_new(context, text, key,
                                 json_stringn(text + key + 1, length - key - 1)))
            return kb_fail(error, "\"%.*s\" is not KEY=VALUE in UTF-8", (int)length, text);
        text += length;
    } while (*text++);
    return true;
}

static bool read_flag(reader *r, flag which, const char *text) {
    kb_settings *settings = r->settings;
    kb_method *method = &settings->method;
    bool no_effect = false;
    switch (which) {
    case FILTER:
        settings->name_filter = strcmp(text, "all") ? text : NULL;
        return kb_read_pattern(text + (*text == '-'), r->error);
    case LIST_TESTS:
        return read_switch(text, &settings->list_only, r->error);
    case MIN_TIME:
        return read_min_time(text, method, r->error);
    case MIN_WARMUP_TIME:
        return read_seconds(text, &method->warmup_seconds, r->error);
    case REPETITIONS:
        return read_repetitions(text, method, r->error);
    case DRY_RUN:
        return read_switch(text, &settings->dry_run, r->error);
    case RANDOM_INTERLEAVING:
        return read_switch(text, &method->shuffle, r->error);
    case REPORT_AGGREGATES_ONLY:
        return read_switch(text, &r->aggregates_only, r->error);
    case DISPLAY_AGGREGATES_ONLY:
        return read_switch(text, &r->display.aggregates_only, r->error);
    case FORMAT:
        return read_format(text, &r->display.format, r->error);
    case OUT:
        r->out.path = text;
        return *text || kb_fail(r->error, "needs a file, as --benchmark_out=FILE");
    case OUT_FORMAT:
        return read_format(text, &r->out.format, r->error);
    case TIME_UNIT:
        return read_time_unit(text, settings, r->error);
    case CONTEXT:
        return read_context(text, settings->context, r->error);
    case COLOR:
    case COUNTERS_TABULAR: // the table has no colour, and always has columns
        return read_switch(text, &no_effect, r->error);
    default:
        return kb_fail(r->error, "not supported: it would count untimed work, on one thread only");
    }
}

static bool read_argument(reader *r, const char *argument) {
    char name[64];
    size_t length = strcspn(argument, "=");
    snprintf(name, sizeof name, "%.*s", (int)length, argument);
    for (flag which = 0; which < FLAG_COUNT; which++)
        if (!strcmp(name, flag_names[which]))
            return read_flag(r, which, argument + length + (argument[length] == '=')) ||
                   kb_fail(r->error, "%s: %s", name, r->error->text);
    return kb_fail(r->error, "%s: unknown flag%s", name,
                   kb_suggestion(kb_nearest_word(name, flag_names, FLAG_COUNT), "", "").text);
}

static bool add_destination(reader *r, kb_destination destination) {
    kb_settings *settings = r->settings;
    if (!destination.path)
        return true;
    for (uint32_t i = 0; i < settings->destination_count; i++)
        if (kb_same_output(destination.path, settings->destinations[i].path))
            return kb_fail(r->error, "%s: two outputs cannot go to the same place",
                           destination.path);
    destination.aggregates_only |= r->aggregates_only;
    settings->destinations[settings->destination_count++] = destination;
    return kb_output_check(destination.path, r->error);
}

static bool choose_destinations(reader *r, const kb_options *options) {
    if (kb_is_input(options, r->out.path))
        return kb_fail(r->error, "%s: the output would replace the input", r->out.path);
    if (kb_same_output(r->out.path, options->html) || kb_same_output(r->out.path, options->trace))
        return kb_fail(r->error, "%s: two outputs cannot go to the same place", r->out.path);
    bool page_on_stdout = kb_is_stdout(options->html) || kb_is_stdout(options->trace);
    if (page_on_stdout && r->display.format != KB_FORMAT_TABLE)
        return kb_fail(r->error, "-: two outputs cannot go to the same place");
    bool stdout_taken = page_on_stdout || !kb_stdout_is_free(options) || kb_is_stdout(r->out.path);
    if (stdout_taken && r->display.format == KB_FORMAT_TABLE)
        r->display.path = NULL;
    return add_destination(r, r->display) && add_destination(r, r->out) &&
           add_destination(r, (kb_destination){options->json, KB_FORMAT_JSON, false}) &&
           add_destination(r, (kb_destination){options->csv, KB_FORMAT_CSV, false});
}

bool kb_read_settings(const kb_options *options, kb_settings *settings, kb_error *error) {
    bool quick = options->given & KB_OPTION_QUICK;
    kb_clock_facts clock = kb_read_clock_facts();
    *settings = (kb_settings){
        .method = quick ? quick_method : full_method,
        .context = json_pack("{si sb sb}", "mhz_per_cpu", (int)(clock.mhz + 0.5),
                             "cpu_scaling_enabled", clock.frequency_scaling, "quick", quick),
    };
    if (!settings->context)
        return kb_fail(error, "out of memory");
    reader r = {.settings = settings,
                .display = {.path = "-", .format = KB_FORMAT_TABLE},
                .out = {.format = KB_FORMAT_JSON},
                .error = error};
    for (uint32_t i = 0; i < options->benchmark_flag_count; i++)
        if (!read_argument(&r, options->benchmark_flags[i]))
            return false;
    if (options->repeat) {
        settings->method.repetitions = options->repeat;
        settings->method.time_limit = 0;
    }
    if (settings->dry_run)
        settings->method = (kb_method){.repetitions = 1, .iterations = 1};
    return choose_destinations(&r, options);
}

void kb_free_settings(kb_settings *settings) {
    json_decref(settings->context);
    settings->context = NULL;
}

bool kb_name_is_selected(const kb_settings *settings, const char *name) {
    const char *filter = settings->name_filter;
    bool negated = filter && *filter == '-';
    return !filter || kb_pattern_matches(filter + negated, name) != negated;
}
