// The top level of a scene file, and the order in which its lists are read.
#include "common/text.h"
#include "scene/draft.h"
#include "scene/generator.h"

#include <float.h>

// What the world takes at the least, to refuse a scene that cannot fit before generating it.
enum {
    BODY_BYTES = 128,
    SEGMENT_BYTES = 24,
    BEAM_BYTES = 96
};

static const char *const list_keys[KB_LIST_COUNT] = {
    "bodies", "ropes", "beams", "queries", "jumpers", "players", "grapplers", "lasers", "joints"};

typedef struct top_level {
    uint32_t version;
    kb_world_def world;
    json_t *lists[KB_LIST_COUNT];
    json_t *generators, *events, *game;
    kb_play_def play;
    uint32_t hype;
} top_level;

#define FIELD(member) .offset = offsetof(top_level, member)

static const kb_key keys[] = {
    {"version", kb_read_count, FIELD(version), .required = true},
    {"gravity", kb_read_vector, FIELD(world.gravity)},
    {"dt", kb_read_float, FIELD(world.dt), .sign = KB_POSITIVE},
    {"substeps", kb_read_count, FIELD(world.substeps), .sign = KB_POSITIVE,
     .limit = KB_MAX_SUBSTEPS},
    {"max_speed", kb_read_float, FIELD(world.max_speed), .sign = KB_POSITIVE},
    {"max_angular_speed", kb_read_float, FIELD(world.max_angular_speed), .sign = KB_POSITIVE},
    {"bounce_threshold", kb_read_float, FIELD(world.bounce_threshold), .sign = KB_NOT_NEGATIVE},
    {"contacts", kb_read_flag, FIELD(world.contacts)},
    {"sleeping", kb_read_flag, FIELD(world.sleeping)},
    {"bodies", kb_read_list, FIELD(lists[KB_BODIES])},
    {"ropes", kb_read_list, FIELD(lists[KB_ROPES])},
    {"joints", kb_read_list, FIELD(lists[KB_JOINTS])},
    {"beams", kb_read_list, FIELD(lists[KB_BEAMS])},
    {"queries", kb_read_list, FIELD(lists[KB_QUERIES])},
    {"generators", kb_read_list, FIELD(generators)},
    {"jumpers", kb_read_list, FIELD(lists[KB_JUMPERS])},
    {"players", kb_read_list, FIELD(lists[KB_PLAYERS])},
    {"grapplers", kb_read_list, FIELD(lists[KB_GRAPPLERS])},
    {"lasers", kb_read_list, FIELD(lists[KB_LASERS])},
    {"events", kb_read_list, FIELD(events)},
    {"cascade", kb_read_flag, FIELD(play.destruction.cascade)},
    {"hype", kb_read_count, FIELD(hype), .limit = KB_MAX_HYPE},
    {"hammer", kb_read_nested, FIELD(play.destruction.hammer), .keys = kb_hammer_keys},
    {"destruction", kb_read_nested, FIELD(play.destruction), .keys = kb_destruction_keys},
    {"jump", kb_read_nested, FIELD(play.jump), .keys = kb_jump_keys},
    {"game", kb_keep_value, FIELD(game)},
    {"level", .read = kb_read_level},
    {0},
};

bool kb_check_total(const kb_reader *reader, const char *key, uint64_t total, const char *what) {
    return total <= KB_MAX_ITEMS ||
           kb_refuse(reader, key, "makes %s %s in the scene, past the limit of %s",
                     kb_count_text(total).text, what, kb_count_text(KB_MAX_ITEMS).text);
}

bool kb_check_memory(const kb_reader *reader, bool allocated) {
    return allocated || kb_fail_for_memory(reader->draft->scene->budget, reader->error) ||
           kb_refuse(reader, NULL, "%s", reader->error->text);
}

bool kb_name_item(kb_reader *reader, kb_scene_list list, uint32_t index, const char *name) {
    if (!name)
        return true;
    kb_names *names = &reader->draft->scene->names[list];
    uint32_t other = kb_names_find(names, name);
    if (other != KB_NO_NAME)
        return kb_refuse(reader, "name", "duplicate name \"%.60s\": %s[%u] has it too", name,
                         list_keys[list], other);
    return kb_check_memory(reader, kb_names_add(&reader->draft->scene->memory, names, index, name));
}

static bool read_items(kb_reader *reader, const char *key, const json_t *list, kb_item_fn *read) {
    bool fine = true;
    kb_enter_key(reader, key);
    for (uint32_t i = 0; fine && i < json_array_size(list); i++) {
        kb_enter_index(reader, i);
        fine = read(reader, json_array_get(list, i), i);
        kb_leave(reader);
    }
    kb_leave(reader);
    return fine;
}

static bool count_items(kb_reader *reader, const top_level *top) {
    uint64_t *totals = reader->draft->totals;
    for (int list = 0; list < KB_LIST_COUNT; list++) {
        totals[list] = json_array_size(top->lists[list]);
        if (!kb_check_total(reader, list_keys[list], totals[list], list_keys[list]))
            return false;
    }
    return read_items(reader, "generators", top->generators, kb_read_generator);
}

static bool make_room(const kb_reader *reader) {
    kb_draft *draft = reader->draft;
    const uint64_t *totals = draft->totals;
    uint64_t bytes = totals[KB_BODIES] * (sizeof(kb_body_def) + BODY_BYTES) +
                     totals[KB_ROPES] * sizeof(kb_rope_def) + draft->rope_segments * SEGMENT_BYTES +
                     totals[KB_BEAMS] * (sizeof(kb_emitter_def) + BEAM_BYTES);
    if (!kb_budget_admits(draft->scene->budget, bytes, reader->error))
        return kb_fail(reader->error, "%s: the scene %s", reader->path, reader->error->text);
    const kb_runtime *memory = &draft->scene->memory;
    bool made = KB_RESIZE(memory, draft->bodies, totals[KB_BODIES]) == KB_OK &&
                KB_RESIZE(memory, draft->roles, totals[KB_BODIES]) == KB_OK &&
                KB_RESIZE(memory, draft->damages, totals[KB_BEAMS]) == KB_OK &&
                KB_RESIZE(memory, draft->ropes, totals[KB_ROPES]) == KB_OK &&
                KB_RESIZE(memory, draft->beams, totals[KB_BEAMS]) == KB_OK;
    return kb_check_memory(reader, made);
}

static bool take_settings(const kb_reader *reader, const json_t *root, const top_level *top) {
    kb_draft *draft = reader->draft;
    draft->world = top->world;
    // In the library, 0 stands for the default.
    if (json_object_get(root, "bounce_threshold") && top->world.bounce_threshold == 0)
        draft->world.bounce_threshold = FLT_MIN;
    draft->hype = top->hype;
    draft->game = top->game;
    draft->scene->play_def = top->play;
    if (!draft->level_path[0])
        return true;
    if (json_object_get(root, "hype"))
        return kb_refuse(reader, "hype", "does not go with \"level\", whose donations set it");
    if (!top->world.contacts)
        return kb_refuse(reader, "contacts", "must be true in a scene with a \"level\"");
    return true;
}

// Each list may refer to those before it.
static bool read_roles(kb_reader *reader, const top_level *top) {
    return read_items(reader, "jumpers", top->lists[KB_JUMPERS], kb_read_jumper) &&
           read_items(reader, "players", top->lists[KB_PLAYERS], kb_read_player) &&
           read_items(reader, "grapplers", top->lists[KB_GRAPPLERS], kb_read_grappler) &&
           read_items(reader, "lasers", top->lists[KB_LASERS], kb_read_laser) &&
           read_items(reader, "events", top->events, kb_read_scene_event) &&
           kb_order_events(reader);
}

bool kb_read_draft(kb_draft *draft, json_t *root, kb_error *error) {
    kb_reader reader = {
        .path = draft->scene->path, .draft = draft, .error = error, .ignored = &draft->ignored};
    top_level top = {.world = draft->world, .play = kb_default_play_def()};
    top.play.destruction.cascade = json_object_get(root, "level") != NULL;
    if (!kb_check_version(&reader, root) || !kb_read_object(&reader, root, keys, &top) ||
        !take_settings(&reader, root, &top))
        return false;
    // Generators run once the bodies are read, so that later lists can name what they make.
    return count_items(&reader, &top) && make_room(&reader) &&
           read_items(&reader, "bodies", top.lists[KB_BODIES], kb_read_body) &&
           read_items(&reader, "generators", top.generators, kb_run_generator) &&
           read_items(&reader, "ropes", top.lists[KB_ROPES], kb_read_rope) &&
           read_items(&reader, "joints", top.lists[KB_JOINTS], kb_read_joint) &&
           read_items(&reader, "beams", top.lists[KB_BEAMS], kb_read_beam) &&
           read_items(&reader, "queries", top.lists[KB_QUERIES], kb_read_query) &&
           read_roles(&reader, &top);
}
