// The scores and the headline, for people and for the result file.
#pragma once

#include "scoring/scoring.h"

// Each scored case's rates, and whether it was right.
void kb_print_scored_cases(const kb_scoring *scoring, FILE *stream);

// The headline, and then the scores or why there are none.
void kb_print_scores(const kb_scoring *scoring, FILE *stream);

// Describes the score that other work has lowered most. False when that hardly happened.
bool kb_describe_disturbance(const kb_scoring *scoring, char *text, size_t size);

// The members "scores" or "scores_absent", and "headline", of a JSON object, with no braces.
void kb_write_scores_json(const kb_scoring *scoring, const kb_machine *machine, FILE *stream);

// A JSON string. A byte that is not printable ASCII becomes '?'.
void kb_write_json_text(const char *text, FILE *stream);
