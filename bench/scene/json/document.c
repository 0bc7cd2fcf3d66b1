// A tree takes about 11 times its text, and far more for some texts, so its blocks are counted as
// they are made. The parser is stopped by ending its input rather than by refusing it a block: it
// does not check every allocation.
#include "scene/json/document.h"

#include "common/platform/platform.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

typedef struct parse {
    const char *next, *end;
    size_t room, used; // bytes
    bool exhausted;
} parse;

static parse *current; // jansson passes its allocator no context

// Where the C library cannot tell a block's size, freeing it subtracts too little, so the count is
// too high and never too low.
static size_t cost_of(void *block, size_t size) {
    return block ? kb_block_bytes(block, size) + sizeof(size_t) : 0;
}

static void *counted_malloc(size_t size) {
    void *block = malloc(size);
    current->used += cost_of(block, size);
    if (!block || current->used > current->room)
        current->exhausted = true;
    return block;
}

static void counted_free(void *block) {
    current->used -= cost_of(block, 0);
    free(block);
}

static size_t feed(void *buffer, size_t size, void *context) {
    parse *state = context;
    size_t left = state->exhausted ? 0 : (size_t)(state->end - state->next);
    size = size < left ? size : left;
    memcpy(buffer, state->next, size);
    state->next += size;
    return size;
}

static json_t *load(parse *state, json_error_t *fault) {
    json_malloc_t old_malloc = NULL;
    json_free_t old_free = NULL;
    json_get_alloc_funcs(&old_malloc, &old_free);
    current = state;
    json_set_alloc_funcs(counted_malloc, counted_free);
    // As reals, 5 and 5.0 are one number, and no run of digits is too long for an integer.
    size_t flags = JSON_DECODE_INT_AS_REAL | JSON_REJECT_DUPLICATES | JSON_DECODE_ANY;
    json_t *root = json_load_callback(feed, state, flags, fault);
    json_set_alloc_funcs(old_malloc, old_free);
    current = NULL;
    return root;
}

static size_t without_trailing_space(const char *text, size_t size) {
    while (size > 0 && isspace((unsigned char)text[size - 1]))
        size--;
    return size;
}

// jansson stops just after the token that it could not use, and quotes it.
static const char *cause_of(const char *text, size_t size, const json_error_t *fault) {
    if (json_error_code(fault) == json_error_null_character)
        return "a string may not hold \\u0000";
    if (strstr(fault->text, "near '/'") || strstr(fault->text, "near '#'"))
        return "JSON has no comments";
    if (strstr(fault->text, "near '`'"))
        return "a Markdown code fence is not JSON";
    if (strstr(fault->text, "near 'NaN'") || strstr(fault->text, "near 'Infinity'"))
        return "JSON has no NaN or Infinity";
    size_t end = (size_t)fault->position;
    bool closes = strstr(fault->text, "near '}'") || strstr(fault->text, "near ']'");
    size_t before = closes && end > 0 && end <= size ? without_trailing_space(text, end - 1) : 0;
    return before > 0 && text[before - 1] == ',' ? "JSON allows no comma after the last item"
                                                 : fault->text;
}

// jansson's own line count knows only LF.
static bool fail_at(const char *path, const char *text, size_t size, const json_error_t *fault,
                    kb_error *error) {
    size_t line = 1, column = 0;
    for (size_t i = 0; i < size && i < (size_t)fault->position; i++) {
        if (text[i] == '\r' || (text[i] == '\n' && (i == 0 || text[i - 1] != '\r'))) {
            line++;
            column = 0;
        } else if (text[i] != '\n' && ((unsigned char)text[i] & 0xC0U) != 0x80) {
            column++;
        }
    }
    const char *cause = cause_of(text, size, fault);
    return kb_fail(error, "%s: line %zu, column %zu: %s%s", path, line, column > 0 ? column : 1,
                   json_error_code(fault) == json_error_invalid_utf8 ? "not UTF-8: " : "", cause);
}

bool kb_document_parse(const char *path, const char *text, size_t size, kb_budget *budget,
                       kb_document *document, kb_error *error) {
    if (size >= 3 && memcmp(text, "\xEF\xBB\xBF", 3) == 0) {
        text += 3;
        size -= 3;
    }
    if (without_trailing_space(text, size) == 0)
        return kb_fail(error, "%s: the file is empty", path);
    // The text itself takes memory too.
    parse state = {.next = text, .end = text + size, .used = size};
    state.room = budget->limit > budget->used ? budget->limit - budget->used : 0;
    json_error_t fault;
    json_t *root = load(&state, &fault);
    if (state.exhausted) {
        json_decref(root);
        return kb_check_status(KB_OUT_OF_MEMORY, budget, path, error);
    }
    if (!root)
        return fail_at(path, text, size, &fault, error);
    *document = (kb_document){root, budget, state.used};
    budget->used += state.used;
    return true;
}

void kb_document_free(kb_document *document) {
    json_decref(document->root);
    document->budget->used -= document->bytes;
    *document = (kb_document){0};
}
