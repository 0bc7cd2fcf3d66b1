// A race times several engines on one problem, in turns. This is the line between the program,
// which is C, and the engines, which are C++.
#pragma once

#include "workloads/workload.h"

#define KB_MAX_ENTRANTS 8
#define KB_MAX_ROUNDS 1000

// One engine's sample in one round.
typedef struct kb_turn {
    double seconds, cpu_seconds;
    uint64_t items, parts;
} kb_turn;

typedef struct kb_entrant {
    const char *name;
    bool missing;         // this program was built without it
    char mode[96];        // the fastest of its configurations
    char fault[160];      // why its answer is wrong; it then has no rounds
    double build_seconds; // 0 when no index is built outside the rate
    uint64_t checksum;    // 0 for a peer
    bool has_sag;
    kb_sag sag;
    uint32_t rounds;
    kb_turn turns[KB_MAX_ROUNDS];
} kb_entrant;

typedef struct kb_race {
    const char *name;
    kb_workload_setup setup;
    uint32_t rounds;

    uint32_t count;
    kb_entrant entrants[KB_MAX_ENTRANTS]; // the first is the one that the others are compared to
    char error[256];
} kb_race;

typedef struct kb_contest_info {
    const char *name; // of the workload; NULL past the end of the table
    uint32_t default_threads;
    const char *difference; // between our work and the peers', in lines of at most 78 columns
} kb_contest_info;

KB_API kb_contest_info kb_contest_at(uint32_t place);

// Each takes `name`, `setup` and `rounds`, and fills in the rest. False, with `error` set, when the
// race could not be run.
KB_API bool kb_race_peers(kb_race *race);  // Kinebench, then each peer
KB_API bool kb_race_uneven(kb_race *race); // our pair search on the even field, then on each scene
