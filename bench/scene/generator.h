// Generators make many bodies, ropes or beams from a few keys. They are read and counted first, so
// that a scene past a limit is refused before anything is made.
#pragma once

#include "scene/draft.h"

#define KB_ROOM_WALLS 6

typedef enum kb_generator_kind {
    KB_GENERATE_FIELD,
    KB_GENERATE_WALL,
    KB_GENERATE_CURTAIN,
    KB_GENERATE_ROOM,
    KB_GENERATE_SPRAY,
} kb_generator_kind;

typedef struct kb_generator {
    kb_generator_kind kind;
    const char *name;
    uint64_t seed;
    kb_vec3 position;
    uint32_t count, columns, rows, mirrors;
    bool clustered;
    kb_vec3 half_extents;
    float radius, spacing, gap, shift, swing, thickness;
    // What each item starts as.
    kb_body_plan body;
    kb_rope_def rope;
    kb_beam_plan beam;
    // Its range of each list.
    uint32_t first[KB_LIST_COUNT], made[KB_LIST_COUNT];
} kb_generator;

// Fills in the generator's range of the draft's lists.
kb_item_fn kb_run_generator;

// The same, but for the names and the checks. False when memory runs out.
bool kb_lay_out(const kb_generator *generator, kb_draft *draft);
