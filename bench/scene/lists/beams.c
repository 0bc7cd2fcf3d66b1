#include "scene/shapes.h"

typedef struct beam_entry {
    kb_beam_plan plan; // first, for kb_beam_traits
    kb_body_id body;
    const char *name;
} beam_entry;

#define FIELD(member) .offset = offsetof(beam_entry, member)
#define FOR(...) .only = {"pattern", {__VA_ARGS__}}, .ignored_with = patterns

static const char *const patterns[] = {"single", "fan", "parallel", NULL};

const kb_key kb_beam_traits[] = {
    {"range", kb_read_float, FIELD(plan.beam.range), .sign = KB_POSITIVE},
    {"reflections", kb_read_count, FIELD(plan.beam.reflections), .limit = KB_MAX_REFLECTIONS},
    {"radius", kb_read_float, FIELD(plan.beam.radius), .sign = KB_NOT_NEGATIVE,
     .limit = KB_MAX_COORDINATE},
    {"rays", kb_read_count, FIELD(plan.beam.rays), .sign = KB_POSITIVE, .limit = KB_MAX_RAYS},
    {"pattern", kb_read_word, FIELD(plan.beam.pattern), .words = patterns},
    {"count", kb_read_count, FIELD(plan.beam.count), .required = true, .sign = KB_POSITIVE,
     .limit = KB_MAX_RAYS, FOR("fan", "parallel")},
    {"spread", kb_read_float, FIELD(plan.beam.spread), .required = true, FOR("fan")},
    {"width", kb_read_float, FIELD(plan.beam.width), .required = true, .limit = KB_MAX_COORDINATE,
     FOR("parallel")},
    {"layers", kb_read_layers, FIELD(plan.beam.layers)},
    {"rewind", kb_read_count, FIELD(plan.beam.rewind), .limit = KB_MAX_REWIND},
    {"damage", kb_read_float, FIELD(plan.damage), .sign = KB_NOT_NEGATIVE},
    {0},
};

static const kb_key keys[] = {
    {"name", kb_read_text, FIELD(name)},
    {"body", kb_read_body_reference, FIELD(body)},
    {"origin", kb_read_vector, FIELD(plan.beam.origin), .limit = KB_MAX_COORDINATE},
    {"direction", kb_read_direction, FIELD(plan.beam.direction), .required = true},
    {.keys = kb_beam_traits},
};

bool kb_count_paths(const kb_reader *reader, const kb_beam *beam, uint32_t count) {
    uint64_t *total = &reader->draft->beam_paths;
    *total += (uint64_t)count * (beam->pattern == KB_PATTERN_SINGLE ? 1 : beam->count);
    return kb_check_total(reader, NULL, *total, "beam paths");
}

bool kb_read_beam(kb_reader *reader, json_t *object, uint32_t index) {
    beam_entry entry = {.plan.beam = kb_default_beam()};
    if (!kb_read_object(reader, object, keys, &entry) ||
        !kb_count_paths(reader, &entry.plan.beam, 1))
        return false;
    if (!json_object_get(object, "origin") && !json_object_get(object, "body"))
        return kb_refuse(reader, "origin", "this key is required without \"body\"");
    if (!json_object_get(object, "origin"))
        entry.plan.beam.origin = kb_centre_of_body(reader, entry.body);
    kb_emitter_def *defs = reader->draft->beams.at;
    defs[index] = (kb_emitter_def){entry.plan.beam, entry.body};
    reader->draft->damages.at[index] = entry.plan.damage;
    return kb_name_item(reader, KB_BEAMS, index, entry.name);
}
