// The kinds of value that a key can hold.
#include "scene/json/keys.h"

#include "common/text.h"

#include <float.h>
#include <kinebench/math.h>
#include <string.h>

#define LARGEST_SEED 9007199254740991.0 // past this, a JSON number skips whole values

static bool read_number(const kb_reader *reader, const kb_key *key, const json_t *value,
                        double *number) {
    if (!json_is_number(value))
        return kb_refuse_type(reader, value, "a number");
    *number = json_number_value(value);
    if (key->sign == KB_POSITIVE && *number <= 0)
        return kb_refuse(reader, NULL, "must be positive, not %.10g", *number);
    if (key->sign == KB_NOT_NEGATIVE && *number < 0)
        return kb_refuse(reader, NULL, "must be 0 or more, not %.10g", *number);
    if (key->limit > 0 && fabs(*number) > key->limit)
        return kb_refuse(reader, NULL, "%.16g is past the limit of %s%s", *number,
                         *number < 0 ? "-" : "", kb_count_text((uint64_t)key->limit).text);
    return true;
}

static bool read_whole(const kb_reader *reader, const kb_key *key, const json_t *value,
                       double largest, double *number) {
    kb_key rule = {.sign = key->sign == KB_POSITIVE ? KB_POSITIVE : KB_NOT_NEGATIVE,
                   .limit = key->limit > 0 ? key->limit : largest};
    return read_number(reader, &rule, value, number) &&
           (*number == floor(*number) ||
            kb_refuse(reader, NULL, "must be a whole number, not %.16g", *number));
}

bool kb_read_count(kb_reader *reader, const kb_key *key, json_t *value, void *field) {
    double number = 0;
    if (!read_whole(reader, key, value, UINT32_MAX, &number))
        return false;
    *(uint32_t *)field = (uint32_t)number;
    return true;
}

bool kb_read_seed(kb_reader *reader, const kb_key *key, json_t *value, void *field) {
    double number = 0;
    if (!read_whole(reader, key, value, LARGEST_SEED, &number))
        return false;
    *(uint64_t *)field = (uint64_t)number;
    return true;
}

bool kb_read_float(kb_reader *reader, const kb_key *key, json_t *value, void *field) {
    double number = 0;
    if (!read_number(reader, key, value, &number))
        return false;
    if (isinf((float)number))
        return kb_refuse(reader, NULL, "%g is too large for a 32-bit float, whose limit is 3.4e38",
                         number);
    // A signed value, such as a coordinate, loses nothing that matters by rounding to 0.
    if (key->sign != KB_ANY_SIGN && number != 0 && (float)number < FLT_MIN)
        return kb_refuse(reader, NULL, "%g is too small for a 32-bit float, whose limit is 1.2e-38",
                         number);
    *(float *)field = (float)number;
    return true;
}

static bool read_real(kb_reader *reader, const kb_key *key, json_t *value, void *field) {
    return read_number(reader, key, value, field);
}

// The only lists of 4 numbers are quaternions.
static bool refuse_tuple(const kb_reader *reader, const json_t *list, size_t count,
                         const char *items) {
    kb_error wanted;
    kb_describe_error(&wanted, "a list of %zu %s%s", count, items,
                      count == 4 ? " (x, y, z, w)" : "");
    if (!json_is_array(list))
        return kb_refuse_type(reader, list, wanted.text);
    return kb_refuse(reader, NULL, "must be %s, not of %zu", wanted.text, json_array_size(list));
}

static bool read_tuple(kb_reader *reader, const kb_key *key, const json_t *list, size_t count,
                       kb_value_fn *read, void *items, size_t item_size) {
    if (!json_is_array(list) || json_array_size(list) != count)
        return refuse_tuple(reader, list, count, read == kb_read_flag ? "booleans" : "numbers");
    bool fine = true;
    for (size_t i = 0; fine && i < count; i++) {
        kb_enter_index(reader, i);
        fine = read(reader, key, json_array_get(list, i), (char *)items + i * item_size);
        kb_leave(reader);
    }
    return fine;
}

bool kb_read_vector(kb_reader *reader, const kb_key *key, json_t *value, void *field) {
    return read_tuple(reader, key, value, 3, kb_read_float, field, sizeof(float));
}

bool kb_read_floats(kb_reader *reader, const kb_key *key, json_t *value, void *field) {
    return read_tuple(reader, key, value, key->count, kb_read_float, field, sizeof(float));
}

bool kb_read_totals(kb_reader *reader, const kb_key *key, json_t *value, void *field) {
    return read_tuple(reader, key, value, key->count, kb_read_seed, field, sizeof(uint64_t));
}

// For a value whose length means nothing. Scaling by a power of two is exact, and brings any length
// within a float's range.
static bool read_unscaled(kb_reader *reader, const kb_key *key, const json_t *value, size_t count,
                          void *field) {
    double parts[4] = {0};
    if (!read_tuple(reader, key, value, count, read_real, parts, sizeof(double)))
        return false;
    double largest = 0;
    for (size_t i = 0; i < count; i++)
        largest = fmax(largest, fabs(parts[i]));
    if (largest == 0)
        return kb_refuse(reader, NULL, "must not be all zeros");
    float scaled[4];
    for (size_t i = 0; i < count; i++)
        scaled[i] = (float)ldexp(parts[i], -ilogb(largest));
    memcpy(field, scaled, count * sizeof(float));
    return true;
}

bool kb_read_direction(kb_reader *reader, const kb_key *key, json_t *value, void *field) {
    return read_unscaled(reader, key, value, 3, field);
}

bool kb_read_rotation(kb_reader *reader, const kb_key *key, json_t *value, void *field) {
    return read_unscaled(reader, key, value, 4, field);
}

bool kb_read_flag(kb_reader *reader, const kb_key *key, json_t *value, void *field) {
    (void)key;
    *(bool *)field = json_is_true(value);
    return json_is_boolean(value) || kb_refuse_type(reader, value, "true or false");
}

bool kb_read_flags(kb_reader *reader, const kb_key *key, json_t *value, void *field) {
    return read_tuple(reader, key, value, key->count, kb_read_flag, field, sizeof(bool));
}

bool kb_read_text(kb_reader *reader, const kb_key *key, json_t *value, void *field) {
    (void)key;
    *(const char **)field = json_string_value(value);
    return json_is_string(value) || kb_refuse_type(reader, value, "a string");
}

bool kb_read_word(kb_reader *reader, const kb_key *key, json_t *value, void *field) {
    const char *word = json_string_value(value);
    for (uint32_t i = 0; word && *word && key->words[i]; i++) {
        if (strcmp(word, key->words[i]) == 0) {
            memcpy(field, &i, sizeof i);
            return true;
        }
    }
    kb_error choices = {""};
    for (const char *const *choice = key->words; *choice; choice++) {
        const char *joint = choice[1] ? ", " : " or ";
        if (**choice)
            kb_describe_error(&choices, "%s%s\"%s\"", choices.text, choices.text[0] ? joint : "",
                              *choice);
    }
    return word ? kb_refuse(reader, NULL, "must be %s, not \"%.60s\"", choices.text, word)
                : kb_refuse_type(reader, value, choices.text);
}

bool kb_read_layers(kb_reader *reader, const kb_key *key, json_t *value, void *field) {
    if (!json_is_array(value))
        return kb_refuse_type(reader, value, "a list of layers, 0 to 31");
    uint32_t layers = 0;
    for (size_t i = 0; i < json_array_size(value); i++) {
        double layer = 0;
        kb_enter_index(reader, i);
        bool read = read_whole(reader, key, json_array_get(value, i), 31, &layer);
        kb_leave(reader);
        if (!read)
            return false;
        layers |= 1U << (uint32_t)layer;
    }
    *(uint32_t *)field = layers;
    return true;
}

bool kb_read_list(kb_reader *reader, const kb_key *key, json_t *value, void *field) {
    (void)key;
    *(json_t **)field = value;
    return json_is_array(value) || kb_refuse_type(reader, value, "a list");
}

bool kb_keep_value(kb_reader *reader, const kb_key *key, json_t *value, void *field) {
    (void)reader;
    (void)key;
    *(json_t **)field = value;
    return true;
}

bool kb_read_nested(kb_reader *reader, const kb_key *key, json_t *value, void *field) {
    return kb_read_object(reader, value, key->keys, field);
}
