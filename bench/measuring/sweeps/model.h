// sweep threads --model: the speed-up that more cores than this machine has could reach.
#pragma once

#include "measuring/sweeps/sweep.h"
#include "measuring/timing/fixture.h"

// Adds a table with a row for each count of --model, and for each of the `measured` counts that
// this machine can run at once, as a check on the model.
void kb_plan_model(kb_sweep_run *sweep, kb_held held, const kb_list *measured);

// Times the jobs of those rows, and gives them their figures.
bool kb_measure_models(kb_sweep_run *sweep, kb_fixture *fixture);

bool kb_is_modelled(const kb_point *point);
void kb_conclude_model(kb_sweep_run *sweep, const kb_point *point);

// After the rows are concluded. An array, which is empty if no scored case was modelled; NULL when
// memory runs out.
json_t *kb_model_means(const kb_sweep_run *sweep);
void kb_print_model_means(const kb_sweep_run *sweep, const json_t *means, FILE *stream);

extern const char kb_model_legend[];
