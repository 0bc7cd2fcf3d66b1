// The tables that follow the rates. Each prints nothing when it has nothing to show.
#pragma once

#include "output/results/results.h"

// The median and the 99th percentile of a frame, and its phases.
void kb_print_frames(const kb_results *results, FILE *stream);

// Prints nothing unless a result is of a scene.
void kb_print_set_up_times(const kb_results *results, FILE *stream);

// The sentence of each variant that ran.
void kb_print_variants(const kb_results *results, FILE *stream);
