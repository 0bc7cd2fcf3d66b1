#include "common/progress.h"

#include "common/host/host.h"

#include <stdio.h>

// Spaces wipe the old line, so no terminal needs to understand escape codes.
static void overwrite_line(const char *text) {
    int width = kb_terminal_columns() - 1;
    if (width < 0)
        return;
    fprintf(stderr, "\r%-*.*s\r", width, width, text);
}

void kb_show_progress(double done, double seconds_left, const char *activity) {
    char left[40] = "";
    long seconds = (long)(seconds_left + 0.999);
    if (seconds_left >= 0)
        snprintf(left, sizeof left, ", about %ld:%02ld left", seconds / 60, seconds % 60);
    char line[256];
    snprintf(line, sizeof line, "%3d%%%s: %s", (int)(100 * done), left, activity);
    overwrite_line(line);
}

void kb_clear_progress(void) {
    overwrite_line("");
}
