// How to measure and where the results go: the options and Google Benchmark's flags, made one.
//
// The library itself would apply its flags to each repetition on its own, and write figures before
// all checks are in. So they are read here, and mean the same with every version of it.
#pragma once

#include "output/results/files.h"

#define KB_MAX_DESTINATIONS 4
#define KB_DEFAULT_REPETITIONS 9

typedef struct kb_method {
    uint32_t repetitions;
    double sample_seconds; // of one repetition by the wall clock, its untimed work included
    double min_seconds;    // when not 0, of its timed work, in place of `sample_seconds`
    uint64_t iterations;   // when not 0, of one repetition, in place of both
    double warmup_seconds;
    double time_limit; // for the whole run, met by repeating slow cases less; 0 for none
    bool percentiles;  // of frame times
    bool shuffle;      // the cases of each round
} kb_method;

typedef struct kb_settings {
    kb_method method;
    const char *name_filter; // --benchmark_filter
    bool list_only;          // --benchmark_list_tests
    bool dry_run;            // --benchmark_dry_run
    const char *time_unit;
    json_t *context;
    kb_destination destinations[KB_MAX_DESTINATIONS]; // each is writable
    uint32_t destination_count;
} kb_settings;

// Call kb_free_settings afterwards, whatever this returns.
bool kb_read_settings(const kb_options *options, kb_settings *settings, kb_error *error);
void kb_free_settings(kb_settings *settings);

// Whether a case's whole name passes --benchmark_filter.
bool kb_name_is_selected(const kb_settings *settings, const char *name);
