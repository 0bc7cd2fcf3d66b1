// What the fuzz targets share. Each gives any bytes to one reader, which must either accept them or
// refuse them in one line that names the file, and in both cases give all its memory back.
#pragma once

#include "common/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Small, so that an input which asks for a vast scene is refused at once.
#define FUZZ_BUDGET ((size_t)24 << 20)

// Beside a mesh and a level, so that a scene can name them.
#define FUZZ_PATH FUZZ_FOLDER "/input"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static inline void require(bool holds, const char *what, const char *detail) {
    if (holds)
        return;
    fprintf(stderr, "Not true: %s. %s\n", what, detail);
    abort();
}

static inline void require_clean_end(bool accepted, const kb_error *error, kb_budget *budget) {
    require(budget->used == 0, "all memory is given back", "");
    if (accepted)
        return;
    require(strstr(error->text, FUZZ_FOLDER), "a refusal names the file", error->text);
    require(!strchr(error->text, '\n'), "a refusal is one line", error->text);
}
