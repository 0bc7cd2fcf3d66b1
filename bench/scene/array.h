// A growing array on a kb_allocator, so that what a file asks for counts against the memory budget.
#pragma once

#include <kinebench/runtime.h>

typedef struct kb_array {
    void *items;
    size_t count;
    size_t item_size;
    size_t bytes; // allocated
    kb_allocator allocator;
} kb_array;

kb_array kb_make_array(kb_allocator allocator, size_t item_size);

// Leaves the array empty and usable.
void kb_array_free(kb_array *array);

// Adds `count` items, all zeros, and returns the first; NULL when memory runs out.
void *kb_array_extend(kb_array *array, size_t count);

bool kb_array_append(kb_array *array, const void *items, size_t count);
