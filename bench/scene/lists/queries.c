#include "scene/draft.h"

typedef struct query_entry {
    kb_query query;
    const char *name;
} query_entry;

#define FIELD(member) .offset = offsetof(query_entry, member)

// By kb_shape: a search for pairs has none.
static const char *const kinds[] = {"pairs", "sphere", "box", NULL};

static const kb_key keys[] = {
    {"name", kb_read_text, FIELD(name)},
    {"kind", kb_read_word, FIELD(query.shape), .required = true, .words = kinds},
    {"position", kb_read_vector, FIELD(query.position), .required = true,
     .limit = KB_MAX_COORDINATE, KB_USED_WITH("kind", "sphere", "box")},
    {"radius", kb_read_float, FIELD(query.radius), .required = true, .sign = KB_POSITIVE,
     .limit = KB_MAX_COORDINATE, KB_USED_WITH("kind", "sphere")},
    {"half_extents", kb_read_vector, FIELD(query.half_extents), .required = true,
     .sign = KB_POSITIVE, .limit = KB_MAX_COORDINATE, KB_USED_WITH("kind", "box")},
    {"rotation", kb_read_rotation, FIELD(query.rotation), KB_USED_WITH("kind", "box")},
    {"layers", kb_read_layers, FIELD(query.layers)},
    {0},
};

static bool add_query(const kb_reader *reader, const kb_query *query, uint32_t index) {
    kb_scene *scene = reader->draft->scene;
    if (query->shape != KB_SHAPE_NONE)
        return KB_ADD_ITEM(reader, scene->queries, query);
    kb_pair_query pairs = {.index = index, .layers = query->layers};
    return KB_ADD_ITEM(reader, scene->pair_queries, &pairs);
}

bool kb_read_query(kb_reader *reader, json_t *object, uint32_t index) {
    query_entry entry = {.query = {.rotation = kb_no_rotation(), .layers = KB_ALL_LAYERS}};
    return kb_read_object(reader, object, keys, &entry) && add_query(reader, &entry.query, index) &&
           kb_name_item(reader, KB_QUERIES, index, entry.name);
}
