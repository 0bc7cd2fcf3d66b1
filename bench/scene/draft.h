// A scene on its way from the file to a world. The reader checks everything and fills in the
// draft's definitions; then the document is freed, and the world is built from them in batches.
//
// Each list is one file in lists/, with a table of its keys and a function that reads one item. In
// each list, the items that the file spells out come first, then each generator's in turn.
#pragma once

#include "scene/contents.h"
#include "scene/json/keys.h"

#include <limits.h>

// What a body is besides a body.
typedef enum kb_role {
    KB_ROLE_BLOCK = 1 << 0,
    KB_ROLE_PLAYER = 1 << 1,
    KB_ROLE_INSTANT_HOOK = 1 << 2,
    KB_ROLE_AIMED_HOOK = 1 << 3,
    KB_ROLE_LASER = 1 << 4,
    KB_ROLE_HOOK = KB_ROLE_INSTANT_HOOK | KB_ROLE_AIMED_HOOK,
} kb_role;

typedef struct kb_body_plan {
    kb_body_def def;
    kb_block_def block; // its hp is 0 for a body that is not a block
    bool has_shape;     // of a generator's body: it takes the place of the generator's own
} kb_body_plan;

typedef struct kb_beam_plan {
    kb_beam beam;
    float damage;
} kb_beam_plan;

struct kb_draft {
    kb_scene *scene; // takes the names, queries, joints, events and rules directly
    kb_world_def world;
    KB_ARRAY(kb_body_def) bodies;
    KB_ARRAY(kb_rope_def) ropes; // their body ids, and those of the beams, are from kb_draft_body
    KB_ARRAY(kb_emitter_def) beams;
    KB_ARRAY(float) damages; // for each beam
    KB_ARRAY(uint8_t) roles; // for each body: kb_role bits
    KB_ARRAY(kb_block_def) blocks;
    KB_ARRAY(float) grounds; // for each jumper
    KB_ARRAY(kb_player_def) players;
    KB_ARRAY(kb_hook_def) hooks;
    KB_ARRAY(kb_laser_def) lasers;
    KB_ARRAY(struct kb_generator) generators;
    kb_names mesh_files;          // of the scene's meshes
    kb_names geometry_signatures; // of the scene's geometries
    kb_ignored_keys ignored;
    uint64_t totals[KB_LIST_COUNT]; // listed and generated
    uint64_t rope_segments, beam_paths;
    uint32_t hype;
    char level_path[PATH_MAX]; // empty without a level
    json_t *game, *bot;        // in the document, for kb_read_game_numbers; NULL when absent
};

// Stands for the body at `index` until the world has given it an id.
static inline kb_body_id kb_draft_body(uint32_t index) {
    return (kb_body_id){index, 1};
}

// A block becomes dynamic when it is hit.
static inline bool kb_can_be_dynamic(const kb_draft *draft, uint32_t body) {
    kb_body_type type = draft->bodies.at[body].type;
    return type == KB_BODY_DYNAMIC ||
           (type == KB_BODY_KINEMATIC && (draft->roles.at[body] & KB_ROLE_BLOCK));
}

// The id that the world gave for a drafted one. All zeros stays so.
kb_body_id kb_real_body(const kb_scene *scene, kb_body_id drafted);

bool kb_read_draft(kb_draft *draft, json_t *root, kb_error *error);
// Once the level is loaded: the numbers of the game and the bot are the level's, and then the
// scene's, key by key.
bool kb_read_game_numbers(kb_draft *draft, kb_error *error);
// Gives the scene its warnings.
void kb_collect_warnings(const kb_draft *draft);
bool kb_build_world(kb_draft *draft, kb_error *error);
bool kb_build_play(kb_draft *draft, kb_error *error);

// Fails with the number of substeps that `place` needs.
bool kb_refuse_substeps(const kb_draft *draft, const char *place, uint32_t needed, kb_error *error);

typedef bool kb_item_fn(kb_reader *reader, json_t *object, uint32_t index);

kb_item_fn kb_read_body, kb_read_rope, kb_read_joint, kb_read_beam, kb_read_query;
kb_item_fn kb_read_generator;
kb_item_fn kb_read_jumper, kb_read_player, kb_read_grappler, kb_read_laser, kb_read_scene_event;

// Puts the events in the order of firing.
bool kb_order_events(kb_reader *reader);

// The top level's objects. They go into a kb_blast, a kb_destruction_rules and a kb_jump_rules.
extern const kb_key kb_hammer_keys[], kb_destruction_keys[], kb_jump_keys[];

// Into the draft and its scene; it has no field.
kb_value_fn kb_read_level;

// The keys that a generator's `rope` and `beam` share with the lists: all but names and positions.
// They go into a kb_rope_def and a kb_beam_plan.
extern const kb_key kb_rope_traits[], kb_beam_traits[];

// The same for its `body`, into a kb_body_plan.
kb_value_fn kb_read_body_plan;

// Makes the body at `index` a block, if the plan has hp.
bool kb_draft_block(kb_reader *reader, const kb_body_plan *plan, uint32_t index);

// Finds an item of a list by its name or index. `what` is "body" or "jumper".
bool kb_read_reference(kb_reader *reader, kb_scene_list list, const char *what, json_t *value,
                       uint32_t *index);

// Into a kb_body_id, from a body's name or index.
kb_value_fn kb_read_body_reference;

static inline uint8_t *kb_roles_of(const kb_reader *reader, kb_body_id body) {
    return &reader->draft->roles.at[body.index];
}

// The path of a `file` that the scene names, which is relative to the scene's own.
bool kb_resolve_file(const kb_reader *reader, const char *file, char path[PATH_MAX]);

// Checks what no single key decides, and adds `count` such ropes to the total of segments.
bool kb_count_ropes(kb_reader *reader, const kb_rope_def *def, uint32_t count);

// Adds the paths of `count` such beams to their total.
bool kb_count_paths(const kb_reader *reader, const kb_beam *beam, uint32_t count);

// Refuses a name that the list has already. NULL passes.
bool kb_name_item(kb_reader *reader, kb_scene_list list, uint32_t index, const char *name);

// Refuses a scene's `total` of `what` when that is past KB_MAX_ITEMS.
bool kb_check_total(const kb_reader *reader, const char *key, uint64_t total, const char *what);

// Refuses with "out of memory" unless `allocated`.
bool kb_check_memory(const kb_reader *reader, bool allocated);

// Copies one item to the end of an array of the draft or its scene, or refuses with "out of
// memory".
#define KB_ADD_ITEM(reader, array, item)                                                           \
    kb_check_memory(reader, KB_APPEND(&(reader)->draft->scene->memory, array, item, 1) == KB_OK)
