#include "output/replay/tape.h"

#include <math.h>
#include <resolv.h>
#include <stdlib.h>
#include <string.h>

// A difference of two such numbers, doubled, is still exact in JavaScript.
#define LARGEST 0x1p50

kb_tape kb_make_tape(const kb_table *tables, size_t table_count) {
    kb_allocator heap = {0};
    kb_tape tape = {.tables = tables, .table_count = table_count, .bytes = kb_make_array(heap, 1)};
    for (size_t table = 0; table < table_count; table++) {
        tape.rows[table] = kb_make_array(heap, tables[table].column_count * sizeof(int64_t));
        tape.last[table] = tape.rows[table];
    }
    return tape;
}

void kb_tape_free(kb_tape *tape) {
    for (size_t table = 0; table < tape->table_count; table++) {
        kb_array_free(&tape->rows[table]);
        kb_array_free(&tape->last[table]);
    }
    kb_array_free(&tape->bytes);
}

static void *extend(kb_tape *tape, kb_array *array, size_t count) {
    void *first = kb_array_extend(array, count);
    tape->failed |= !first;
    return first;
}

static bool reach(kb_tape *tape, kb_array *array, size_t count) {
    return count <= array->count || extend(tape, array, count - array->count);
}

void kb_tape_add(kb_tape *tape, size_t table, const void *row) {
    const kb_table *layout = &tape->tables[table];
    int64_t *cells = extend(tape, &tape->rows[table], 1);
    for (size_t i = 0; cells && i < layout->column_count; i++) {
        double value;
        memcpy(&value, (const char *)row + layout->columns[i].offset, sizeof value);
        value *= layout->columns[i].scale;
        cells[i] = isnan(value) ? 0 : llrint(fmax(-LARGEST, fmin(value, LARGEST)));
    }
}

static void put_varint(kb_tape *tape, uint64_t value) {
    uint8_t bytes[10];
    size_t count = 0;
    for (; value >= 128; value >>= 7)
        bytes[count++] = (uint8_t)(value | 128);
    bytes[count++] = (uint8_t)value;
    tape->failed |= !kb_array_append(&tape->bytes, bytes, count);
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
    if (!reach(tape, &tape->last[table], rows))
        return;
    int64_t *last = tape->last[table].items;
    size_t columns = tape->tables[table].column_count;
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
    for (size_t place = 0; place < rows * columns;) {
        uint64_t code = take_varint(next);
        if (code == 0) {
            place += take_varint(next);
            continue;
        }
        int64_t size = (int64_t)((code + 1) / 2);
        cells[place % rows * columns + place / rows] += code % 2 ? -size : size;
        place++;
    }
    return rows;
}

void kb_tape_end_frame(kb_tape *tape) {
    for (size_t table = 0; table < tape->table_count; table++) {
        put_table(tape, table, tape->rows[table].items, tape->rows[table].count);
        tape->rows[table].count = 0;
    }
    tape->frames++;
}

void kb_tape_halve(kb_tape *tape, bool keep_last) {
    if (tape->failed)
        return;
    // The old tape's `last` is wound back to zeros, and then played forward.
    for (size_t table = 0; table < tape->table_count; table++) {
        size_t rows = tape->last[table].count;
        tape->last[table].count = 0;
        reach(tape, &tape->last[table], rows);
    }
    kb_tape half = kb_make_tape(tape->tables, tape->table_count);
    const uint8_t *next = tape->bytes.items;
    for (uint32_t frame = 0; frame < tape->frames; frame++) {
        bool kept = frame % 2 == 0 || (keep_last && frame + 1 == tape->frames);
        for (size_t table = 0; table < tape->table_count; table++) {
            int64_t *cells = tape->last[table].items;
            size_t rows = take_table(&next, cells, tape->tables[table].column_count);
            if (kept)
                put_table(&half, table, cells, rows);
        }
        half.frames += kept;
    }
    kb_tape_free(tape);
    *tape = half;
}

static json_t *table_json(const kb_table *table, size_t rows) {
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

json_t *kb_tape_json(const kb_tape *tape) {
    size_t size = (tape->bytes.count + 2) / 3 * 4 + 1;
    char *text = malloc(size);
    json_t *tables = json_array();
    bool done =
        text && !tape->failed && b64_ntop(tape->bytes.items, tape->bytes.count, text, size) >= 0;
    for (size_t table = 0; done && table < tape->table_count; table++)
        done = json_array_append_new(
                   tables, table_json(&tape->tables[table], tape->last[table].count)) == 0;
    json_t *result = done ? json_pack("{sO ss}", "tables", tables, "bytes", text) : NULL;
    json_decref(tables);
    free(text);
    return result;
}
