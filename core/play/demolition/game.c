// Creates, copies and destroys a game, and gives its view and its checksum.
#include "play/demolition/game.h"

#include <string.h>

kb_game_def kb_default_game_def(void) {
    return (kb_game_def){.seed = 1,
                         .floor = true,
                         .rules = {.hype_totals = {100000, 500000, 1000000, 2000000, 3000000},
                                   .multipliers = {1, 1.3F, 1.6F, 1.9F, 2.2F, 2.5F},
                                   .block_reward = 15000,
                                   .core_reward = 150000,
                                   .note_reward = 2000,
                                   .base_viewers = 1200,
                                   .viewers_per_hype = 800,
                                   .viewer_easing = 0.5F,
                                   .tempo = 130,
                                   .tempo_per_hype = 12,
                                   .note_speed = 300,
                                   .windows = {15, 30, 50},
                                   .bonuses = {2, 1.5F, 1},
                                   .donations_per_viewer = 50000,
                                   .viewer_noise = 50,
                                   .reward_spread = 20,
                                   .reward_per_hype = 25,
                                   .combo_step = 5}};
}

static bool in_range(const float *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!(values[i] >= 0 && values[i] <= KB_MAX_GAME_NUMBER))
            return false;
    return true;
}

static bool rules_are_valid(const kb_game_rules *rules) {
    for (uint32_t i = 0; i < KB_MAX_HYPE; i++)
        if (rules->hype_totals[i] <= (i > 0 ? rules->hype_totals[i - 1] : 0))
            return false;
    const float numbers[] = {(float)rules->block_reward,
                             (float)rules->core_reward,
                             (float)rules->note_reward,
                             rules->base_viewers,
                             rules->viewers_per_hype,
                             rules->viewer_easing,
                             rules->tempo,
                             rules->tempo_per_hype,
                             rules->note_speed,
                             (float)rules->donations_per_viewer,
                             (float)rules->viewer_noise,
                             (float)rules->reward_per_hype,
                             (float)rules->combo_step};
    return in_range(numbers, sizeof numbers / sizeof *numbers) &&
           in_range(rules->multipliers, KB_MAX_HYPE + 1) && in_range(rules->windows, KB_MISS) &&
           in_range(rules->bonuses, KB_MISS) && rules->tempo > 0 && rules->note_speed > 0 &&
           rules->reward_spread <= 100 && rules->windows[KB_BUZZ] <= rules->windows[KB_HOT] &&
           rules->windows[KB_HOT] <= rules->windows[KB_NICE];
}

static kb_status check_level(const kb_game_level *level) {
    if (!level->blocks || level->block_count == 0 || level->taps == 0 ||
        level->shield > KB_MAX_HYPE || (level->rules && !rules_are_valid(level->rules)))
        return KB_INVALID_ARGUMENT;
    if (level->block_count > KB_MAX_ITEMS)
        return KB_OVER_LIMIT;
    uint32_t cores = 0;
    for (uint32_t i = 0; i < level->block_count; i++) {
        const kb_placement *block = &level->blocks[i];
        if (!block->prefab || !isfinite(block->rotation) || !kb_is_amount(block->hp) ||
            !kb_is_amount(block->mass) || kb_least_of(block->prefab->half_extents) <= 0)
            return KB_INVALID_ARGUMENT;
        KB_TRY(kb_check_point(block->position));
        KB_TRY(kb_check_point(block->prefab->half_extents));
        cores += block->prefab->core;
    }
    return level->cores <= cores ? KB_OK : KB_INVALID_ARGUMENT;
}

static kb_status check_def(const kb_game_def *def) {
    if (!def || !def->play || kb_play_world(def->play) != def->world || !def->levels ||
        def->level_count == 0 || def->cleared > def->level_count || !rules_are_valid(&def->rules))
        return KB_INVALID_ARGUMENT;
    if (def->level_count > KB_MAX_STAGES)
        return KB_OVER_LIMIT;
    for (uint32_t i = 0; i < def->level_count; i++)
        KB_TRY(check_level(&def->levels[i]));
    return KB_OK;
}

kb_status kb_game_create(const kb_game_def *def, kb_game **game) {
    if (!game)
        return KB_INVALID_ARGUMENT;
    *game = NULL;
    KB_TRY(check_def(def));
    kb_world_info info;
    KB_TRY(kb_world_get_info(def->world, &info));
    kb_game *made = kb_allocate(&info.def.runtime, sizeof *made);
    if (!made)
        return KB_OUT_OF_MEMORY;
    made->def = *def;
    made->runtime = info.def.runtime;
    made->dt = info.def.dt;
    made->cleared = def->cleared;
    made->taught = def->cleared > 0;
    made->random.state = def->seed;
    made->attempt.audience = kb_make_audience(kb_current_rules(made), 0, def->seed);
    *game = made;
    return KB_OK;
}

void kb_game_destroy(kb_game *game) {
    if (!game)
        return;
    kb_runtime runtime = game->runtime;
    KB_FREE_ARRAY(&runtime, game->ids);
    kb_release(&runtime, game, sizeof *game);
}

kb_status kb_game_copy(kb_game *to, const kb_game *from) {
    if (!to || !from)
        return KB_INVALID_ARGUMENT;
    if (to == from)
        return KB_OK;
    KB_TRY(KB_RESERVE(&to->runtime, to->ids, from->ids.count)); // so that a failure changes nothing
    KB_TRY(KB_COPY_ARRAY(&to->runtime, to->ids, from->ids));
    kb_game_def def = from->def;
    def.world = to->def.world;
    def.play = to->def.play;
    to->def = def;
    to->dt = from->dt;
    memcpy(&to->state, &from->state, sizeof *to - offsetof(kb_game, state));
    return KB_OK;
}

kb_game_events kb_game_last_events(const kb_game *game) {
    return game ? (kb_game_events){game->log.events, game->log.count} : (kb_game_events){0};
}

kb_status kb_game_get_view(const kb_game *game, kb_game_view *view) {
    if (!game || !view)
        return KB_INVALID_ARGUMENT;
    const kb_game_rules *rules = kb_current_rules(game);
    const kb_audience *audience = &game->attempt.audience;
    const kb_lane *lane = &game->attempt.lane;
    *view = (kb_game_view){.state = game->state,
                           .stage = game->stage,
                           .stage_count = game->def.level_count,
                           .cleared = game->cleared,
                           .level = kb_current_level(game),
                           .steps = game->attempt.steps,
                           .taps_left = game->attempt.taps_left,
                           .cores_destroyed = game->attempt.cores_destroyed,
                           .blocks_left = game->field.blocks_left,
                           .low = game->field.low,
                           .high = game->field.high,
                           .total = audience->total,
                           .hype = audience->hype,
                           .hype_progress = kb_hype_progress(audience, rules),
                           .multiplier = rules->multipliers[audience->hype],
                           .viewers = audience->viewers,
                           .comment_count = audience->comment_count,
                           .donation_count = audience->donation_count,
                           .tempo = kb_tempo(rules, audience->hype),
                           .phrase = lane->phrase,
                           .combo = lane->combo,
                           .best_combo = lane->best_combo,
                           .note_count = lane->note_count,
                           .blocks = game->ids.count > 0 ? game->ids.at : NULL,
                           .floor = game->field.floor};
    memcpy(view->comments, audience->comments, sizeof view->comments);
    memcpy(view->donations, audience->donations, sizeof view->donations);
    memcpy(view->judged, lane->judged, sizeof view->judged);
    memcpy(view->notes, lane->notes, sizeof view->notes);
    return KB_OK;
}

// Comments are pointers, so the checksum takes the state of the generator that picks them instead.
uint64_t kb_game_checksum(const kb_game *game) {
    if (!game)
        return 0;
    const kb_attempt *attempt = &game->attempt;
    const kb_audience *audience = &attempt->audience;
    const kb_lane *lane = &attempt->lane;
    const uint64_t counts[] = {game->state,        game->stage,
                               game->cleared,      attempt->steps,
                               attempt->taps_left, attempt->cores_destroyed,
                               audience->total,    audience->random.state,
                               lane->random.state, lane->combo,
                               lane->slot,         game->field.blocks_left};
    const float amounts[] = {audience->viewers, lane->until, attempt->since_tap};
    uint64_t checksum = kb_checksum(0, counts, sizeof counts);
    checksum = kb_checksum(checksum, amounts, sizeof amounts);
    checksum = kb_checksum(checksum, lane->judged, sizeof lane->judged);
    return kb_checksum(checksum, lane->notes, lane->note_count * sizeof(kb_note));
}
