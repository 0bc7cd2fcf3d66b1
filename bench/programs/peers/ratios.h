// The outcome of a comparison: its entries in the results, and its lines of the table with the
// ratios.
#pragma once

#include "output/results/results.h"
#include "programs/peers/comparison.h"

// Each adds the comparison to `results` and, unless `table` is NULL, prints it. False without
// memory. `threads` is the count as it was asked for.
bool kb_record_peers(const kb_peer_comparison *comparison, uint32_t threads, kb_results *results,
                     FILE *table);
bool kb_record_uneven(const kb_peer_comparison *comparison, uint32_t threads, kb_results *results,
                      FILE *table);

void kb_print_peers_heading(FILE *table);
void kb_print_uneven_heading(FILE *table);

// Prints the workload's name and how its engines' work differs.
void kb_print_difference(kb_peer_workload workload, FILE *table);
