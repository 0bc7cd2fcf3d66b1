// Changing a JSON text's bytes mostly breaks its syntax, which tests only jansson. So most changes
// are made to the tree instead, and reach the reader behind the parser.
#include <jansson.h>
#include <kinebench/math.h>
#include <stdbool.h>

#define MAX_PLACES 4096
#define FORMAT (JSON_COMPACT | JSON_REAL_PRECISION(12))

size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t room);
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t room, unsigned seed);

typedef struct place {
    json_t *parent, *value;
    const char *key; // NULL in a list
    size_t index;
} place;

typedef struct tree {
    place places[MAX_PLACES];
    size_t count;
    uint64_t random;
} tree;

static size_t draw(tree *t, size_t count) {
    t->random = kb_checksum(t->random, &count, sizeof count);
    return t->random % count;
}

static void add_children(tree *t, json_t *parent) {
    for (size_t i = 0; i < json_array_size(parent) && t->count < MAX_PLACES; i++)
        t->places[t->count++] = (place){parent, json_array_get(parent, i), .index = i};
    for (void *at = json_object_iter(parent); at && t->count < MAX_PLACES;
         at = json_object_iter_next(parent, at))
        t->places[t->count++] =
            (place){parent, json_object_iter_value(at), .key = json_object_iter_key(at)};
}

static json_t *extreme_number(tree *t) {
    static const double sizes[] = {0,      1e-320, 1e-45,  1e-38, 1e-20, 1e-6, 1e-3, 0.5,
                                   1,      2,      3,      5,     31,    32,   64,   180,
                                   256,    1000,   9999,   65536, 1e5,   1e6,  1e7,  1e19,
                                   0x1p24, 0x1p31, 0x1p32, 3e38,  1e308};
    double size = sizes[draw(t, sizeof sizes / sizeof *sizes)];
    return json_real(draw(t, 4) ? size : -size);
}

static void put(const place *at, json_t *value) {
    if (at->key)
        json_object_set_new(at->parent, at->key, value);
    else
        json_array_set_new(at->parent, at->index, value);
}

static void change(tree *t) {
    const place *at = &t->places[draw(t, t->count)];
    const place *other = &t->places[draw(t, t->count)];
    size_t way = draw(t, 8);
    if (way == 0 && at->key)
        json_object_del(at->parent, at->key);
    else if (way == 0)
        json_array_remove(at->parent, at->index);
    else if (way == 1 && !at->key)
        json_array_append_new(at->parent, json_deep_copy(at->value));
    else if (way <= 2 && at->key && other->key)
        json_object_set_new(at->parent, other->key, json_deep_copy(other->value));
    else if (way > 3 && json_is_number(at->value))
        put(at, extreme_number(t));
    else if (way > 3 && json_is_boolean(at->value))
        put(at, json_boolean(json_is_false(at->value)));
    else
        put(at, json_deep_copy(other->value));
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t room, unsigned seed) {
    static tree t;
    t.count = 0;
    t.random = seed;
    json_t *root = draw(&t, 4) ? json_loadb((const char *)bytes, size, 0, NULL) : NULL;
    add_children(&t, root);
    for (size_t i = 0; i < t.count; i++)
        add_children(&t, t.places[i].value);
    size_t length = 0;
    if (t.count > 0) {
        change(&t);
        length = json_dumpb(root, NULL, 0, FORMAT);
    }
    bool fits = length > 0 && length <= room;
    if (fits)
        json_dumpb(root, (char *)bytes, room, FORMAT);
    json_decref(root);
    return fits ? length : LLVMFuzzerMutate(bytes, size, room);
}
