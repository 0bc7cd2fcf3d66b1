// One line on stderr that rewrites itself. It appears only when stderr is a terminal.
#pragma once

// `done` is from 0 to 1. A negative `seconds_left` is not shown.
void kb_show_progress(double done, double seconds_left, const char *activity);
void kb_clear_progress(void);
