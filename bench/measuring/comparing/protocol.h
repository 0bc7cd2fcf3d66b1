// The protocol by which one kinebench program times others: a line of JSON on stdin gets a line of
// JSON on stdout. docs/commands.md defines it. Builds that are years apart must understand each
// other, so a key keeps its meaning for good, and a new key is one that the other end may ignore.
#pragma once

#include "common/error.h"

#include <jansson.h>
#include <sys/types.h>

#define KB_TURNS_PROTOCOL 1
#define KB_MAX_REPLY_BYTES 65536

// Makes this program one side of a comparison: it answers requests until stdin ends.
bool kb_serve_turns(kb_error *error);

// One side of a comparison: a running program that answers requests. It starts as all zeros.
typedef struct kb_side {
    const char *path;
    pid_t process;
    int requests, replies; // pipes
    json_t *reply;         // the latest; at first, the greeting
} kb_side;

// Call kb_stop_side afterwards, whatever this returns.
bool kb_start_side(kb_side *program, const char *path, kb_error *error);
void kb_stop_side(kb_side *program);

// Sends the request, releases it, and waits for the reply. One that has "error" is a failure.
bool kb_ask_side(kb_side *program, json_t *request, kb_error *error);
