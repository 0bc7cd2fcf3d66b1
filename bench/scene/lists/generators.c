#include "scene/generator.h"
#include "scene/shapes.h"

#include <string.h>

#define INDEX_SIZE sizeof ".16777215"

#define FIELD(member) .offset = offsetof(kb_generator, member)
#define FOR(...) .only = {"kind", {__VA_ARGS__}}

static const char *const kinds[] = {"field", "wall", "curtain", "room", "spray", NULL};

static const kb_key keys[] = {
    {"kind", kb_read_word, FIELD(kind), .required = true, .words = kinds},
    {"name", kb_read_text, FIELD(name)},
    {"position", kb_read_vector, FIELD(position), .limit = KB_MAX_COORDINATE},
    {"seed", kb_read_seed, FIELD(seed), FOR("field", "curtain", "room", "spray")},
    {"count", kb_read_count, FIELD(count), .required = true, .limit = KB_MAX_ITEMS,
     FOR("field", "curtain", "spray")},
    {"clustered", kb_read_flag, FIELD(clustered), FOR("field")},
    {"columns", kb_read_count, FIELD(columns), .required = true, .limit = KB_MAX_ITEMS,
     FOR("wall")},
    {"rows", kb_read_count, FIELD(rows), .required = true, .limit = KB_MAX_ITEMS, FOR("wall")},
    {"half_extents", kb_read_vector, FIELD(half_extents), .required = true, .sign = KB_POSITIVE,
     .limit = KB_MAX_COORDINATE, FOR("wall", "room")},
    {"gap", kb_read_float, FIELD(gap), .sign = KB_NOT_NEGATIVE, .limit = KB_MAX_COORDINATE,
     FOR("wall")},
    {"shift", kb_read_float, FIELD(shift), .limit = KB_MAX_COORDINATE, FOR("wall")},
    {"radius", kb_read_float, FIELD(radius), .sign = KB_POSITIVE, .limit = KB_MAX_COORDINATE,
     FOR("curtain", "spray")},
    {"spacing", kb_read_float, FIELD(spacing), .sign = KB_POSITIVE, .limit = KB_MAX_COORDINATE,
     FOR("curtain")},
    {"swing", kb_read_float, FIELD(swing), .sign = KB_NOT_NEGATIVE, .limit = 180, FOR("curtain")},
    {"thickness", kb_read_float, FIELD(thickness), .sign = KB_POSITIVE, .limit = KB_MAX_COORDINATE,
     FOR("room")},
    {"mirrors", kb_read_count, FIELD(mirrors), .limit = KB_MAX_ITEMS, FOR("room")},
    {"body", kb_read_body_plan, FIELD(body), FOR("field", "wall", "curtain", "room")},
    {"rope", kb_read_nested, FIELD(rope), .required = true, .keys = kb_rope_traits, FOR("curtain")},
    {"beam", kb_read_nested, FIELD(beam), .keys = kb_beam_traits, FOR("spray")},
    {0},
};

static kb_generator default_generator(const char *kind) {
    kb_generator generator = {.seed = 1,
                              .spacing = 0.5F,
                              .swing = 30,
                              .thickness = 1,
                              .body.def = kb_default_body_def(),
                              .rope = kb_default_rope_def(),
                              .beam.beam = kb_default_beam()};
    if (kind && strcmp(kind, "curtain") == 0)
        generator.radius = 0.2F;
    if (kind && strcmp(kind, "room") == 0)
        generator.body.def.type = KB_BODY_STATIC;
    return generator;
}

static uint64_t count_bodies(const kb_generator *generator) {
    switch (generator->kind) {
    case KB_GENERATE_WALL:
        return (uint64_t)generator->columns * generator->rows;
    case KB_GENERATE_ROOM:
        return KB_ROOM_WALLS + generator->mirrors;
    case KB_GENERATE_SPRAY:
        return 0;
    default:
        return generator->count;
    }
}

static bool claim(const kb_reader *reader, kb_generator *generator, kb_scene_list list,
                  uint64_t count, const char *what) {
    uint64_t *total = &reader->draft->totals[list];
    generator->first[list] = (uint32_t)*total;
    generator->made[list] = (uint32_t)count;
    *total += count;
    return kb_check_total(reader, NULL, *total, what);
}

static bool check_shape(const kb_reader *reader, const json_t *object,
                        const kb_generator *generator) {
    if (!generator->body.has_shape)
        return true;
    if (generator->kind == KB_GENERATE_ROOM)
        return kb_refuse(reader, "body.shape", "does not apply to a room, which is made of boxes");
    return !json_object_get(object, "radius") ||
           kb_refuse(reader, "radius", "does not apply where \"body\" has a \"shape\"");
}

bool kb_read_generator(kb_reader *reader, json_t *object, uint32_t index) {
    (void)index;
    kb_generator generator = default_generator(json_string_value(json_object_get(object, "kind")));
    if (!kb_read_object(reader, object, keys, &generator) ||
        !check_shape(reader, object, &generator))
        return false;
    uint32_t ropes = generator.kind == KB_GENERATE_CURTAIN ? generator.count : 0;
    uint32_t beams = generator.kind == KB_GENERATE_SPRAY ? generator.count : 0;
    kb_enter_key(reader, "rope");
    bool counted = kb_count_ropes(reader, &generator.rope, ropes);
    kb_leave(reader);
    return counted && claim(reader, &generator, KB_BODIES, count_bodies(&generator), "bodies") &&
           claim(reader, &generator, KB_ROPES, ropes, "ropes") &&
           claim(reader, &generator, KB_BEAMS, beams, "beams") &&
           kb_count_paths(reader, &generator.beam.beam, beams) &&
           KB_ADD_ITEM(reader, reader->draft->generators, &generator);
}

static bool name_items(kb_reader *reader, const kb_generator *generator) {
    const kb_runtime *memory = &reader->draft->scene->memory;
    KB_ARRAY(char) name = {0};
    bool named = kb_check_memory(
        reader, KB_RESIZE(memory, name, strlen(generator->name) + INDEX_SIZE) == KB_OK);
    for (kb_scene_list list = 0; list < KB_LIST_COUNT; list++) {
        for (uint32_t i = 0; named && i < generator->made[list]; i++) {
            snprintf(name.at, name.count, "%s.%u", generator->name, i);
            named = kb_name_item(reader, list, generator->first[list] + i, name.at);
        }
    }
    KB_FREE_ARRAY(memory, name);
    return named;
}

// The largest coordinate of anything that the generator has placed.
static float reach(const kb_generator *generator, const kb_draft *draft) {
    const kb_body_def *bodies = draft->bodies.at;
    const kb_emitter_def *beams = draft->beams.at;
    const uint32_t *first = generator->first;
    float largest = 0;
    for (uint32_t i = 0; i < generator->made[KB_BODIES]; i++)
        largest = kb_max(largest, kb_magnitude(bodies[first[KB_BODIES] + i].position));
    for (uint32_t i = 0; i < generator->made[KB_BEAMS]; i++)
        largest = kb_max(largest, kb_magnitude(beams[first[KB_BEAMS] + i].beam.origin));
    return largest + kb_length(kb_local_centre(generator->body.def.geometry));
}

static bool apply_rules(kb_reader *reader, const kb_generator *generator) {
    float *damages = reader->draft->damages.at;
    for (uint32_t i = 0; i < generator->made[KB_BEAMS]; i++)
        damages[generator->first[KB_BEAMS] + i] = generator->beam.damage;
    for (uint32_t i = 0; i < generator->made[KB_BODIES]; i++)
        if (!kb_draft_block(reader, &generator->body, generator->first[KB_BODIES] + i))
            return false;
    return true;
}

bool kb_run_generator(kb_reader *reader, json_t *object, uint32_t index) {
    (void)object;
    kb_draft *draft = reader->draft;
    const kb_generator *generator = draft->generators.at + index;
    if (!kb_check_memory(reader, kb_lay_out(generator, draft)))
        return false;
    float largest = reach(generator, draft);
    if (largest > KB_MAX_COORDINATE)
        return kb_refuse(reader, NULL, "reaches %.8g, past the coordinate limit of 1,000,000",
                         (double)largest);
    return apply_rules(reader, generator) && (!generator->name || name_items(reader, generator));
}
