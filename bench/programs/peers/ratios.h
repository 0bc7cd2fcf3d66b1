// The outcome of a comparison: its entries in the results, and its lines of the table with the
// ratios.
#pragma once

#include "common/text.h"
#include "output/results/results.h"
#include "programs/peers/comparison.h"

// Each adds the comparison to `results` and, unless `table` is NULL, prints it. False without
// memory. `threads` is the count as it was asked for.
bool kb_record_peers(const kb_peer_comparison *comparison, uint32_t threads, kb_results *results,
                     FILE *table);
bool kb_record_uneven(const kb_peer_comparison *comparison, uint32_t threads, kb_results *results,
                      FILE *table);

// The first engine's rate over another's, in the same round. On the first engine's own entry, the
// other is the fastest peer.
#define KB_RATIO_COUNTER "ratio"

typedef struct kb_ratio {
    double median, least, most; // of the rounds
} kb_ratio;

// Of `count` values, at least one. It sorts them.
kb_ratio kb_summarise_ratios(double *values, uint32_t count);

// "1.25x", and "1.19 to 1.31"
kb_text kb_ratio_text(double ratio);
kb_text kb_range_text(kb_ratio ratio);

// A line on how each engine in `results` is built.
void kb_print_builds(const kb_results *results, FILE *table);

void kb_print_peers_heading(FILE *table);
void kb_print_uneven_heading(FILE *table);

// Prints the workload's name and how its engines' work differs.
void kb_print_difference(kb_peer_workload workload, FILE *table);
