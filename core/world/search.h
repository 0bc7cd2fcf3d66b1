// The world's spatial indexes and the scratch memory of its searches. search.c implements
// kb_world_find_pairs, kb_world_query and kb_world_cast on them.
#pragma once

#include "base/base.h"

typedef struct kb_search kb_search;

kb_status kb_search_create(const kb_runtime *runtime, kb_search **search);
void kb_search_destroy(kb_search *search);

// Drops every index, for a world whose whole state has been replaced.
void kb_search_forget(kb_search *search);
