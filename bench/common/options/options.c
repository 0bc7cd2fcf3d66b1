#include "common/options/options.h"

#include "common/options/values.h"
#include "common/output.h"
#include "common/text.h"

#include <stdlib.h>
#include <string.h>

#define BENCHMARK_PREFIX "--benchmark_"

static bool read_filter(const char *text, kb_options *options, kb_error *error) {
    options->filter = text;
    return kb_read_pattern(text, error);
}

static bool read_count(const char *text, uint32_t least, uint32_t most, uint32_t *count,
                       kb_error *error) {
    uint64_t number = 0;
    bool fine = kb_read_number(text, least, most, &number, error);
    *count = (uint32_t)number;
    return fine;
}

static bool read_repeat(const char *text, kb_options *options, kb_error *error) {
    return read_count(text, 1, KB_MAX_REPEAT, &options->repeat, error);
}

static bool read_steps(const char *text, kb_options *options, kb_error *error) {
    return read_count(text, 0, UINT32_MAX, &options->steps, error);
}

static bool read_seed(const char *text, kb_options *options, kb_error *error) {
    return kb_read_number(text, 0, UINT64_MAX, &options->seed, error);
}

static bool read_iterations(const char *text, kb_options *options, kb_error *error) {
    return read_count(text, 1, UINT32_MAX, &options->iterations, error);
}

static bool read_seconds(const char *text, kb_options *options, kb_error *error) {
    return read_count(text, 1, 24 * 60 * 60, &options->seconds, error);
}

static bool read_threshold(const char *text, kb_options *options, kb_error *error) {
    char *end;
    options->threshold = strtod(text, &end);
    bool whole = end > text && (!*end || !strcmp(end, "%"));
    return (whole && options->threshold >= 0 && options->threshold < 100) ||
           kb_fail(error, "%s is not a percentage from 0 to under 100, such as 5 or 2.5%%", text);
}

static bool read_mesh(const char *text, kb_options *options, kb_error *error) {
    if (options->mesh_count == KB_MAX_LIST)
        return kb_fail(error, "more files than the limit of %d", KB_MAX_LIST);
    options->meshes[options->mesh_count++] = text;
    return true;
}

static bool read_event(const char *text, kb_options *options, kb_error *error) {
    kb_raw_events *events = &options->raw_events;
    if (events->count == KB_MAX_RAW_EVENTS)
        return kb_fail(error, "more events than the limit of %d", KB_MAX_RAW_EVENTS);
    events->spellings[events->count++] = text;
    return true;
}

typedef struct option {
    kb_option bit;
    const char *name;
    const char *value; // its name in the help; NULL for a switch
    const char *help;
    bool (*read)(const char *text, kb_options *options, kb_error *error);
    size_t path;           // with a value and no `read`: the offset of the field that keeps it
    size_t list;           // the offset of its kb_list, if it has one
    const char *one_value; // `value` and `help`, for a command that takes only one value
    const char *one_help;
} option;

#define FIELD(name) offsetof(kb_options, name)

static const option table[] = {
    {KB_OPTION_QUICK, "--quick", .help = "short samples, and fewer sizes"},
    {KB_OPTION_SCORE, "--score", .help = "only the scores and the headline, in at most 3 minutes"},
    {KB_OPTION_FILTER, "--filter", "REGEX", "only the workloads whose name matches",
     .read = read_filter},
    {KB_OPTION_SIZE, "--size", "N,N", "these sizes, such as 1000,10000", .read = kb_read_sizes,
     .list = FIELD(sizes), .one_value = "N", .one_help = "this size"},
    {KB_OPTION_ISA, "--isa", "NAME,NAME", "any of " KB_ISA_NAMES ", best and all",
     .read = kb_read_isas, .list = FIELD(isas), .one_value = "NAME",
     .one_help = KB_ISA_NAMES " or best [best]"},
    {KB_OPTION_THREADS, "--threads", "N,N", "these thread counts; all is as many as may run",
     .read = kb_read_threads, .list = FIELD(threads), .one_value = "N",
     .one_help = "a thread count, or all [all]"},
    {KB_OPTION_MODEL, "--model", "N,N",
     "with sweep threads, also model these counts of ideal cores", .read = kb_read_model,
     .list = FIELD(model)},
    {KB_OPTION_VARIANT, "--variant", "NAME", "this step of a kernel's ladder, or all [tuned]",
     .path = FIELD(variant)},
    {KB_OPTION_KERNEL, "--kernel", "LIBRARY", "time your own kernel, from a shared library",
     .path = FIELD(kernel)},
    {KB_OPTION_PIN, "--pin", "WHERE", "none, cores (one thread a core) or CPUs as 0,2,4-7 [none]",
     .read = kb_read_pin},
    {KB_OPTION_REPEAT, "--repeat", "N", "repetitions of each measurement", .read = read_repeat},
    {KB_OPTION_SEED, "--seed", "N", "the seed of the generated worlds [1]", .read = read_seed},
    {KB_OPTION_SCENE, "--scene", "FILE", "time this scene's frame, by phase", .path = FIELD(scene)},
    {KB_OPTION_MESH, "--mesh", "FILE", "this OBJ, glTF or GLB file is the level; may be repeated",
     .read = read_mesh, .one_value = "FILE",
     .one_help = "this OBJ, glTF or GLB file replaces the generated level"},
    {KB_OPTION_CAPTURE, "--capture", "FILE", "an engine's recorded boxes, rays, queries and level",
     .path = FIELD(capture)},
    {KB_OPTION_STEPS, "--steps", "N", "how many steps of the scene to take", .read = read_steps},
    {KB_OPTION_ITERATIONS, "--iterations", "N",
     "do exactly this much work, whatever the clock says", .read = read_iterations},
    {KB_OPTION_SECONDS, "--seconds", "N", "keep going for about this long", .read = read_seconds},
    {KB_OPTION_CONTROL, "--control", "FIFO[,ACK]", "turn perf on and off through its control FIFO",
     .path = FIELD(control)},
    {KB_OPTION_COUNTERS, "--counters",
     .help = "show cycles, and cache and branch misses, for each item"},
    {KB_OPTION_EVENT, "--event", "EVENT",
     "count this perf event too, such as r01c2 or event=0xc2; may be repeated", .read = read_event},
    {KB_OPTION_SUSTAIN, "--sustain", "SECONDS",
     "repeat the frame, and show the rate, clock and energy over time", .read = read_seconds},
    {KB_OPTION_EXEC, "--exec", .help = "the operands are kinebench programs: run them in turn"},
    {KB_OPTION_THRESHOLD, "--threshold", "PERCENT", "the least change that counts [5]",
     .read = read_threshold},
    {KB_OPTION_JSON, "--json", "FILE", "write JSON; - is stdout", .path = FIELD(json)},
    {KB_OPTION_CSV, "--csv", "FILE", "write CSV; - is stdout", .path = FIELD(csv)},
    {KB_OPTION_HTML, "--html", "FILE", "write a page of plots; - is stdout", .path = FIELD(html)},
    {KB_OPTION_MARKDOWN, "--markdown", "FILE", "write Markdown; - is stdout",
     .path = FIELD(markdown)},
    {KB_OPTION_REPLAY, "--replay", "FILE", "write a recording, as one HTML page",
     .path = FIELD(replay)},
    {KB_OPTION_TRACE, "--trace", "FILE", "write a frame's jobs in Chrome's trace format",
     .path = FIELD(trace)},
    {KB_OPTION_RECORD, "--record", "FILE", "write the checksums, if every setting agrees",
     .path = FIELD(record)},
    {KB_OPTION_BENCHMARK, BENCHMARK_PREFIX "*",
     .help = "Google Benchmark's flags, such as --benchmark_min_time=0.5s"},
    {KB_OPTION_HELP, "--help", .help = "show this help"},
};

#define OPTION_COUNT (sizeof table / sizeof *table)

// The help of an option whose meaning or default depends on the command.
static const struct {
    const char *command;
    kb_option bit;
    const char *help;
} own_helps[] = {
    {"run", KB_OPTION_QUICK, "one size, with short samples and no score"},
    {"run", KB_OPTION_STEPS, "the scene's frames in one iteration [50]"},
    {"verify", KB_OPTION_QUICK, "size 10,000 alone"},
    {"verify", KB_OPTION_VARIANT, "check this step of a kernel's ladder, or all, at every size"},
    {"sweep", KB_OPTION_QUICK, "short samples"},
    {"sweep", KB_OPTION_SCENE, "sweep this scene's frame, or the variants on its steps"},
    {"sweep", KB_OPTION_STEPS, "the scene's frames in one iteration [50]"},
    {"kinebench-peers", KB_OPTION_SCENE, "record this scene's steps, and use them as a capture"},
    {"kinebench-peers", KB_OPTION_STEPS, "the scene's steps to record [50]"},
    {"simulate", KB_OPTION_CAPTURE, "write each step's boxes, rays and queries, and the level"},
    {"profile", KB_OPTION_THREADS, "a thread count, or all [1]"},
    {"profile", KB_OPTION_VARIANT, "this step of the workload's ladder [tuned]"},
    {"profile", KB_OPTION_SCENE, "run this scene, in place of a workload"},
    {"profile", KB_OPTION_STEPS, "the scene's frames in one iteration [50]"},
    {"compare", KB_OPTION_PIN, "none, cores (one thread a core) or CPUs as 0,2,4-7 [cores]"},
    {"compare", KB_OPTION_SECONDS, "with --exec, stop after about this long at most [120]"},
};

static const char *help_of(const kb_syntax *syntax, const option *row) {
    for (size_t i = 0; i < sizeof own_helps / sizeof *own_helps; i++)
        if (own_helps[i].bit == row->bit && !strcmp(own_helps[i].command, syntax->name))
            return own_helps[i].help;
    return syntax->single & row->bit ? row->one_help : row->help;
}

const char *kb_first_option_name(kb_option bits) {
    const option *row = table;
    while (!(row->bit & bits))
        row++;
    return row->name;
}

static bool accepts(const kb_syntax *syntax, const option *row) {
    return (syntax->accepted | KB_OPTION_HELP) & row->bit;
}

static const option *find_option(const kb_syntax *syntax, const char *argument, kb_error *error) {
    char name[64];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(argument, "="), argument);
    bool is_flag = !strncmp(name, BENCHMARK_PREFIX, strlen(BENCHMARK_PREFIX));
    const char *known[OPTION_COUNT];
    size_t count = 0;
    for (const option *row = table; row < table + OPTION_COUNT; row++) {
        bool matches = is_flag ? row->bit == KB_OPTION_BENCHMARK : !strcmp(name, row->name);
        if (matches && accepts(syntax, row))
            return row;
        if (matches) {
            kb_describe_error(error, "%s: not an option of %s; see its --help", name, syntax->name);
            return NULL;
        }
        if (accepts(syntax, row))
            known[count++] = row->name;
    }
    const char *nearest = kb_nearest_word(name, known, count);
    kb_describe_error(error, "%s: unknown option%s", name,
                      kb_suggestion(nearest, "", "; --help lists them").text);
    return NULL;
}

static bool read_value(const kb_syntax *syntax, const option *row, const char *value,
                       kb_options *options, kb_error *error) {
    if (!row->value)
        return !value || kb_fail(error, "takes no value");
    if (!value || !*value)
        return kb_fail(error, "needs a value: %s", help_of(syntax, row));
    // A list option may be repeated, and its values are joined. Any other repeat is refused,
    // because it would silently replace the first value.
    bool may_repeat =
        row->list || row->bit == KB_OPTION_EVENT || (row->bit & KB_OPTION_MESH & ~syntax->single);
    if (!may_repeat && (options->given & row->bit))
        return kb_fail(error, "given twice");
    if (!row->read) {
        *(const char **)((char *)options + row->path) = value;
        return true;
    }
    if (!row->read(value, options, error))
        return false;
    if (row->list && (syntax->single & row->bit) &&
        ((kb_list *)((char *)options + row->list))->count > 1)
        return kb_fail(error, "%s takes one value here, not %s", syntax->name, value);
    return true;
}

// Reads the option at `*index`, and moves past its value.
static bool read_option(const kb_syntax *syntax, int count, char *const *arguments, int *index,
                        kb_options *options, kb_error *error) {
    const char *argument = arguments[*index];
    const option *row = find_option(syntax, argument, error);
    if (!row)
        return false;
    if (row->bit == KB_OPTION_BENCHMARK) {
        if (options->benchmark_flag_count == KB_MAX_LIST)
            return kb_fail(error, "%s: more flags than the limit of %d", argument, KB_MAX_LIST);
        options->benchmark_flags[options->benchmark_flag_count++] = argument;
    } else {
        const char *value = strchr(argument, '=');
        if (value)
            value++;
        else if (row->value && *index + 1 < count && strncmp(arguments[*index + 1], "--", 2) != 0)
            value = arguments[++*index];
        if (!read_value(syntax, row, value, options, error))
            return kb_fail(error, "%s: %s", row->name, error->text);
    }
    options->given |= row->bit;
    return true;
}

bool kb_is_input(const kb_options *options, const char *path) {
    bool is_input = kb_same_output(path, options->scene) || kb_same_output(path, options->kernel) ||
                    kb_same_output(path, options->capture);
    for (uint32_t i = 0; i < options->operand_count; i++)
        is_input = is_input || kb_same_output(path, options->operands[i]);
    for (uint32_t i = 0; i < options->mesh_count; i++)
        is_input = is_input || kb_same_output(path, options->meshes[i]);
    return is_input && strcmp(path, "-") != 0;
}

static bool check_outputs(const kb_syntax *syntax, const kb_options *options, kb_error *error) {
    const char *capture = syntax->written & KB_OPTION_CAPTURE ? options->capture : NULL;
    const char *const paths[] = {options->json,   options->csv,   options->record,   options->html,
                                 options->replay, options->trace, options->markdown, capture};
    kb_options reading = *options;
    reading.capture = capture ? NULL : options->capture;
    for (size_t i = 0; i < sizeof paths / sizeof *paths; i++) {
        if (!kb_output_check(paths[i], error))
            return false;
        if (kb_is_input(&reading, paths[i]))
            return kb_fail(error, "%s: the output would replace the input", paths[i]);
        for (size_t j = 0; j < i; j++)
            if (kb_same_output(paths[i], paths[j]))
                return kb_fail(error, "%s: two outputs cannot go to the same place", paths[i]);
    }
    return true;
}

static bool check_complete(const kb_syntax *syntax, const kb_options *options, kb_error *error) {
    if (options->operand_count < syntax->min_operands)
        return kb_fail(error, "%s needs %s; see its --help", syntax->name, syntax->operands);
    for (const option *row = table; row < table + OPTION_COUNT; row++)
        if (syntax->required & row->bit & ~options->given)
            return kb_fail(error, "%s needs %s %s", syntax->name, row->name, row->value);
    if (options->mesh_count && (options->sizes.count || options->scene))
        return kb_fail(error, "--mesh: does not go with %s",
                       options->scene ? "--scene, which names its own meshes"
                                      : "--size; the size is the file's triangle count");
    kb_option generating = KB_OPTION_SIZE | KB_OPTION_SEED | KB_OPTION_SCENE | KB_OPTION_MESH;
    if (options->capture && options->given & generating)
        return kb_fail(error, "--capture: does not go with %s; the capture is the whole input",
                       kb_first_option_name(options->given & generating));
    return check_outputs(syntax, options, error);
}

bool kb_parse_options(const kb_syntax *syntax, int count, char *const *arguments,
                      kb_options *options, kb_error *error) {
    *options = (kb_options){0};
    for (int i = 0; i < count && strcmp(arguments[i], "--") != 0; i++) {
        if (!strcmp(arguments[i], "--help") || !strcmp(arguments[i], "-h")) {
            options->given = KB_OPTION_HELP;
            return true;
        }
    }
    bool only_operands = false;
    for (int i = 0; i < count; i++) {
        const char *argument = arguments[i];
        if (only_operands || argument[0] != '-' || !argument[1]) {
            if (options->operand_count == syntax->max_operands)
                return kb_fail(error, "%s: unexpected argument to %s; see its --help", argument,
                               syntax->name);
            options->operands[options->operand_count++] = argument;
        } else if (!strcmp(argument, "--")) {
            only_operands = true;
        } else if (!read_option(syntax, count, arguments, &i, options, error)) {
            return false;
        }
    }
    return check_complete(syntax, options, error);
}

void kb_print_help(const kb_syntax *syntax, const char *command, FILE *stream) {
    fprintf(stream, "Usage: %s", command);
    if (syntax->operands)
        fprintf(stream, " %s", syntax->operands);
    for (const option *row = table; row < table + OPTION_COUNT; row++)
        if ((syntax->required & row->bit) && row->value)
            fprintf(stream, " %s %s", row->name, row->value);
    fprintf(stream, " [OPTIONS]\n\n%s.\n%s\nOptions:\n", syntax->summary,
            syntax->details ? syntax->details : "");
    for (const option *row = table; row < table + OPTION_COUNT; row++) {
        if (!accepts(syntax, row))
            continue;
        const char *value = syntax->single & row->bit ? row->one_value : row->value;
        fprintf(stream, "  %s %-*s %s\n", row->name, 20 - (int)strlen(row->name),
                value ? value : "", help_of(syntax, row));
    }
}
