// The last table of a run with --mesh: a row of ratios for each mesh, and their geometric means.
#pragma once

#include "output/results/results.h"

// One table for each thread count. Prints nothing when no result is of a mesh file.
void kb_print_mesh_means(const kb_results *results, FILE *table);
