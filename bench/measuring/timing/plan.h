// The cases that a command goes through: each is a subject, a size, an ISA and a thread count.
#pragma once

#include "capture/file.h"
#include "common/machine/counters.h"
#include "common/memory.h"
#include "output/results/results.h"
#include "scene/mesh_file.h"
#include "variants/library.h"
#include "workloads/suite.h"

// The size at which --quick runs, and the largest at which scalar code is timed unasked.
#define KB_QUICK_SIZE 10000
#define KB_SMALLEST_DEFAULT_SIZE 1000

// What a case runs. For a workload of the suite, the other fields are zero.
typedef struct kb_subject {
    const kb_workload *workload;
    // When `workload` is a variant: the suite's workload, which names the case and gives the
    // expected result; the variant's name; and its one sentence.
    const kb_workload *tuned;
    const char *variant, *variant_note;
    const kb_kernel *kernel; // these two as in kb_variant
    bool is_exact;
    // In place of the workload's own, for work that is made from a `source` such as a file.
    kb_status (*create)(void *source, const kb_workload_setup *setup, kb_budget *budget,
                        void **state);
    void *source;
    // May be NULL. Gives the seconds that `create` spent on loading files and on building the
    // world. Each repetition of such a subject creates its world again, to time that again.
    void (*get_set_up_times)(const void *state, double *load, double *build);
    const kb_error *failure; // why the latest call failed, in more words than its status
} kb_subject;

// Seconds by phase. Each phase has its own slots, so phases on different threads need no lock.
typedef struct kb_phase_clock {
    double began[KB_PHASE_COUNT], seconds[KB_PHASE_COUNT];
} kb_phase_clock;

// Must stay where it is while its world exists.
typedef struct kb_case {
    kb_subject subject;
    const kb_workload *asked; // the subject's workload, as it was added
    kb_workload *fitted;      // on a capture, the copies that the subject has in place of its own
    kb_result *result;        // has the size, the ISA and the threads
    kb_workload_result expected;
    void *state;                // the world, while it exists
    kb_scheduler pool;          // of that world; its `workers` are those that can run at once
    size_t bytes;               // that the world held when it was last used
    size_t input_bytes;         // that its workload holds beside the counted memory
    kb_phase_clock phase_clock; // of the latest part
} kb_case;

typedef struct kb_plan {
    const kb_suite *suite;
    uint64_t seed;
    kb_mesh_file mesh;        // of --mesh; otherwise it has no triangles
    kb_capture_file capture;  // of --capture, or recorded from --scene; otherwise it has no frames
    uint32_t events;          // to count, as kb_open_counters takes them
    bool top_down;            // is counted too, where the CPU can
    kb_raw_events raw_events; // and so are these
    KB_ARRAY(kb_case) cases;  // in the order of `results`
    kb_results results;
    kb_kernel_library library; // of --kernel
} kb_plan;

kb_plan kb_empty_plan(const kb_suite *suite, const kb_options *options);
void kb_free_plan(kb_plan *plan);

// Loads the file of --mesh, if that was given, and names it in `context`, which may be NULL. Every
// case that is added later runs on that mesh.
bool kb_load_plan_mesh(kb_plan *plan, const kb_options *options, json_t *context, kb_error *error);

// NULL when the levels are generated.
const kb_mesh *kb_plan_mesh(const kb_plan *plan);

// The same for --capture. Without that option, --scene has its steps recorded as a capture. Fails
// if --filter leaves nothing to time on it.
bool kb_load_plan_capture(kb_plan *plan, const kb_options *options, json_t *context,
                          kb_error *error);

// NULL when there is none.
const kb_capture *kb_plan_capture(const kb_plan *plan);

// The one size that the plan's mesh or capture gives a workload of the suite. It is 0 when the
// input is generated, and when the workload cannot take it.
uint32_t kb_plan_size(const kb_plan *plan, const kb_workload *workload);

// False for a workload of the suite that cannot run on the plan's mesh or capture.
bool kb_plan_takes(const kb_plan *plan, const kb_workload *workload);

bool kb_add_case(kb_plan *plan, const kb_subject *subject, uint32_t size, kb_isa isa,
                 uint32_t threads, kb_error *error);

// 1,000, 10,000 and so on, up to the workload's largest.
kb_list kb_default_sizes(const kb_workload *workload);
// Those, and the sizes that are scored. Each has a recorded checksum.
kb_list kb_recorded_sizes(const kb_workload *workload);

// Fails when --filter passes none of the suite's workloads, or none that can take --mesh.
bool kb_check_filter(const kb_suite *suite, const kb_options *options, kb_error *error);
