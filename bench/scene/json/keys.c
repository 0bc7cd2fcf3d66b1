#include "scene/json/keys.h"

#include "common/text.h"

#include <stdio.h>
#include <string.h>

#define MAX_KEYS 64 // of one object

void kb_enter_key(kb_reader *reader, const char *key) {
    reader->place[reader->depth++].key = key;
}

void kb_enter_index(kb_reader *reader, size_t index) {
    reader->place[reader->depth].key = NULL;
    reader->place[reader->depth++].index = index;
}

void kb_leave(kb_reader *reader) {
    reader->depth--;
}

void kb_place_error(const kb_reader *reader, const char *key) {
    kb_error path = {""};
    for (uint32_t i = 0; i < reader->depth; i++) {
        if (reader->place[i].key)
            kb_describe_error(&path, "%s%s%s", path.text, i > 0 ? "." : "", reader->place[i].key);
        else
            kb_describe_error(&path, "%s[%zu]", path.text, reader->place[i].index);
    }
    if (key)
        kb_describe_error(&path, "%s%s%.60s", path.text, reader->depth > 0 ? "." : "", key);
    kb_describe_error(reader->error, "%s: %s: %s", reader->path,
                      path.text[0] ? path.text : "top level", reader->error->text);
}

bool kb_refuse_type(const kb_reader *reader, const json_t *value, const char *wanted) {
    static const char *const types[] = {
        [JSON_OBJECT] = "an object", [JSON_ARRAY] = "a list",  [JSON_STRING] = "a string",
        [JSON_INTEGER] = "a number", [JSON_REAL] = "a number", [JSON_TRUE] = "true",
        [JSON_FALSE] = "false",      [JSON_NULL] = "null"};
    return kb_refuse(reader, NULL, "must be %s, not %s", wanted, types[json_typeof(value)]);
}

// The first key at or after `row`, in its table or those that it goes on to; NULL at the end.
static const kb_key *key_from(const kb_key *row) {
    while (row && !row->name)
        row = row->keys;
    return row;
}

static bool check_known(const kb_reader *reader, const char *name, const kb_key *keys) {
    const char *known[MAX_KEYS];
    size_t count = 0;
    for (const kb_key *key = key_from(keys); key && count < MAX_KEYS; key = key_from(key + 1)) {
        if (strcmp(key->name, name) == 0)
            return true;
        known[count++] = key->name;
    }
    return kb_refuse(reader, name, "unknown key%s",
                     kb_suggestion(kb_nearest_word(name, known, count), "\"", "").text);
}

static bool is_among(const char *word, const char *const *words) {
    for (; word && *words; words++)
        if (strcmp(word, *words) == 0)
            return true;
    return false;
}

static const char *deciding_word(const kb_key *key, const json_t *object) {
    return json_string_value(json_object_get(object, key->only.key));
}

static bool applies(const kb_key *key, const json_t *object) {
    return !key->only.key || is_among(deciding_word(key, object), key->only.words);
}

static bool refuse_misplaced(const kb_reader *reader, const kb_key *key) {
    kb_error words = {""};
    for (const char *const *word = key->only.words; *word; word++)
        kb_describe_error(&words, "%s%s\"%s\"", words.text, words.text[0] ? " or " : "", *word);
    return kb_refuse(reader, key->name, "applies only where \"%s\" is %s", key->only.key,
                     words.text);
}

void kb_ignore_key(const kb_reader *reader, const kb_key *key) {
    kb_ignored_keys *ignored = reader->ignored;
    uint32_t row = 0;
    while (row < ignored->count && ignored->rows[row].key != key)
        row++;
    if (row == KB_MAX_IGNORED_KEYS || ignored->rows[row].places++ > 0)
        return;
    ignored->count++;
    ignored->rows[row].key = key;
    kb_reader aside = *reader;
    aside.error = &ignored->rows[row].first;
    refuse_misplaced(&aside, key);
}

static bool pass_over(const kb_reader *reader, const json_t *object, const kb_key *key) {
    const char *word = deciding_word(key, object);
    if (!key->ignored_with || (word && !is_among(word, key->ignored_with)))
        return refuse_misplaced(reader, key);
    kb_ignore_key(reader, key);
    return true;
}

static bool read_key(kb_reader *reader, const json_t *object, const kb_key *key, void *target) {
    json_t *value = json_object_get(object, key->name);
    if (!value)
        return true;
    if (!applies(key, object))
        return pass_over(reader, object, key);
    kb_enter_key(reader, key->name);
    bool read = key->read(reader, key, value, (char *)target + key->offset);
    kb_leave(reader);
    return read;
}

static bool check_present(const kb_reader *reader, const json_t *object, const kb_key *key) {
    return !key->required || json_object_get(object, key->name) || !applies(key, object) ||
           kb_refuse(reader, key->name, "this key is required");
}

bool kb_read_object(kb_reader *reader, json_t *object, const kb_key *keys, void *target) {
    if (!json_is_object(object))
        return kb_refuse_type(reader, object, "an object");
    // A misspelt or misplaced key explains a missing one, so those are reported first.
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at))
        if (!check_known(reader, json_object_iter_key(at), keys))
            return false;
    for (const kb_key *key = key_from(keys); key; key = key_from(key + 1)) {
        bool decides = key->words != NULL;
        if (!read_key(reader, object, key, target) ||
            (decides && !check_present(reader, object, key)))
            return false;
    }
    for (const kb_key *key = key_from(keys); key; key = key_from(key + 1))
        if (!check_present(reader, object, key))
            return false;
    return true;
}

bool kb_check_version(const kb_reader *reader, const json_t *root) {
    const json_t *version = json_object_get(root, "version");
    return !json_is_number(version) || json_number_value(version) == 1 ||
           kb_refuse(reader, "version", "must be 1, not %.10g", json_number_value(version));
}
