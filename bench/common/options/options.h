// The command line of every command, and of the peers' program. A new option is one bit and one
// field here, and one row of the table in options.c.
#pragma once

#include "common/error.h"

#include <kinebench/runtime.h>
#include <stdio.h>

#define KB_MAX_LIST 64   // values of one option, operands, or --benchmark_* flags
#define KB_ALL_THREADS 0 // "all" in a list of thread counts
#define KB_MAX_REPEAT 1000
#define KB_MAX_RAW_EVENTS 8

// One option, or a set of them.
typedef uint64_t kb_option;

#define KB_OPTION_QUICK ((kb_option)1 << 0)
#define KB_OPTION_FILTER ((kb_option)1 << 1)
#define KB_OPTION_SIZE ((kb_option)1 << 2)
#define KB_OPTION_ISA ((kb_option)1 << 3)
#define KB_OPTION_THREADS ((kb_option)1 << 4)
#define KB_OPTION_PIN ((kb_option)1 << 5)
#define KB_OPTION_REPEAT ((kb_option)1 << 6)
#define KB_OPTION_SEED ((kb_option)1 << 7)
#define KB_OPTION_SCENE ((kb_option)1 << 8)
#define KB_OPTION_STEPS ((kb_option)1 << 9)
#define KB_OPTION_JSON ((kb_option)1 << 10)
#define KB_OPTION_CSV ((kb_option)1 << 11)
#define KB_OPTION_RECORD ((kb_option)1 << 12)
#define KB_OPTION_BENCHMARK ((kb_option)1 << 13) // any of Google Benchmark's --benchmark_* flags
#define KB_OPTION_HELP ((kb_option)1 << 14)      // every command takes it
#define KB_OPTION_HTML ((kb_option)1 << 15)
#define KB_OPTION_REPLAY ((kb_option)1 << 16)
#define KB_OPTION_VARIANT ((kb_option)1 << 17)
#define KB_OPTION_TRACE ((kb_option)1 << 18)
#define KB_OPTION_ITERATIONS ((kb_option)1 << 19)
#define KB_OPTION_SECONDS ((kb_option)1 << 20)
#define KB_OPTION_CONTROL ((kb_option)1 << 21)
#define KB_OPTION_COUNTERS ((kb_option)1 << 22)
#define KB_OPTION_THRESHOLD ((kb_option)1 << 23)
#define KB_OPTION_MARKDOWN ((kb_option)1 << 24)
#define KB_OPTION_EXEC ((kb_option)1 << 25)
#define KB_OPTION_MESH ((kb_option)1 << 26)
#define KB_OPTION_MODEL ((kb_option)1 << 27)
#define KB_OPTION_EVENT ((kb_option)1 << 28)
#define KB_OPTION_SUSTAIN ((kb_option)1 << 29)
#define KB_OPTION_SCORE ((kb_option)1 << 30)
#define KB_OPTION_CAPTURE ((kb_option)1 << 31)
#define KB_OPTION_KERNEL ((kb_option)1 << 32)

// What one command accepts.
typedef struct kb_syntax {
    const char *name;     // "simulate"
    const char *operands; // for the usage line: "SCENE", or NULL
    const char *summary;  // one line
    const char *details;  // for --help: lines that each end in a newline, or NULL
    uint32_t min_operands, max_operands;
    kb_option accepted;
    kb_option required;
    kb_option written; // options that name an output here, and an input elsewhere
    kb_option single;  // list options that may have only one value here
} kb_syntax;

// In the order given, without repeats. Empty, and all zeros, when the option was not given.
typedef struct kb_list {
    uint32_t values[KB_MAX_LIST];
    uint32_t count;
} kb_list;

typedef enum kb_pin_mode {
    KB_PIN_NONE,
    KB_PIN_CORES,
    KB_PIN_LIST
} kb_pin_mode;

typedef struct kb_pin {
    kb_pin_mode mode;
    uint32_t cpus[KB_MAX_THREADS]; // for KB_PIN_LIST; all are in the affinity mask
    uint32_t cpu_count;
} kb_pin;

typedef struct kb_raw_events {
    const char *spellings[KB_MAX_RAW_EVENTS];
    uint32_t count;
} kb_raw_events;

// Strings point into argv. What was not given is zero or NULL, so `isas.values[0]` is then
// KB_ISA_BEST and `threads.values[0]` is KB_ALL_THREADS, as kb_runtime and kb_pool_def take them.
typedef struct kb_options {
    kb_option given;
    const char *operands[KB_MAX_LIST];
    uint32_t operand_count;
    const char *filter; // a valid POSIX extended regular expression
    kb_list sizes;
    kb_list isas; // kb_isa values, each usable on this CPU
    kb_list threads;
    kb_list model; // counts of ideal cores
    kb_pin pin;
    uint32_t repeat;
    uint64_t seed;
    uint32_t steps;
    const char *scene;
    const char *meshes[KB_MAX_LIST];
    uint32_t mesh_count;
    const char *capture; // an input, but an output of simulate
    const char *variant, *kernel;
    uint32_t iterations;
    uint32_t seconds; // of --seconds or --sustain
    kb_raw_events raw_events;
    const char *control;
    double threshold; // percent
    // Each is writable, and no two are the same file.
    const char *json, *csv, *record, *html, *replay, *trace, *markdown;
    const char *benchmark_flags[KB_MAX_LIST];
    uint32_t benchmark_flag_count;
} kb_options;

// `arguments` are those after the command's name. With --help among them, nothing else is read.
bool kb_parse_options(const kb_syntax *syntax, int count, char *const *arguments,
                      kb_options *options, kb_error *error);

// "--size": of these kb_option bits, the first in the help. There must be one.
const char *kb_first_option_name(kb_option bits);

// Whether `name` passes --filter.
bool kb_filter_passes(const kb_options *options, const char *name);

// Whether writing to `path` would replace a file that the options name as an input.
bool kb_is_input(const kb_options *options, const char *path);

// Adds a value unless it is there already. False when the list is full.
bool kb_list_add(kb_list *list, uint32_t value);

// The usage line, the summary, the details and the options. `command` is "kinebench run".
void kb_print_help(const kb_syntax *syntax, const char *command, FILE *stream);
