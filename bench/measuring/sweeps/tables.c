// Prints a sweep's rows for people.
#include "measuring/sweeps/sweep.h"

#include "common/grid.h"
#include "common/text.h"

#define NOTE_INDENT 16

typedef struct table {
    const kb_point *points;
    uint32_t count;
    kb_sweep_column columns[KB_MAX_COLUMNS];
    int column_count;
} table;

void kb_set_sweep_cell(kb_row *row, int column, kb_cell_style style, const json_t *value) {
    double number = json_number_value(value);
    switch (style) {
    case KB_CELL_TEXT:
        kb_set_cell(row, column, "%s", json_string_value(value));
        break;
    case KB_CELL_COUNT:
        kb_set_cell(row, column, "%s", kb_count_text((uint64_t)number).text);
        break;
    case KB_CELL_BYTES:
        kb_set_cell(row, column, "%s", kb_bytes_text((uint64_t)number).text);
        break;
    case KB_CELL_RATE:
        kb_set_cell(row, column, "%s", kb_rate_text(number).text);
        break;
    case KB_CELL_SECONDS:
        kb_set_cell(row, column, "%s", kb_seconds_text(number).text);
        break;
    case KB_CELL_FIGURE:
        kb_set_cell(row, column, "%.*f", (number < 99.95) + (number < 9.995), number);
        break;
    case KB_CELL_GAIN:
        kb_set_cell(row, column, "%.*fx", (number < 99.95) + (number < 9.995), number);
        break;
    case KB_CELL_PERCENT:
        kb_set_cell(row, column, "%.1f%%", 100 * number);
        break;
    }
}

static bool fill_row(const void *context, uint32_t index, kb_row *row) {
    const table *t = context;
    for (int i = 0; i < t->column_count; i++) {
        const json_t *value = json_object_get(t->points[index].row, t->columns[i].key);
        if (value)
            kb_set_sweep_cell(row, i, t->columns[i].style, value);
    }
    return true;
}

static const char *text_of(const kb_point *point, const char *key) {
    return json_string_value(json_object_get(point->row, key));
}

static void choose_columns(table *t) {
    for (const kb_sweep_column *given = t->points->columns; given->key; given++) {
        kb_sweep_column *column = &t->columns[t->column_count++];
        *column = *given;
        if (given->style != KB_CELL_RATE)
            continue;
        column->heading[0] = text_of(t->points, "unit");
        column->heading[1] = "a second";
        t->columns[t->column_count++] =
            (kb_sweep_column){"spread", KB_CELL_PERCENT, {NULL, "spread"}};
    }
    t->columns[t->column_count++] = (kb_sweep_column){"check", KB_CELL_TEXT, {NULL, "check"}};
}

static void print_table(table *t, FILE *stream) {
    choose_columns(t);
    kb_column columns[KB_MAX_COLUMNS];
    for (int i = 0; i < t->column_count; i++)
        columns[i] = (kb_column){{t->columns[i].heading[0], t->columns[i].heading[1]},
                                 t->columns[i].style == KB_CELL_TEXT};
    fprintf(stream, "\n%s\n", t->points->title);
    kb_print_grid(columns, t->column_count, fill_row, t, t->count, stream);
    for (const kb_point *point = t->points; point < t->points + t->count; point++) {
        if (!text_of(point, "why"))
            continue;
        if (point == t->points)
            fputc('\n', stream);
        kb_print_wrapped(text_of(point, "variant"), NOTE_INDENT, text_of(point, "why"), stream);
    }
}

static void print_machine(const kb_machine *machine, FILE *stream) {
    kb_print_wrapped("", 0, machine->model, stream);
    kb_levels levels = kb_find_levels(machine, 1);
    fputs(levels.count ? "Data caches of one thread:" : "The system tells of no caches.", stream);
    for (uint32_t i = 0; i < levels.count; i++)
        fprintf(stream, "%s %s %s", i ? "," : "", kb_level_name(&levels, i),
                kb_bytes_text(levels.bytes[i]).text);
    fputc('\n', stream);
}

void kb_print_sweep(const kb_sweep_run *sweep, FILE *stream) {
    print_machine(sweep->machine, stream);
    for (uint32_t first = 0; first < sweep->points.count;) {
        table t = {.points = &sweep->points.at[first]};
        while (first + t.count < sweep->points.count && t.points[t.count].first == first)
            t.count++;
        print_table(&t, stream);
        first += t.count;
    }
    for (uint32_t i = 0; i < sweep->absence_count; i++)
        fprintf(stream, "%sLeft out: %s\n", i ? "" : "\n", sweep->absences[i]);
    fprintf(stream, "\n%s", sweep->axis->legend);
}
