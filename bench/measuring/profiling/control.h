// Turns `perf record` or `perf stat` on and off, through the FIFOs of their --control option.
#pragma once

#include "common/error.h"

typedef struct kb_control {
    int commands, answers; // descriptors, or -1
} kb_control;

// `paths` is "FIFO" or "FIFO,ACK"; with NULL, the other calls do nothing. Call kb_close_control
// afterwards, whatever this returns.
bool kb_open_control(kb_control *control, const char *paths, kb_error *error);
void kb_close_control(kb_control *control);

// Returns once perf has obeyed or, without an ACK FIFO, once it has taken the command.
bool kb_switch_control(const kb_control *control, bool on, kb_error *error);
