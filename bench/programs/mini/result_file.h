// The part of kinebench's result file that a scoring fills, written without a JSON library.
// docs/commands.md has the format.
#pragma once

#include "scoring/scoring.h"

void kb_write_result_file(const kb_scoring *scoring, const kb_machine *machine, FILE *stream);
