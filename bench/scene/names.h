// The names of one list of a scene, found by index or, through a hash table, by text.
#pragma once

#include "common/array.h"

#define KB_NO_NAME 0xFFFFFFFFU

// All zeros has no names.
typedef struct kb_names {
    KB_ARRAY(char) text;     // every name, each with its terminator
    KB_ARRAY(size_t) starts; // by index: 1 + where its name starts in `text`, or 0 without one
    kb_u32_array slots;      // 1 + an index, or 0; a power of two long and at most half full
    uint32_t count;
} kb_names;

void kb_names_free(const kb_runtime *memory, kb_names *names);

// Copies `name`, which must be new, as must `index`. False when memory runs out.
bool kb_names_add(const kb_runtime *memory, kb_names *names, uint32_t index, const char *name);

// KB_NO_NAME when nothing is called so.
uint32_t kb_names_find(const kb_names *names, const char *name);

// NULL for an item without a name.
const char *kb_names_at(const kb_names *names, uint32_t index);
