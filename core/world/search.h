// The world's spatial indexes and the scratch memory of its searches. search.c implements
// kb_world_find_pairs, kb_world_query and kb_world_cast on them.
#pragma once

#include "base/base.h"
#include <kinebench/index.h>
#include <kinebench/world.h>

typedef struct kb_search kb_search;

kb_status kb_search_create(const kb_runtime *runtime, kb_search **created);
void kb_search_destroy(kb_search *search);

// Drops every index, for a world whose whole state has been replaced.
void kb_search_forget(kb_search *search);

// Every layer that some query sees.
uint32_t kb_query_layers(const kb_query *queries, uint32_t count);

// Indexes the present poses on these layers, and keeps that index in place until it is let go.
// Meanwhile kb_search_query_held may run at the same time as a cast, which may build other trees.
kb_status kb_search_hold(kb_world *world, uint32_t layers);
kb_status kb_search_query_held(kb_world *world, const kb_query *queries, uint32_t count,
                               kb_overlaps *overlaps);
void kb_search_let_go(kb_search *search);
