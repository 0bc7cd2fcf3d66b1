// The bot reads the view and where the bodies are, as a person would from the screen, and acts only
// through kb_game_send.
//
// Its plan does not rely on a lucky collapse. It reserves enough taps for the cores, and spends the
// others where blocks are dense. It also plays the rhythm lane all the time, which in the end
// raises the hype above any shield.
#include "play/demolition/game.h"

kb_bot kb_make_bot(uint64_t seed) {
    return (kb_bot){.pause = 0.9F,
                    .hands = 1,
                    .aim_error = 0.15F,
                    .timing_error = 12,
                    .random = {seed},
                    .spare_taps = 2,
                    .candidates = 16,
                    .neighbour_radius = 1.8F};
}

typedef struct observation {
    kb_game_view view;
    const kb_play *play;
    kb_shapes bodies;
} observation;

static bool stands(const observation *seen, uint32_t block) {
    return kb_block_stands(seen->play, seen->bodies.shape, seen->view.blocks[block]);
}

static bool is_core(const observation *seen, uint32_t block) {
    return seen->view.level->blocks[block].prefab->core;
}

static kb_vec3 position_of(const observation *seen, uint32_t block) {
    return kb_vector_at(seen->bodies.position, seen->view.blocks[block].index);
}

// Of a few blocks picked at random, the one with the most neighbours; the lower one on a tie, since
// more comes down with it.
static kb_status find_dense_spot(kb_bot *bot, const observation *seen, kb_vec3 *point,
                                 bool *found) {
    kb_query candidates[KB_MAX_BOT_CANDIDATES];
    uint32_t count = 0;
    for (uint32_t i = 0; i < bot->candidates; i++) {
        uint32_t block = kb_random_below(&bot->random, seen->view.level->block_count);
        if (stands(seen, block) && !is_core(seen, block))
            candidates[count++] = kb_sphere_query(position_of(seen, block), bot->neighbour_radius);
    }
    kb_overlaps overlaps;
    KB_TRY(kb_world_query(kb_play_world(seen->play), candidates, count, &overlaps));
    uint32_t most = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t neighbours = overlaps.first[i + 1] - overlaps.first[i];
        if (neighbours > most || (neighbours == most && candidates[i].position.y < point->y)) {
            most = neighbours;
            *point = candidates[i].position;
        }
    }
    *found = most > 0;
    return KB_OK;
}

// The next core that stands, from block `*next` on.
static bool find_core(const observation *seen, uint32_t *next, kb_vec3 *point) {
    while (*next < seen->view.level->block_count) {
        uint32_t block = (*next)++;
        if (is_core(seen, block) && stands(seen, block)) {
            *point = position_of(seen, block);
            return true;
        }
    }
    return false;
}

// The taps that would break the first `wanted` cores from their full hp, once the shields are down.
// A hammer that does no damage gives infinity.
static double taps_for_cores(const kb_game *game, const observation *seen, uint32_t wanted) {
    const kb_game_level *level = seen->view.level;
    const kb_blast *hammer = &seen->play->def.destruction.hammer;
    float multiplier =
        kb_current_rules(game)->multipliers[kb_max_u32(seen->view.hype, level->shield)];
    float damage = hammer->damage * (hammer->impulse * multiplier);
    double taps = 0;
    for (uint32_t block = 0; wanted > 0 && block < level->block_count; block++) {
        if (is_core(seen, block) && stands(seen, block)) {
            taps +=
                damage > 0 ? ceil((double)kb_full_hp_of(&level->blocks[block]) / damage) : INFINITY;
            wanted--;
        }
    }
    return taps;
}

static kb_status send_tap(kb_bot *bot, kb_game *game, kb_vec3 point) {
    point.x += kb_random_between(&bot->random, -bot->aim_error, bot->aim_error);
    point.y += kb_random_between(&bot->random, -bot->aim_error, bot->aim_error);
    return kb_game_send(game, (kb_game_input){.button = KB_GAME_TAP, .point = point});
}

static kb_status swing(kb_bot *bot, kb_game *game, const observation *seen) {
    const kb_game_view *view = &seen->view;
    const kb_game_level *level = view->level;
    uint32_t wanted = level->cores - kb_min_u32(view->cores_destroyed, level->cores);
    double kept = taps_for_cores(game, seen, wanted) + bot->spare_taps;
    // It keeps one tap while donations are short. With none left, the game would end before the
    // lane could earn the rest.
    uint32_t last = view->total < level->donations ? 1 : 0;
    uint32_t taps = view->taps_left, next_core = 0;
    for (uint32_t hand = 0; hand < bot->hands && taps > last; hand++, taps--) {
        kb_vec3 point = {0};
        bool found =
            hand < wanted && view->hype >= level->shield && find_core(seen, &next_core, &point);
        if (!found && taps > kept)
            KB_TRY(find_dense_spot(bot, seen, &point, &found));
        if (!found)
            break;
        KB_TRY(send_tap(bot, game, point));
        bot->waited = 0;
    }
    return KB_OK;
}

// `stride` is how far a note moves in one step.
static kb_status play_lane(kb_bot *bot, kb_game *game, const kb_game_view *view, float stride) {
    if (view->note_count == 0)
        return KB_OK;
    const kb_note *note = &view->notes[0];
    if (note->number != bot->note) {
        bot->note = note->number;
        bot->strike = bot->timing_error * kb_random_bell(&bot->random);
    }
    if (note->position > bot->strike + stride / 2)
        return KB_OK;
    bot->note = 0;
    return kb_game_send(game, (kb_game_input){.button = KB_GAME_BEAT});
}

static bool is_valid(const kb_bot *bot) {
    kb_vec3 numbers = {bot->pause, bot->aim_error, bot->timing_error};
    return kb_check_point(numbers) == KB_OK && bot->pause >= 0 && bot->aim_error >= 0 &&
           bot->timing_error >= 0 && bot->hands < KB_MAX_GAME_INPUTS &&
           bot->candidates <= KB_MAX_BOT_CANDIDATES && bot->neighbour_radius >= 0 &&
           bot->neighbour_radius <= KB_MAX_COORDINATE;
}

static kb_status take_turn(kb_bot *bot, kb_game *game) {
    observation seen = {.play = game->def.play,
                        .bodies = kb_world_body_columns(game->def.world).shapes};
    KB_TRY(kb_game_get_view(game, &seen.view));
    bot->waited += game->dt;
    bool ready = bot->waited >= bot->pause;
    if (seen.view.state == KB_GAME_PLAYING) {
        KB_TRY(play_lane(bot, game, &seen.view, kb_current_rules(game)->note_speed * game->dt));
        return ready ? swing(bot, game, &seen) : KB_OK;
    }
    if (!bot->menus || !ready || seen.view.state == KB_GAME_ENDING)
        return KB_OK;
    bot->waited = 0;
    return kb_game_send(game, (kb_game_input){.button = KB_GAME_CONFIRM});
}

kb_status kb_bot_play(kb_bot *bot, kb_game *game) {
    if (!bot || !game || !is_valid(bot))
        return KB_INVALID_ARGUMENT;
    KB_RETURN_IN_IEEE_MODE(take_turn(bot, game));
}
