// play.demolition: the bot plays two seconds of a level made of many towers.
#include "workloads/families.h"

#include <kinebench/demolition.h>
#include <kinebench/play.h>
#include <stdlib.h>

#define STEPS 100
#define TOWER_WIDTH 4 // blocks
#define TOWER_BLOCKS 40
#define TOWER_PITCH 14.0F // metres, along a street and between streets
#define TOWERS_IN_A_STREET 32
#define SWINGS 10         // that the bot has time for
#define BLOCKS_A_HAND 400 // so that about the same fraction of any level comes down

typedef struct table {
    kb_world *world;
    kb_play *play;
    kb_game *game;
} table;

typedef struct demolition {
    kb_placement *blocks;
    kb_game_level level;
    kb_bot first_bot, bot;
    table start, now;
} demolition;

static void clear_table(const table *self) {
    kb_game_destroy(self->game);
    kb_play_destroy(self->play);
    kb_world_destroy(self->world);
}

static void destroy(void *state) {
    demolition *self = state;
    if (!self)
        return;
    clear_table(&self->start);
    clear_table(&self->now);
    free(self->blocks);
    free(self);
}

// Each tower is of bricks in a running bond, and every other one has a core in its third course.
// The quota is out of reach, so that the game lasts.
static void generate_level(demolition *self, uint32_t size, uint32_t hands) {
    const kb_prefab *brick = kb_find_prefab("brick"), *core = kb_find_prefab("core");
    uint32_t cores = 0;
    for (uint32_t i = 0; i < size; i++) {
        uint32_t tower = i / TOWER_BLOCKS, street = tower / TOWERS_IN_A_STREET;
        uint32_t course = i % TOWER_BLOCKS / TOWER_WIDTH;
        bool is_core = i % (2 * TOWER_BLOCKS) == 2 * TOWER_WIDTH + 1;
        float along = 2.05F * (float)(i % TOWER_WIDTH) + 0.5F * (float)(course % 2);
        kb_vec3 position = {TOWER_PITCH * (float)(tower % TOWERS_IN_A_STREET) + along,
                            0.5F + (float)course, TOWER_PITCH * (float)street};
        self->blocks[i] = (kb_placement){.prefab = is_core ? core : brick, .position = position};
        cores += is_core;
    }
    self->level = (kb_game_level){.id = "towers",
                                  .name = "Towers",
                                  .taps = 2 * cores + hands * SWINGS + 4,
                                  .cores = cores,
                                  .donations = UINT64_MAX,
                                  .shield = 1,
                                  .blocks = self->blocks,
                                  .block_count = size};
}

static kb_status lay_table(table *self, const kb_game_level *level,
                           const kb_workload_setup *setup) {
    kb_world_def world = kb_default_world_def();
    world.runtime = setup->runtime;
    world.history = 0;
    kb_play_def play = kb_default_play_def();
    play.destruction.cascade = true;
    kb_status status = kb_world_create(&world, &self->world);
    if (status == KB_OK)
        status = kb_play_create(self->world, &play, &self->play);
    kb_game_def game = kb_default_game_def();
    game.world = self->world;
    game.play = self->play;
    game.levels = level;
    game.level_count = 1;
    game.seed = setup->seed;
    return status == KB_OK ? kb_game_create(&game, &self->game) : status;
}

static kb_status set_up(void *state, const kb_workload_setup *setup) {
    demolition *self = state;
    self->blocks = malloc(sizeof *self->blocks * setup->size);
    if (!self->blocks)
        return KB_OUT_OF_MEMORY;
    uint32_t hands = (setup->size + BLOCKS_A_HAND - 1) / BLOCKS_A_HAND;
    self->first_bot = kb_make_bot(~setup->seed);
    self->first_bot.hands = hands < KB_MAX_GAME_INPUTS ? hands : KB_MAX_GAME_INPUTS - 1;
    self->first_bot.pause = self->first_bot.waited = 0.19F;
    generate_level(self, setup->size, self->first_bot.hands);
    kb_status status = lay_table(&self->start, &self->level, setup);
    if (status == KB_OK)
        status = lay_table(&self->now, &self->level, setup);
    return status == KB_OK ? kb_game_start(self->start.game, 0) : status;
}

static kb_status create(const kb_workload_setup *setup, void **state) {
    return kb_create_state(setup, sizeof(demolition), set_up, destroy, state);
}

static kb_status prepare(void *state, uint32_t part) {
    if (part > 0)
        return KB_OK;
    demolition *self = state;
    self->bot = self->first_bot;
    kb_status status = kb_play_copy(self->now.play, self->start.play);
    return status == KB_OK ? kb_game_copy(self->now.game, self->start.game) : status;
}

static kb_status run(void *state, uint32_t part) {
    (void)part;
    demolition *self = state;
    kb_status status = kb_bot_play(&self->bot, self->now.game);
    return status == KB_OK ? kb_game_step(self->now.game) : status;
}

static kb_status digest(void *state, uint32_t part, kb_workload_result *result) {
    if (part + 1 < STEPS)
        return KB_OK;
    const demolition *self = state;
    kb_game_view view;
    kb_status status = kb_game_get_view(self->now.game, &view);
    if (status != KB_OK)
        return status;
    if (view.blocks_left == self->level.block_count)
        result->fault = "the bot broke nothing";
    result->items += (uint64_t)self->level.block_count * STEPS;
    const uint64_t sums[] = {kb_play_checksum(self->now.play), kb_game_checksum(self->now.game)};
    result->checksum = kb_checksum(0, sums, sizeof sums);
    return KB_OK;
}

const kb_workload kb_play_demolition = {
    .name = "play.demolition",
    .counts = "blocks, in a game played by a bot",
    .item = "one block in one step",
    .unit = "blocks",
    .has_kernels = true,
    .largest_default_size = 10000,
    .bytes_per_size = 4000,
    .parts = STEPS,
    .create = create,
    .prepare = prepare,
    .run = run,
    .digest = digest,
    .destroy = destroy,
};
