// What a race came to: its entries in the results, and its lines of the table.
#pragma once

#include "output/results/results.h"
#include "programs/peers/race.h"

// Each adds the race to `results` and, unless `table` is NULL, prints it. False without memory.
// `threads` is the count as it was asked for.
bool kb_record_peers(const kb_race *race, uint32_t threads, kb_results *results, FILE *table);
bool kb_record_uneven(const kb_race *race, uint32_t threads, kb_results *results, FILE *table);

void kb_print_peers_heading(FILE *table);
void kb_print_uneven_heading(FILE *table);

// Prints the contest's name and how its engines' work differs.
void kb_print_difference(kb_contest_info contest, FILE *table);
