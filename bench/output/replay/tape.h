// A sequence of frames, each a few tables of numbers, packed so that what stays still is free.
//
// A number is rounded to a whole multiple of 1/scale, and stored as its difference from the last
// number in the same table, row and column. Rounding first means that errors do not add up. A frame
// is, for each table, the count of rows and then the differences column by column:
//
//     varint(count)   varint(zigzag(difference))...   with n zeros written as 0, varint(n)
//
// Adding a frame's differences goes forward and subtracting them goes back, so no key frames are
// needed. page/recording.js is the reader.
#pragma once

#include "common/array.h"

#include <jansson.h>

#define KB_MAX_TABLES 13

typedef struct kb_column {
    const char *name;
    size_t offset; // of a double in the row
    double scale;  // a power of two, so that the reader's sums are exact
} kb_column;

typedef struct kb_table {
    const char *name;
    const kb_column *columns; // one for each double of a row
    size_t column_count;
} kb_table;

typedef struct kb_tape {
    const kb_table *tables;
    size_t table_count;
    // Both hold a table's numbers row by row.
    KB_ARRAY(int64_t) cells[KB_MAX_TABLES]; // of the frame being made
    KB_ARRAY(int64_t) last[KB_MAX_TABLES];  // the latest value of each row that any frame has had
    KB_ARRAY(uint8_t) bytes;
    uint32_t frames;
    bool failed; // memory ran out, and the tape is of no use
} kb_tape;

kb_tape kb_make_tape(const kb_table *tables, size_t table_count);
void kb_tape_free(kb_tape *tape);

// Adds a row to the frame being made. NaN is stored as 0, and huge numbers are clamped.
void kb_tape_add(kb_tape *tape, size_t table, const void *row);

// How many rows a table has in the frame being made.
size_t kb_tape_row_count(const kb_tape *tape, size_t table);

void kb_tape_end_frame(kb_tape *tape);

// Keeps frames 0, 2, 4 and so on, and with `keep_last` the last one too.
void kb_tape_halve(kb_tape *tape, bool keep_last);

// The tables' descriptions, and the bytes as base64. NULL when memory runs out.
json_t *kb_tape_json(const kb_tape *tape);
