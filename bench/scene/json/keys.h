// Reads a JSON object into a struct, by a table with one row for each key. The table is all that
// knows a key: unknown, missing and misplaced keys, wrong types and ranges are refused from it.
#pragma once

#include "common/error.h"

#include <jansson.h>
#include <stddef.h>
#include <stdint.h>

#define KB_MAX_DEPTH 10        // of key paths
#define KB_MAX_IGNORED_KEYS 14 // more than the rows that can be ignored

typedef struct kb_draft kb_draft;
typedef struct kb_key kb_key;

// The keys that were passed over: for each row of a table, its first place and how many it had.
typedef struct kb_ignored_keys {
    uint32_t count;
    struct {
        const kb_key *key;
        uint32_t places;
        kb_error first;
    } rows[KB_MAX_IGNORED_KEYS];
} kb_ignored_keys;

typedef struct kb_reader {
    const char *path;
    kb_draft *draft;
    kb_error *error;
    kb_ignored_keys *ignored; // needed by tables that have an `ignored_with`
    struct {
        const char *key; // NULL for an index into a list
        size_t index;
    } place[KB_MAX_DEPTH];
    uint32_t depth;
} kb_reader;

// Checks `value` and stores it in `field`.
typedef bool kb_value_fn(kb_reader *reader, const kb_key *key, json_t *value, void *field);

typedef enum kb_sign {
    KB_ANY_SIGN = 0,
    KB_NOT_NEGATIVE,
    KB_POSITIVE,
} kb_sign;

// A table ends with a row that has no name. If that row has `keys`, the table goes on there, into
// the same struct.
struct kb_key {
    const char *name;
    kb_value_fn *read;
    size_t offset; // of the field
    bool required; // wherever it applies
    kb_sign sign;
    double limit;             // of a number's size; 0 for any that the field can hold
    const char *const *words; // by value, up to a NULL; "" for a value that has no word
    const kb_key *keys;       // of a nested object
    size_t count;             // of a list of numbers or flags
    struct {
        const char *key; // from an earlier row
        const char *words[6];
    } only; // when set, this key applies only where that one has one of these words
    // A key is refused where it does not apply, unless `only.key` is absent or has one of these
    // words. Files of the first release may have it there, so it is ignored with a warning.
    const char *const *ignored_with;
};

// Fields whose keys are absent keep what they hold.
bool kb_read_object(kb_reader *reader, json_t *object, const kb_key *keys, void *target);

// Notes for a warning that `key`, of the object being read, does not apply there.
void kb_ignore_key(const kb_reader *reader, const kb_key *key);

// Call it before reading a file's other keys, which another version may not share.
bool kb_check_version(const kb_reader *reader, const json_t *root);

// Adds to the key path that errors give, until kb_leave.
void kb_enter_key(kb_reader *reader, const char *key);
void kb_enter_index(kb_reader *reader, size_t index);
void kb_leave(kb_reader *reader);

// Puts the file and the key path before the cause in the reader's error.
void kb_place_error(const kb_reader *reader, const char *key);

// Fails with "FILE: PATH.KEY: CAUSE". `key` may be NULL.
#define kb_refuse(reader, key, ...)                                                                \
    (kb_describe_error((reader)->error, __VA_ARGS__), kb_place_error(reader, key), kb_failure())

// Fails with "must be WANTED, not a string", or whatever `value` is.
bool kb_refuse_type(const kb_reader *reader, const json_t *value, const char *wanted);

// Each is named with the type of its field.
kb_value_fn kb_read_float;
kb_value_fn kb_read_count;     // uint32_t
kb_value_fn kb_read_seed;      // uint64_t
kb_value_fn kb_read_floats;    // float[count]
kb_value_fn kb_read_totals;    // uint64_t[count]
kb_value_fn kb_read_flag;      // bool
kb_value_fn kb_read_flags;     // bool[count]
kb_value_fn kb_read_text;      // const char *, which lives as long as the document
kb_value_fn kb_read_word;      // an enum
kb_value_fn kb_read_vector;    // kb_vec3
kb_value_fn kb_read_direction; // kb_vec3
kb_value_fn kb_read_rotation;  // kb_quat
kb_value_fn kb_read_layers;    // uint32_t, with a bit for each
kb_value_fn kb_read_list;      // json_t *, for its owner to go through
kb_value_fn kb_keep_value;     // json_t * of any type, for its owner to read later
kb_value_fn kb_read_nested;    // the struct of the row's `keys`
