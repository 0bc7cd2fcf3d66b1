// A comparison times several engines on one problem, in turns. This is the interface between the
// program, which is C, and the engines, which are C++.
#pragma once

#include "workloads/workload.h"

#define KB_MAX_ENGINES 8
#define KB_MAX_ROUNDS 1000
#define KB_MAX_FLAWS 6

// A measure of the quality of an engine's answer. Less is better, and 0 is exact.
typedef struct kb_flaw {
    const char *name; // "joint gap", which the result files call joint_gap_metres
    double value;     // in metres, or in degrees for an angle
    bool is_angle;
} kb_flaw;

// One engine's sample in one round.
typedef struct kb_engine_sample {
    double seconds, cpu_seconds;
    uint64_t items, parts;
    double build_seconds; // 0 when no index is built outside the rate
} kb_engine_sample;

typedef struct kb_engine_result {
    const char *name;
    bool missing;        // this program was built without it
    bool is_aside;       // it is shown, but our own ratio is never against it
    kb_isa isa;          // of its SIMD code; KB_ISA_BEST when it has none
    char built_with[96]; // its version, and the options that affect its speed
    char mode[96];       // the fastest of its configurations
    bool is_guest;       // it is the kernel of --kernel
    char fault[400];     // why its answer is wrong; it then has no rounds
    uint64_t checksum;   // 0 for a peer
    uint32_t flaw_count;
    kb_flaw flaws[KB_MAX_FLAWS];
    uint32_t rounds;
    kb_engine_sample samples[KB_MAX_ROUNDS];
} kb_engine_result;

typedef struct kb_peer_comparison {
    const char *name;
    // When its ISA is KB_ISA_BEST, the comparison lowers that to the ISA of a peer's SIMD code.
    kb_workload_setup setup;
    const char *mesh_name;          // of `setup.mesh`, or NULL
    const struct kb_variant *guest; // of --kernel, or NULL
    uint32_t rounds;
    bool is_quick; // shorter samples

    uint32_t count;
    kb_engine_result
        engines[KB_MAX_ENGINES]; // the first is the one that the others are compared to
    char error[256];
} kb_peer_comparison;

typedef struct kb_peer_workload {
    const char *name; // of the workload; NULL past the end of the table
    uint32_t default_threads;
    const char *difference; // between our work and the peers', in lines of at most 78 columns
} kb_peer_workload;

static inline kb_isa kb_isa_meant(kb_isa isa) {
    return isa == KB_ISA_BEST ? kb_best_isa() : isa;
}

// Those that run on a capture have a table of their own.
KB_API kb_peer_workload kb_peer_workload_at(bool on_capture, uint32_t index);

// Each takes the members down to `is_quick`, and fills in the rest. False, with `error` set, when
// the comparison could not be run.
KB_API bool kb_compare_peers(kb_peer_comparison *comparison); // Kinebench, then each peer
KB_API bool kb_compare_uneven(
    kb_peer_comparison *comparison); // our pair search on the even field, then on each scene
