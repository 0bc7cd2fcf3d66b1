// JSON text as a jansson tree, whose memory counts against the budget.
#pragma once

#include "common/memory.h"

#include <jansson.h>

typedef struct kb_document {
    json_t *root; // every number in it is a real
    kb_budget *budget;
    size_t bytes; // charged to the budget
} kb_document;

// jansson has one allocator for the whole process, so no other thread may use it meanwhile.
bool kb_document_parse(const char *path, const char *text, size_t size, kb_budget *budget,
                       kb_document *document, kb_error *error);
void kb_document_free(kb_document *document);
