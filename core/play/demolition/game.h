// A game's state. game.c creates, copies and reads it, field.c manages the bodies of a level (the
// field), and states.c has its inputs, steps and changes of state.
#pragma once

#include "play/demolition/lane.h"
#include "play/state.h"

// What is left of the level.
typedef struct kb_game_field {
    uint32_t blocks_left, cores_left;
    kb_body_id floor;
    kb_vec3 low, high;
} kb_game_field;

// Everything that starts afresh with a stage.
typedef struct kb_attempt {
    uint32_t steps, taps_left, cores_destroyed;
    float since_tap;         // seconds
    float still;             // seconds that the field has been at rest, with no tap left
    bool tap_without_effect; // nothing has broken since the last tap
    kb_audience audience;
    kb_lane lane;
} kb_attempt;

struct kb_game {
    kb_game_def def;
    kb_runtime runtime;
    float dt;
    KB_ARRAY(kb_body_id) ids; // by block of the level; empty without one

    // The rest is plain values.
    kb_game_state state;
    uint32_t stage, cleared;
    bool taught;   // the tutorial has been seen
    bool stepping; // between the two halves of a step
    kb_random random;
    kb_game_field field;
    kb_attempt attempt;
    uint32_t input_count;
    kb_game_input inputs[KB_MAX_GAME_INPUTS];
    kb_game_log log;
};

static inline const kb_game_level *kb_current_level(const kb_game *game) {
    return &game->def.levels[game->stage];
}

static inline const kb_game_rules *kb_current_rules(const kb_game *game) {
    const kb_game_rules *own = kb_current_level(game)->rules;
    return own ? own : &game->def.rules;
}

static inline float kb_full_hp_of(const kb_placement *block) {
    return block->hp > 0 ? block->hp : kb_default_block_def().hp;
}

// Replaces the field with that of the current level. After a failure there is none.
kb_status kb_build_field(kb_game *game);

// `shapes` is the world's column. The caller may have removed the block, and reused its index.
static inline bool kb_block_stands(const kb_play *play, const uint8_t *shapes, kb_body_id block) {
    return kb_body_exists(play, block) && shapes[block.index] != KB_SHAPE_NONE;
}

// Counts the blocks and cores that are left.
void kb_count_standing_blocks(kb_game *game);

// Blocks that have fallen off the floor count as at rest.
bool kb_field_at_rest(const kb_game *game);
