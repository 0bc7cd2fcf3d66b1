#include "output/replay/tape.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// A difference of two such numbers, doubled, is still exact in JavaScript.
#define LARGEST 0x1p50

kb_tape kb_make_tape(const kb_table *tables, size_t table_count) {
    return (kb_tape){.tables = tables, .table_count = table_count};
}

void kb_tape_free(kb_tape *tape) {
    for (size_t table = 0; table < tape->table_count; table++) {
        KB_FREE_ARRAY(&kb_heap, tape->cells[table]);
        KB_FREE_ARRAY(&kb_heap, tape->last[table]);
    }
    KB_FREE_ARRAY(&kb_heap, tape->bytes);
}

// Marks the tape as failed unless `status` is KB_OK.
static bool succeeded(kb_tape *tape, kb_status status) {
    tape->failed |= status != KB_OK;
    return status == KB_OK;
}

size_t kb_tape_row_count(const kb_tape *tape, size_t table) {
    return tape->cells[table].count / tape->tables[table].column_count;
}

void kb_tape_add(kb_tape *tape, size_t table, const void *row) {
    const kb_table *layout = &tape->tables[table];
    if (!succeeded(tape, KB_RESERVE_MORE(&kb_heap, tape->cells[table], layout->column_count)))
        return;
    for (size_t i = 0; i < layout->column_count; i++) {
        double value;
        memcpy(&value, (const char *)row + layout->columns[i].offset, sizeof value);
        value *= layout->columns[i].scale;
        KB_PUSH(tape->cells[table]) =
            isnan(value) ? 0 : llrint(fmax(-LARGEST, fmin(value, LARGEST)));
    }
}

static void put_varint(kb_tape *tape, uint64_t value) {
    uint8_t bytes[10];
    size_t count = 0;
    for (; value >= 128; value >>= 7)
        bytes[count++] = (uint8_t)(value | 128);
    bytes[count++] = (uint8_t)value;
    succeeded(tape, KB_APPEND(&kb_heap, tape->bytes, bytes, count));
}

static uint64_t take_varint(const uint8_t **next) {
    uint64_t value = 0;
    for (int shift = 0;; shift += 7) {
        uint8_t byte = *(*next)++;
        value |= (uint64_t)(byte & 127) << shift;
        if (byte < 128)
            return value;
    }
}

static void put_zeros(kb_tape *tape, uint64_t count) {
    if (count > 0) {
        put_varint(tape, 0);
        put_varint(tape, count);
    }
}

static void put_table(kb_tape *tape, size_t table, const int64_t *cells, size_t rows) {
    size_t columns = tape->tables[table].column_count;
    if (!succeeded(tape, KB_EXTEND_TO(&kb_heap, tape->last[table], rows * columns)))
        return;
    int64_t *last = tape->last[table].at;
    uint64_t zeros = 0;
    put_varint(tape, rows);
    for (size_t column = 0; column < columns; column++) {
        for (size_t cell = column; cell < rows * columns; cell += columns) {
            int64_t change = cells[cell] - last[cell];
            if (change == 0) {
                zeros++;
                continue;
            }
            put_zeros(tape, zeros);
            zeros = 0;
            put_varint(tape, (uint64_t)(change > 0 ? 2 * change : -2 * change - 1));
            last[cell] = cells[cell];
        }
    }
    put_zeros(tape, zeros);
}

// Applies one table's differences to `cells`, and returns its count of rows.
static size_t take_table(const uint8_t **next, int64_t *cells, size_t columns) {
    size_t rows = take_varint(next);
    for (size_t index = 0; index < rows * columns;) {
        uint64_t code = take_varint(next);
        if (code == 0) {
            index += take_varint(next);
            continue;
        }
        int64_t size = (int64_t)((code + 1) / 2);
        cells[index % rows * columns + index / rows] += code % 2 ? -size : size;
        index++;
    }
    return rows;
}

void kb_tape_end_frame(kb_tape *tape) {
    for (size_t table = 0; table < tape->table_count; table++) {
        put_table(tape, table, tape->cells[table].at, kb_tape_row_count(tape, table));
        tape->cells[table].count = 0;
    }
    tape->frames++;
}

void kb_tape_halve(kb_tape *tape, bool keep_last) {
    if (tape->failed)
        return;
    // The old tape is decoded from its start, into its own `last`.
    for (size_t table = 0; table < tape->table_count; table++)
        for (size_t cell = 0; cell < tape->last[table].count; cell++)
            tape->last[table].at[cell] = 0;
    kb_tape half = kb_make_tape(tape->tables, tape->table_count);
    const uint8_t *next = tape->bytes.at;
    for (uint32_t frame = 0; frame < tape->frames; frame++) {
        bool kept = frame % 2 == 0 || (keep_last && frame + 1 == tape->frames);
        for (size_t table = 0; table < tape->table_count; table++) {
            int64_t *cells = tape->last[table].at;
            size_t rows = take_table(&next, cells, tape->tables[table].column_count);
            if (kept)
                put_table(&half, table, cells, rows);
        }
        half.frames += kept;
    }
    kb_tape_free(tape);
    *tape = half;
}

static json_t *table_json(const kb_table *table, size_t cells) {
    size_t rows = cells / table->column_count;
    json_t *scales = json_object();
    int failed = 0;
    for (size_t i = 0; i < table->column_count; i++)
        failed |=
            json_object_set_new(scales, table->columns[i].name, json_real(table->columns[i].scale));
    json_t *result = failed ? NULL
                            : json_pack("{ss sI sO}", "name", table->name, "capacity",
                                        (json_int_t)rows, "scales", scales);
    json_decref(scales);
    return result;
}

// Base64 (RFC 4648): each three bytes become four digits. The caller frees the text.
static char *to_base64(const uint8_t *bytes, size_t count) {
    static const char digits[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/=";
    char *text = calloc((count + 2) / 3 * 4 + 1, 1);
    for (size_t at = 0; text && at < count; at += 3) {
        uint32_t group = 0;
        for (size_t i = at; i < at + 3; i++)
            group = group << 8 | (i < count ? bytes[i] : 0);
        for (size_t i = 0; i < 4; i++)
            text[at / 3 * 4 + i] = digits[at + i <= count ? group >> (18 - 6 * i) & 63 : 64];
    }
    return text;
}

json_t *kb_tape_json(const kb_tape *tape) {
    char *text = to_base64(tape->bytes.at, tape->bytes.count);
    json_t *tables = json_array();
    bool done = text && !tape->failed;
    for (size_t table = 0; done && table < tape->table_count; table++)
        done = json_array_append_new(
                   tables, table_json(&tape->tables[table], tape->last[table].count)) == 0;
    json_t *result = done ? json_pack("{sO ss}", "tables", tables, "bytes", text) : NULL;
    json_decref(tables);
    free(text);
    return result;
}
