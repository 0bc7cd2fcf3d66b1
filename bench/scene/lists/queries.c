#include "scene/shapes.h"

#include <string.h>

typedef struct query_entry {
    kb_shape_entry shape; // first, for kb_convex_keys
    kb_sweep sweep;       // its layers are those of any kind of query
    kb_body_id skip;
    uint32_t kind; // of a sweep, which is only checked
    const char *name;
} query_entry;

#define FIELD(member) .offset = offsetof(query_entry, member)
#define OF_SWEEPS .only = {"kind", {"sweep"}}

// By kb_shape, and a search for pairs has none. A sweep is read by a table of its own.
static const char *const kinds[] = {"pairs", "sphere", "box", "", "capsule", "hull", "sweep", NULL};

static const kb_key keys[] = {
    {"name", kb_read_text, FIELD(name)},
    {"kind", kb_read_word, FIELD(shape.convex.shape), .required = true, .words = kinds},
    {"position", kb_read_vector, FIELD(shape.convex.position), .required = true,
     .limit = KB_MAX_COORDINATE, .only = {"kind", {"sphere", "box", "capsule", "hull", "sweep"}},
     .ignored_with = kb_first_shape_words},
    KB_SIZE_KEYS("kind", 0, kb_first_shape_words),
    KB_HULL_FILE_KEY("kind", 0),
    {"rotation", kb_read_rotation, FIELD(shape.convex.rotation),
     .only = {"kind", {"box", "capsule", "hull", "sweep"}}, .ignored_with = kb_first_shape_words},
    {"layers", kb_read_layers, FIELD(sweep.layers)},
    {"shape", OF_SWEEPS},
    {"direction", OF_SWEEPS},
    {"range", OF_SWEEPS},
    {"slop", OF_SWEEPS},
    {"skip", OF_SWEEPS},
    {0},
};

static const kb_key sweep_keys[] = {
    {"name", kb_read_text, FIELD(name)},
    {"kind", kb_read_word, FIELD(kind), .words = kinds},
    {"direction", kb_read_direction, FIELD(sweep.direction), .required = true},
    {"range", kb_read_float, FIELD(sweep.range), .sign = KB_NOT_NEGATIVE},
    {"layers", kb_read_layers, FIELD(sweep.layers)},
    {"slop", kb_read_float, FIELD(sweep.slop), .sign = KB_NOT_NEGATIVE, .limit = KB_MAX_COORDINATE},
    {"skip", kb_read_body_reference, FIELD(skip)},
    {.keys = kb_convex_keys},
};

static bool add_sweep(const kb_reader *reader, const json_t *object, const query_entry *entry,
                      uint32_t index) {
    if (!json_object_get(object, "position"))
        return kb_refuse(reader, "position", "this key is required");
    kb_scene *scene = reader->draft->scene;
    kb_sweep sweep = entry->sweep;
    sweep.convex = entry->shape.convex;
    if (entry->skip.generation > 0)
        sweep.skip = entry->skip.index;
    return KB_ADD_ITEM(reader, scene->sweeps, &sweep) &&
           KB_ADD_ITEM(reader, scene->sweep_hits, &(kb_sweep_hit){0}) &&
           KB_ADD_ITEM(reader, scene->sweep_indices, &index);
}

static bool add_search(const kb_reader *reader, const query_entry *entry, uint32_t index) {
    kb_scene *scene = reader->draft->scene;
    if (entry->shape.convex.shape == KB_SHAPE_NONE) {
        kb_pair_query pairs = {.index = index, .layers = entry->sweep.layers};
        return KB_ADD_ITEM(reader, scene->pair_queries, &pairs);
    }
    kb_query query = kb_convex_query(entry->shape.convex);
    query.layers = entry->sweep.layers;
    return KB_ADD_ITEM(reader, scene->queries, &query);
}

bool kb_read_query(kb_reader *reader, json_t *object, uint32_t index) {
    const char *kind = json_string_value(json_object_get(object, "kind"));
    bool swept = kind && strcmp(kind, "sweep") == 0;
    query_entry entry = {.shape.convex = kb_default_convex(), .sweep = kb_default_sweep()};
    return kb_read_object(reader, object, swept ? sweep_keys : keys, &entry) &&
           kb_complete_shape(reader, &entry.shape) &&
           kb_check_centre(reader, &entry.shape.convex) &&
           (swept ? add_sweep(reader, object, &entry, index) : add_search(reader, &entry, index)) &&
           kb_name_item(reader, KB_QUERIES, index, entry.name);
}
