// The protocol by which one kinebench program times others: a line of JSON on stdin gets a line of
// JSON on stdout. docs/commands.md defines it. Builds that are years apart must understand each
// other, so a key keeps its meaning for good, and a new key is one that the other end may ignore.
#pragma once

#include "common/error.h"

#include <jansson.h>
#include <sys/types.h>

#define KB_TURNS_PROTOCOL 1
#define KB_MAX_REPLY_BYTES 65536

// Is the program that is timed: answers requests until stdin ends.
bool kb_serve_turns(kb_error *error);

// A running program that answers requests. Starts as all zeros.
typedef struct kb_contestant {
    const char *path;
    pid_t process;
    int requests, replies; // pipes
    json_t *reply;         // the latest; at first, the greeting
} kb_contestant;

// Call kb_stop_contestant afterwards, whatever this returns.
bool kb_start_contestant(kb_contestant *contestant, const char *path, kb_error *error);
void kb_stop_contestant(kb_contestant *contestant);

// Sends the request, releases it, and waits for the reply. One that has "error" is a failure.
bool kb_ask_contestant(kb_contestant *contestant, json_t *request, kb_error *error);
