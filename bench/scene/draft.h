// A scene on its way from the file to a world. The reader checks everything and fills in the
// draft's definitions; then the document is freed, and the world is built from them in batches.
//
// Each list is one file in lists/, with a table of its keys and a function that reads one item. In
// each list, the items that the file spells out come first, then each generator's in turn.
#pragma once

#include "scene/contents.h"
#include "scene/keys.h"

struct kb_draft {
    kb_scene *scene; // takes the names and queries directly
    kb_world_def world;
    kb_array bodies;                // kb_body_def
    kb_array ropes;                 // kb_rope_def; its ids, and the beams', are from kb_draft_body
    kb_array beams;                 // kb_emitter_def
    kb_array generators;            // kb_generator
    kb_names mesh_files;            // of the scene's meshes
    uint64_t totals[KB_LIST_COUNT]; // listed and generated
    uint64_t rope_segments;
};

// Stands for the body at `index` until the world has given it an id.
static inline kb_body_id kb_draft_body(uint32_t index) {
    return (kb_body_id){index, 1};
}

bool kb_read_draft(kb_draft *draft, json_t *root, kb_error *error);
bool kb_build_world(kb_draft *draft, kb_error *error);

typedef bool kb_item_fn(kb_reader *reader, json_t *object, uint32_t index);

kb_item_fn kb_read_body, kb_read_rope, kb_read_beam, kb_read_query, kb_read_generator;

// The keys that a generator's `body`, `rope` and `beam` share with the lists: all but names, shapes
// and places. They go into a kb_body_def, a kb_rope_def and a kb_beam.
extern const kb_key kb_body_traits[], kb_rope_traits[], kb_beam_traits[];

// Into a kb_body_id, from a body's name or index.
kb_value_fn kb_read_body_reference;

// Checks what no single key decides, and adds `count` such ropes to the total of segments.
bool kb_count_ropes(kb_reader *reader, const kb_rope_def *def, uint32_t count);

// Refuses a name that the list has already. NULL passes.
bool kb_name_item(kb_reader *reader, kb_scene_list list, uint32_t index, const char *name);

// Refuses a scene's `total` of `what` when that is past KB_MAX_ITEMS.
bool kb_check_total(const kb_reader *reader, const char *key, uint64_t total, const char *what);

// Refuses with "out of memory" unless `allocated`.
bool kb_check_memory(const kb_reader *reader, bool allocated);
