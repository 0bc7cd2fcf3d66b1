// The names of one list of a scene, found by index or, through a hash table, by text.
#pragma once

#include "scene/array.h"

#define KB_NO_NAME 0xFFFFFFFFU

typedef struct kb_names {
    kb_array text;   // char: every name, each with its terminator
    kb_array starts; // size_t by index: 1 + where its name starts in `text`, or 0 without one
    kb_array slots;  // uint32_t: 1 + an index, or 0; a power of two long and at most half full
    uint32_t count;
} kb_names;

kb_names kb_make_names(kb_allocator allocator);
void kb_names_free(kb_names *names);

// Copies `name`, which must be new, as must `index`. False when memory runs out.
bool kb_names_add(kb_names *names, uint32_t index, const char *name);

// KB_NO_NAME when nothing is called so.
uint32_t kb_names_find(const kb_names *names, const char *name);

// NULL for an item without a name.
const char *kb_names_at(const kb_names *names, uint32_t index);
