// The bot reads the view and where the bodies are, as a person would from the screen, and acts only
// through kb_game_send.
//
// Its plan needs no lucky collapse. It keeps back enough taps for the cores, spends the others on
// crowded places, and plays the lane all along, which raises the hype to any shield in the end.
#include "play/demolition/game.h"

#define GLANCES 16     // blocks that it compares for one tap
#define SPARE_TAPS 2   // kept back beyond what the cores need
#define ONE_TAP_HYPE 2 // from here on, the usual hammer breaks a block outright
#define GLANCE_RADIUS 1.8F

kb_bot kb_make_bot(uint64_t seed) {
    return (kb_bot){
        .pause = 0.9F, .hands = 1, .aim_error = 0.15F, .timing_error = 12, .random = {seed}};
}

typedef struct sight {
    kb_game_view view;
    const kb_play *play;
    kb_shapes bodies;
} sight;

static bool stands(const sight *seen, uint32_t block) {
    return kb_block_stands(seen->play, seen->bodies.shape, seen->view.blocks[block]);
}

static bool is_core(const sight *seen, uint32_t block) {
    return seen->view.level->blocks[block].prefab->core;
}

static kb_vec3 place_of(const sight *seen, uint32_t block) {
    return kb_vector_at(seen->bodies.position, seen->view.blocks[block].index);
}

// Of a few blocks picked at random, the one with the most neighbours; the lower one on a tie, since
// more comes down with it.
static kb_status find_crowd(kb_bot *bot, const sight *seen, kb_vec3 *point, bool *found) {
    kb_query glances[GLANCES];
    uint32_t count = 0;
    for (uint32_t i = 0; i < GLANCES; i++) {
        uint32_t block = kb_random_below(&bot->random, seen->view.level->block_count);
        if (stands(seen, block) && !is_core(seen, block))
            glances[count++] = kb_sphere_query(place_of(seen, block), GLANCE_RADIUS);
    }
    kb_overlaps overlaps;
    KB_TRY(kb_world_query(kb_play_world(seen->play), glances, count, &overlaps));
    uint32_t most = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t crowd = overlaps.first[i + 1] - overlaps.first[i];
        if (crowd > most || (crowd == most && glances[i].position.y < point->y)) {
            most = crowd;
            *point = glances[i].position;
        }
    }
    *found = most > 0;
    return KB_OK;
}

// The next core that stands, from block `*next` on.
static bool find_core(const sight *seen, uint32_t *next, kb_vec3 *point) {
    while (*next < seen->view.level->block_count) {
        uint32_t block = (*next)++;
        if (is_core(seen, block) && stands(seen, block)) {
            *point = place_of(seen, block);
            return true;
        }
    }
    return false;
}

static kb_status send_tap(kb_bot *bot, kb_game *game, kb_vec3 point) {
    point.x += kb_random_between(&bot->random, -bot->aim_error, bot->aim_error);
    point.y += kb_random_between(&bot->random, -bot->aim_error, bot->aim_error);
    return kb_game_send(game, (kb_game_input){.button = KB_GAME_TAP, .point = point});
}

static kb_status swing(kb_bot *bot, kb_game *game, const sight *seen) {
    const kb_game_view *view = &seen->view;
    const kb_game_level *level = view->level;
    uint32_t wanted = level->cores - kb_min_u32(view->cores_destroyed, level->cores);
    uint32_t taps_a_core = kb_max_u32(view->hype, level->shield) >= ONE_TAP_HYPE ? 1 : 2;
    uint32_t kept = wanted * taps_a_core + SPARE_TAPS;
    // Out of taps, the game would end before the lane could make up the quota.
    uint32_t last = view->total < level->donations ? 1 : 0;
    uint32_t taps = view->taps_left, next_core = 0;
    for (uint32_t hand = 0; hand < bot->hands && taps > last; hand++, taps--) {
        kb_vec3 point = {0};
        bool found =
            hand < wanted && view->hype >= level->shield && find_core(seen, &next_core, &point);
        if (!found && taps > kept)
            KB_TRY(find_crowd(bot, seen, &point, &found));
        if (!found)
            break;
        KB_TRY(send_tap(bot, game, point));
        bot->waited = 0;
    }
    return KB_OK;
}

// `stride` is how far a note moves in one step.
static kb_status keep_beat(kb_bot *bot, kb_game *game, const kb_game_view *view, float stride) {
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

static bool bot_holds(const kb_bot *bot) {
    kb_vec3 numbers = {bot->pause, bot->aim_error, bot->timing_error};
    return kb_check_point(numbers) == KB_OK && bot->pause >= 0 && bot->aim_error >= 0 &&
           bot->timing_error >= 0 && bot->hands < KB_MAX_GAME_INPUTS;
}

static kb_status take_turn(kb_bot *bot, kb_game *game) {
    sight seen = {.play = game->def.play, .bodies = kb_world_body_columns(game->def.world).shapes};
    KB_TRY(kb_game_get_view(game, &seen.view));
    bot->waited += game->dt;
    bool ready = bot->waited >= bot->pause;
    if (seen.view.state == KB_GAME_PLAYING) {
        KB_TRY(keep_beat(bot, game, &seen.view, game->def.rules.note_speed * game->dt));
        return ready ? swing(bot, game, &seen) : KB_OK;
    }
    if (!bot->menus || !ready || seen.view.state == KB_GAME_ENDING)
        return KB_OK;
    bot->waited = 0;
    return kb_game_send(game, (kb_game_input){.button = KB_GAME_CONFIRM});
}

kb_status kb_bot_play(kb_bot *bot, kb_game *game) {
    if (!bot || !game || !bot_holds(bot))
        return KB_INVALID_ARGUMENT;
    KB_RETURN_IN_IEEE_MODE(take_turn(bot, game));
}
