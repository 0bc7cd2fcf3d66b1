#include "common/grid.h"

#include "common/text.h"

#include <stdarg.h>
#include <string.h>

void kb_set_cell(kb_row *row, int column, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(row->cells[column], sizeof row->cells[column], format, arguments);
    va_end(arguments);
}

static void widen(int *width, const char *text) {
    if ((int)strlen(text) > *width)
        *width = (int)strlen(text);
}

// Columns are two spaces apart. Where that is too wide for the page, the first gaps lose one each.
static int count_narrow_gaps(const int *widths, int count) {
    int total = -2;
    for (int i = 0; i < count; i++)
        total += widths[i] ? widths[i] + 2 : 0;
    return total > KB_PAGE_WIDTH ? total - KB_PAGE_WIDTH : 0;
}

static void print_row(const kb_column *columns, const int *widths, int count, const kb_row *row,
                      FILE *stream) {
    int narrow_gaps = count_narrow_gaps(widths, count);
    int owed = 0; // spaces wait for the next text, so that no line ends with them
    for (int i = 0; i < count; i++) {
        if (widths[i] == 0)
            continue;
        int padding = widths[i] - (int)strlen(row->cells[i]);
        owed += columns[i].left ? 0 : padding;
        if (row->cells[i][0]) {
            fprintf(stream, "%*s%s", owed, "", row->cells[i]);
            owed = 0;
        }
        owed += (columns[i].left ? padding : 0) + (narrow_gaps-- > 0 ? 1 : 2);
    }
    fputc('\n', stream);
}

void kb_print_grid(const kb_column *columns, int column_count, kb_row_fn *fill, const void *context,
                   uint32_t row_count, FILE *stream) {
    int widths[KB_MAX_COLUMNS] = {0};
    for (uint32_t index = 0; index < row_count; index++) {
        kb_row row = {0};
        if (fill(context, index, &row))
            for (int i = 0; i < column_count; i++)
                widen(&widths[i], row.cells[i]);
    }
    kb_row headings[2] = {0};
    bool used[2] = {false, false};
    for (int line = 0; line < 2; line++) {
        for (int i = 0; i < column_count; i++) {
            if (widths[i] == 0 || !columns[i].heading[line])
                continue;
            kb_set_cell(&headings[line], i, "%s", columns[i].heading[line]);
            widen(&widths[i], headings[line].cells[i]);
            used[line] = true;
        }
    }
    for (int line = 0; line < 2; line++)
        if (used[line])
            print_row(columns, widths, column_count, &headings[line], stream);
    for (uint32_t index = 0; index < row_count; index++) {
        kb_row row = {0};
        if (fill(context, index, &row))
            print_row(columns, widths, column_count, &row, stream);
    }
}
