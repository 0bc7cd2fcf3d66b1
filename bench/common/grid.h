// Text in columns, each as wide as its widest cell. A column with nothing under its heading is left
// out. The rows are produced twice, to measure and then to print, so nothing is stored.
#pragma once

#include "common/error.h"

#include <stdint.h>
#include <stdio.h>

#define KB_MAX_COLUMNS 20

typedef struct kb_column {
    const char *heading[2]; // two lines; the upper may be NULL
    bool left;              // text is set left, and numbers right
} kb_column;

typedef struct kb_row {
    char cells[KB_MAX_COLUMNS][48];
} kb_row;

// Fills in row `index`, which starts empty. False skips it.
typedef bool kb_row_fn(const void *context, uint32_t index, kb_row *row);

void kb_set_cell(kb_row *row, int column, const char *format, ...) KB_PRINTF(3, 4);

void kb_print_grid(const kb_column *columns, int column_count, kb_row_fn *fill, const void *context,
                   uint32_t row_count, FILE *stream);
