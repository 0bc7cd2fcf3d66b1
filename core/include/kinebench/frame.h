// A whole frame as one graph of jobs, and a way to watch its phases.
//
//     step --+-- index --+-- queries
//            |           +-- beams
//            +-- pairs
#pragma once

#include <kinebench/emitters.h>

// Each runs at most once in a frame. Those of the step follow each other; the others may overlap.
typedef enum kb_phase {
    KB_PHASE_BROADPHASE, // finds the contact pairs
    KB_PHASE_NARROW,     // the narrowphase: their manifolds
    KB_PHASE_ISLANDS,    // what sleeps, and what is solved together
    KB_PHASE_SUBSTEPS,   // ropes and contacts; the only phase of a step without contacts
    KB_PHASE_WALLS,      // contact events, continuous collision and sensors
    KB_PHASE_INDEX,
    KB_PHASE_QUERIES,
    KB_PHASE_BEAMS,
    KB_PHASE_PAIRS,
    KB_PHASE_COUNT,
} kb_phase;

// "broadphase", "narrow", "islands", "substeps", "walls", "index", "queries", "beams" or "pairs";
// NULL for any other value.
KB_API const char *kb_phase_name(kb_phase phase);

// `worker` is the scheduler's number for the thread, or 0 in a plain kb_world_step.
typedef void kb_phase_fn(void *self, kb_phase phase, uint32_t worker);

// Both calls of a phase are made on the thread that runs it, even if it fails. Different phases may
// call at the same time, and a thread that waits in one may run another inside it. The calls must
// not use the world. Either may be NULL.
typedef struct kb_observer {
    kb_phase_fn *begin, *end;
    void *self;
} kb_observer;

// The observer sees kb_world_step and kb_world_run_frame. The world copies it, and keeps it through
// kb_world_copy as it keeps its runtime. NULL removes it.
KB_API kb_status kb_world_set_observer(kb_world *world, const kb_observer *observer);

typedef struct kb_frame_def {
    bool step; // [true]; false for a caller that has stepped the world itself
    const kb_query *queries;
    uint32_t query_count;
    bool beams;           // [true] cast the stored beams
    uint32_t pair_layers; // [0] find the pairs on these layers, if any
} kb_frame_def;

// What was not asked for is all zeros, and so are the paths of a world that never stored a beam.
// Each part is valid for as long as the result of the separate call would be.
typedef struct kb_frame_result {
    kb_overlaps overlaps;
    kb_paths paths;
    kb_pairs pairs;
} kb_frame_result;

KB_API kb_frame_def kb_default_frame_def(void);

// Gives the same bits as kb_world_step, kb_world_query, kb_world_cast_stored and
// kb_world_find_pairs, called in that order. Queries and beams share one index. If a search fails,
// on a bad query for example, the step has been taken all the same.
KB_API kb_status kb_world_run_frame(kb_world *world, const kb_frame_def *def,
                                    kb_frame_result *result);
