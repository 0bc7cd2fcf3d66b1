// Which cases the run command times.
#pragma once

#include "commands/scene_subject.h"
#include "measuring/timing/settings.h"

typedef struct kb_benchmark_run {
    const kb_options *options;
    kb_settings settings;
    kb_machine machine;
    kb_scene_subject scene;
    kb_plan plan;
    kb_error *error;
} kb_benchmark_run;

// Fills in the plan from the options, the settings and the machine. With --score it is empty.
bool kb_plan_run(kb_benchmark_run *r);
