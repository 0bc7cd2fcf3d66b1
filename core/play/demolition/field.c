// A level's bodies in the world.
#include "play/demolition/game.h"

#define BATCH 64
#define BLOCK_MASS 40.0F
#define FLOOR_MARGIN 60.0F // metres beyond the level, on each side
#define FLOOR_DEPTH 6.0F
#define FALLEN (-20.0F)
#define REST_SPEED 0.2F // in m/s, and in radians a second

static kb_status remove_body(const kb_game *game, kb_body_id id) {
    return kb_body_exists(game->def.play, id) ? kb_world_remove_bodies(game->def.world, &id, 1)
                                              : KB_OK;
}

static kb_status remove_field(kb_game *game) {
    KB_TRY(remove_body(game, game->field.floor));
    for (size_t i = game->ids.count; i-- > 0;)
        KB_TRY(remove_body(game, game->ids.at[i]));
    game->ids.count = 0;
    game->field = (kb_game_field){0};
    return KB_OK;
}

static kb_body_def body_of(const kb_placement *block) {
    kb_body_def def = kb_default_body_def();
    def.shape = KB_SHAPE_BOX;
    def.type = KB_BODY_KINEMATIC;
    def.half_extents = block->prefab->half_extents;
    def.position = block->position;
    def.rotation = kb_quat_from_axis(kb_v3(0, 0, 1), block->rotation);
    def.mass = block->mass > 0 ? block->mass : BLOCK_MASS;
    def.planar = true;
    return def;
}

static kb_status add_batch(kb_game *game, const kb_placement *blocks, uint32_t count) {
    kb_game_field *field = &game->field;
    kb_body_id *ids = game->ids.at + game->ids.count;
    kb_body_def bodies[BATCH];
    for (uint32_t i = 0; i < count; i++)
        bodies[i] = body_of(&blocks[i]);
    KB_TRY(kb_world_add_bodies(game->def.world, bodies, count, ids));
    game->ids.count += count;

    kb_body_state states[BATCH];
    kb_block_def roles[BATCH];
    KB_TRY(kb_world_get_bodies(game->def.world, ids, count, states));
    for (uint32_t i = 0; i < count; i++) {
        field->low = kb_lowest(field->low, states[i].low);
        field->high = kb_highest(field->high, states[i].high);
        roles[i] = kb_default_block_def();
        roles[i].body = ids[i];
        roles[i].hp = kb_full_hp_of(&blocks[i]);
        roles[i].core = blocks[i].prefab->core;
        roles[i].shield = roles[i].core ? kb_current_level(game)->shield : 0;
    }
    return kb_play_add_blocks(game->def.play, roles, count);
}

static kb_status add_floor(kb_game *game) {
    kb_vec3 middle = kb_scale(kb_add(game->field.low, game->field.high), 0.5F);
    kb_vec3 half = kb_sub(game->field.high, middle);
    kb_body_def def = kb_default_body_def();
    def.shape = KB_SHAPE_BOX;
    def.type = KB_BODY_STATIC;
    def.half_extents = kb_v3(half.x + FLOOR_MARGIN, 1, half.z + FLOOR_DEPTH);
    def.position = kb_v3(middle.x, -1, middle.z);
    return kb_world_add_bodies(game->def.world, &def, 1, &game->field.floor);
}

static kb_status add_field(kb_game *game) {
    const kb_game_level *level = kb_current_level(game);
    KB_TRY(KB_RESERVE_MORE(&game->runtime, game->ids, level->block_count));
    game->field.low = game->field.high = level->blocks[0].position;
    for (uint32_t i = 0; i < level->block_count; i += BATCH)
        KB_TRY(add_batch(game, level->blocks + i, kb_min_u32(BATCH, level->block_count - i)));
    kb_count_standing_blocks(game);
    return game->def.floor ? add_floor(game) : KB_OK;
}

kb_status kb_build_field(kb_game *game) {
    if (game->ids.count > 0) {
        KB_TRY(remove_field(game));
        // A core that died in the last step, or a queued tap, would explode in the new level.
        KB_TRY(kb_play_step(game->def.play));
    }
    kb_status status = add_field(game);
    if (status != KB_OK)
        (void)remove_field(game);
    return status;
}

void kb_count_standing_blocks(kb_game *game) {
    const uint8_t *shapes = kb_world_body_columns(game->def.world).shapes.shape;
    const kb_placement *blocks = kb_current_level(game)->blocks;
    const kb_body_id *ids = game->ids.at;
    uint32_t left = 0, cores = 0;
    for (uint32_t i = 0; i < game->ids.count; i++) {
        bool alive = kb_block_stands(game->def.play, shapes, ids[i]);
        left += alive;
        cores += alive && blocks[i].prefab->core;
    }
    game->field.blocks_left = left;
    game->field.cores_left = cores;
}

bool kb_field_at_rest(const kb_game *game) {
    kb_body_columns bodies = kb_world_body_columns(game->def.world);
    for (uint32_t i = 0; i < game->ids.count; i++) {
        uint32_t at = game->ids.at[i].index;
        if (at >= bodies.shapes.count)
            continue;
        kb_vec3 motion = {bodies.velocity[0][at], bodies.velocity[1][at],
                          bodies.angular_velocity[2][at]};
        if (kb_magnitude(motion) > REST_SPEED && bodies.shapes.position[1][at] > FALLEN &&
            kb_block_stands(game->def.play, bodies.shapes.shape, game->ids.at[i]))
            return false;
    }
    return true;
}
