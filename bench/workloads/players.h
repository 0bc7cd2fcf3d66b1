// The inputs of the workloads with scripted players.
#pragma once

#include "workloads/workload.h"

#include <kinebench/play.h>

// The script's first steps bring the players into all their phases, and are not timed.
#define KB_GRAPPLE_WARM_UP 50U
#define KB_GRAPPLE_STEPS 100U
#define KB_GRAPPLE_SCRIPT_STEPS (KB_GRAPPLE_WARM_UP + KB_GRAPPLE_STEPS)

// The calls that play.grapple's hooks make on the world, replayed with no game rules: ropes, rays,
// steering forces and substeps. It is not in the table; its time is the baseline for the cost of
// the rules.
KB_API const kb_workload kb_play_grapple_alone;

// The default rules over a world without contacts or history, twice: an iteration plays on a copy
// of the start.
typedef struct kb_stage {
    kb_world *start_world, *world;
    kb_play *start, *play;
} kb_stage;

// The stage starts as all zeros, and is to be freed even after a failure.
kb_status kb_set_stage(kb_stage *stage, const kb_runtime *runtime);
void kb_free_stage(kb_stage *stage);

// Step s has the entries from first_input[s] up to first_input[s + 1], and so on.
typedef struct kb_grapple_script {
    kb_input *inputs;
    kb_body_id *aimers;
    kb_vec3 *aims, *steering;
    uint32_t first_input[KB_GRAPPLE_SCRIPT_STEPS + 1], first_aim[KB_GRAPPLE_SCRIPT_STEPS + 1];
} kb_grapple_script;

// Adds players under a canopy of slabs, a third with each kind of hook, and writes their script.
// The script is to be freed even after a failure.
kb_status kb_add_grapplers(kb_play *play, uint32_t count, uint64_t seed, kb_grapple_script *script);
void kb_free_grapple_script(kb_grapple_script *script);

// Hands over the step's input, and takes the step.
kb_status kb_step_grapplers(kb_play *play, const kb_grapple_script *script, uint32_t step);

typedef struct kb_grapplers {
    uint32_t count;
    kb_grapple_script script;
    kb_stage stage; // its start is past the warm-up
} kb_grapplers;

// As with a stage, `self` starts as all zeros and is to be freed even after a failure.
kb_status kb_set_up_grapplers(kb_grapplers *self, const kb_workload_setup *setup);
void kb_free_grapplers(kb_grapplers *self);
