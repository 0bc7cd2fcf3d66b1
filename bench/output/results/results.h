// What was measured: one result for each case, with one sample for each repetition. Every output
// is written from this, after the last check, so a wrong result cannot have left a figure behind.
#pragma once

#include "common/array.h"
#include "common/machine/machine.h"
#include "common/machine/warnings.h"

#define KB_NAME_SIZE 160
#define KB_MAX_COUNTERS 40
#define KB_LOAD_COUNTER "load_seconds"   // of a scene's files
#define KB_BUILD_COUNTER "build_seconds" // of a workload's index, or of a scene's world
#define KB_WORKING_SET_COUNTER "working_set_bytes"
#define KB_CLOCK_COUNTER "clock_hz"
#define KB_ESTIMATED_CYCLES_COUNTER "estimated_cycles_per_item"
#define KB_IPC_COUNTER "instructions_per_cycle"
#define KB_EVENT_SUFFIX "_per_item"   // after an event's name
#define KB_PHASE_PREFIX "seconds_in_" // and the phase's name: a counter of its time in one frame

typedef struct kb_sample {
    uint64_t iterations;
    double seconds;     // of one iteration, by the wall clock
    double cpu_seconds; // of one iteration, on the calling thread
    double counters[KB_MAX_COUNTERS];
} kb_sample;

// What a case is, as it was asked for. The strings must outlive the results.
typedef struct kb_case_key {
    const char *workload;
    uint32_t size;
    kb_isa isa;
    const char *engine;  // when set, the name has "engine:NAME" in place of "isa:ISA"
    uint32_t threads;    // or KB_ALL_THREADS
    const char *variant; // NULL for the tuned code
    uint32_t core_kind;  // when not 0, the thread is bound to that kind of core; 1 is the fastest
    const char *mesh;    // the name of the mesh that replaces the generated level, or NULL
    const char *capture; // the name of the capture that is the input, or NULL
} kb_case_key;

typedef struct kb_result {
    kb_case_key key;
    char name[KB_NAME_SIZE];  // "overlap.pairs/size:1000/isa:best/threads:all"
    const char *unit;         // of the items, in the plural
    const char *variant_note; // one sentence on what the variant changes; may be NULL
    kb_isa isa_used;          // left as KB_ISA_BEST, the label names no ISA
    uint32_t threads_used;
    char mode[96], built_with[96]; // of an engine in kinebench-peers; otherwise empty
    uint64_t items;                // in one iteration
    uint64_t checksum;
    const char *checked_against; // "recorded" or "scalar"; may be NULL
    char fault[400];             // empty unless the result is wrong
    char counter_names[KB_MAX_COUNTERS][40];
    uint32_t counter_count;
    KB_ARRAY(kb_sample) samples; // at most KB_MAX_REPEAT
    KB_ARRAY(double)
    frames;              // seconds of each timed frame, in order, for work that is made of frames
    bool has_percentile; // false for a run too brief to deserve one
} kb_result;

// Starts as all zeros.
typedef struct kb_results {
    KB_ARRAY(kb_result *) list;
    kb_warnings warnings;
    char counters_absent[160]; // why there are no hardware counters; empty when there are
} kb_results;

void kb_name_case(const kb_case_key *key, char *name, size_t size);

// The result stays where it is until kb_free_results. NULL when memory runs out.
kb_result *kb_add_result(kb_results *results, const kb_case_key *key, const char *unit);
void kb_free_results(kb_results *results);

// NULL when there is none.
const kb_result *kb_find_result(const kb_results *results, const kb_case_key *key);

// False when memory runs out. A wrong result takes no samples.
bool kb_add_sample(kb_result *result, const kb_sample *sample);

// False when memory runs out.
bool kb_add_frame(kb_result *result, double seconds);

// Sets a further figure of a sample, which gets a field and a column in the files. Set it in every
// sample of the result, as NaN where it is unknown. False when the result has KB_MAX_COUNTERS
// others.
bool kb_set_counter(kb_result *result, kb_sample *sample, const char *name, double value);

// Its index in `counters`, or -1.
int kb_find_counter(const kb_result *result, const char *name);

// Gives the reason, and drops every sample taken so far.
void kb_mark_wrong(kb_result *result, const char *format, ...) KB_PRINTF(2, 3);

static inline bool kb_is_wrong(const kb_result *result) {
    return result->fault[0] != '\0';
}

// Prints a line on stderr for each wrong result, and returns the exit status. Unless `written`,
// `error` says why an output failed; a wrong result outranks that, so then it is printed here.
kb_exit kb_final_status(const kb_results *results, bool written, const kb_error *error);

typedef struct kb_summary {
    double mean, median;
    double deviation; // the sample standard deviation; 0 for a single value
    double variation; // deviation / mean
} kb_summary;

// Quantities that can be summarised, beside the counters' indexes.
enum {
    KB_SECONDS = -1,
    KB_CPU_SECONDS = -2,
    KB_ITEMS_PER_SECOND = -3,
};

double kb_sample_value(const kb_result *result, uint32_t repetition, int quantity);

// All zeros when there are no samples.
kb_summary kb_summarise(const kb_result *result, int quantity);

// Sorts the values, of which there must be one. All NaN when one of them is.
kb_summary kb_summarise_values(double *values, uint32_t count);

// 0 when the result has no such counter.
double kb_counter_median(const kb_result *result, const char *name);

// Seconds. The percentile is the time that 99% of the frames kept to; 0 with under 100 of them.
typedef struct kb_frame_summary {
    uint32_t count;
    double median, p99;
} kb_frame_summary;

// All zeros when there are no frames, or no memory to sort them in.
kb_frame_summary kb_summarise_frames(const kb_result *result);

// Names the case whose repetitions differ most, if they differ too much to trust.
void kb_warn_of_spread(kb_results *results);

// Counts the cases that have one repetition, and so no spread.
void kb_warn_of_single_samples(kb_results *results);
