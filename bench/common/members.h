// Building JSON in expressions. Each call takes over its arguments, and returns the first, or NULL
// when one of them was NULL or memory ran out. So only the finished document needs a check.
#pragma once

#include <jansson.h>
#include <stdbool.h>

static inline json_t *kb_kept_if(json_t *value, bool keep) {
    if (keep)
        return value;
    json_decref(value);
    return NULL;
}

// Moves the members of `more` into `object`.
static inline json_t *kb_extend(json_t *object, json_t *more) {
    return kb_kept_if(object, !json_object_update_new(object, more));
}

static inline json_t *kb_append(json_t *array, json_t *item) {
    return kb_kept_if(array, !json_array_append_new(array, item));
}

// `list` is an array or an object.
static inline json_t *kb_extend_unless_empty(json_t *object, const char *key, json_t *list) {
    if (!list || json_array_size(list) + json_object_size(list) > 0)
        return kb_extend(object, json_pack("{so}", key, list));
    json_decref(list);
    return object;
}

// For json_pack's "o*", which then leaves out a figure that is 0 or NaN: one not measured.
static inline json_t *kb_figure_json(double figure) {
    return figure > 0 ? json_real(figure) : NULL;
}
