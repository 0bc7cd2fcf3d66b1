#include "scene/shapes.h"

typedef struct rope_entry {
    kb_rope_def def; // first, for kb_rope_traits
    const char *name;
} rope_entry;

#define FIELD(member) .offset = offsetof(rope_entry, member)

static const char *const at_max_words[] = {"clamp", "break", NULL};

const kb_key kb_rope_traits[] = {
    {"length", kb_read_float, FIELD(def.length), .required = true, .sign = KB_NOT_NEGATIVE},
    {"stiffness", kb_read_float, FIELD(def.stiffness), .required = true, .sign = KB_NOT_NEGATIVE},
    {"damping", kb_read_float, FIELD(def.damping), .sign = KB_NOT_NEGATIVE},
    {"tangential_damping", kb_read_float, FIELD(def.tangential_damping), .sign = KB_NOT_NEGATIVE},
    {"max_force", kb_read_float, FIELD(def.max_force), .sign = KB_NOT_NEGATIVE},
    {"max_length", kb_read_float, FIELD(def.max_length), .sign = KB_NOT_NEGATIVE},
    {"at_max", kb_read_word, FIELD(def.at_max), .words = at_max_words},
    {"pushes", kb_read_flag, FIELD(def.pushes)},
    {"centrifugal_gain", kb_read_float, FIELD(def.centrifugal_gain)},
    {"segments", kb_read_count, FIELD(def.segments), .sign = KB_POSITIVE, .limit = KB_MAX_ITEMS},
    {"mass", kb_read_float, FIELD(def.mass), .sign = KB_POSITIVE},
    {0},
};

static const kb_key keys[] = {
    {"name", kb_read_text, FIELD(name)},
    {"body", kb_read_body_reference, FIELD(def.body), .required = true},
    {"anchor_body", kb_read_body_reference, FIELD(def.anchor_body)},
    {"anchor", kb_read_vector, FIELD(def.anchor), .limit = KB_MAX_COORDINATE},
    {"body_anchor", kb_read_vector, FIELD(def.body_anchor), .limit = KB_MAX_COORDINATE},
    {.keys = kb_rope_traits},
};

bool kb_count_ropes(kb_reader *reader, const kb_rope_def *def, uint32_t count) {
    reader->draft->rope_segments += (uint64_t)count * def->segments;
    return kb_check_total(reader, "segments", reader->draft->rope_segments, "rope segments");
}

bool kb_read_rope(kb_reader *reader, json_t *object, uint32_t index) {
    rope_entry entry = {.def = kb_default_rope_def()};
    const kb_rope_def *def = &entry.def;
    if (!kb_read_object(reader, object, keys, &entry))
        return false;
    if (!json_object_get(object, "anchor_body")) {
        if (!json_object_get(object, "anchor"))
            return kb_refuse(reader, "anchor", "this key is required without \"anchor_body\"");
    } else if (def->anchor_body.index == def->body.index) {
        return kb_refuse(reader, "anchor_body", "a rope cannot tie a body to itself");
    }
    if (!json_object_get(object, "anchor"))
        entry.def.anchor = kb_centre_of_body(reader, def->anchor_body);
    if (!json_object_get(object, "body_anchor"))
        entry.def.body_anchor = kb_centre_of_body(reader, def->body);
    reader->draft->ropes.at[index] = *def;
    return kb_count_ropes(reader, def, 1) && kb_name_item(reader, KB_ROPES, index, entry.name);
}
