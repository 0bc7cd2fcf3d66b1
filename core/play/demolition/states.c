// Inputs, steps, and the changes of state that they bring.
#include "play/demolition/game.h"

#include <string.h>

// Seconds that a tap gets to break something, directly or by a fall, before it counts as wasted.
#define TAP_GRACE 1.0F
// Seconds that rest must last, since a block thrown straight up is also still for a moment.
#define SETTLING_TIME 1.0F

static void change_state(kb_game *game, kb_game_state to) {
    kb_publish(&game->log,
               (kb_game_event){.kind = KB_GAME_STATE_CHANGED, .state = {game->state, to}});
    game->state = to;
}

// The stage's index within its rank. The level's id decides if it can, because a level that is
// played alone is always stage 0.
static uint32_t find_index_in_rank(const char *id, uint32_t stage) {
    const char *dash = id ? strrchr(id, '-') : NULL;
    bool numbered = dash && dash[1] >= '1' && dash[1] < '1' + KB_STAGES_PER_RANK && !dash[2];
    return numbered ? (uint32_t)(dash[1] - '1') : stage % KB_STAGES_PER_RANK;
}

static kb_status play_stage(kb_game *game, uint32_t stage) {
    game->stage = stage;
    game->attempt = (kb_attempt){.taps_left = kb_current_level(game)->taps};
    kb_random random = game->random;
    uint64_t seed = kb_random_bits(&random);
    uint32_t index_in_rank = find_index_in_rank(kb_current_level(game)->id, stage);
    game->attempt.audience = kb_make_audience(kb_current_rules(game), index_in_rank, seed);
    game->attempt.lane.random.state = kb_random_bits(&random);
    kb_status status = kb_play_set_hype(game->def.play, 0);
    if (status == KB_OK)
        status = kb_build_field(game);
    if (status == KB_OK)
        game->random = random;
    kb_game_state next = status == KB_OK ? KB_GAME_PLAYING : KB_GAME_STAGE_SELECT;
    if (next != game->state)
        change_state(game, next);
    return status;
}

kb_status kb_game_start(kb_game *game, uint32_t stage) {
    if (!game || stage >= game->def.level_count)
        return KB_INVALID_ARGUMENT;
    game->log.count = game->input_count = 0;
    KB_RETURN_IN_IEEE_MODE(play_stage(game, stage));
}

kb_status kb_game_send(kb_game *game, kb_game_input input) {
    if (!game || (uint32_t)input.button > KB_GAME_CHOOSE)
        return KB_INVALID_ARGUMENT;
    if (input.button == KB_GAME_TAP)
        KB_TRY(kb_check_point(input.point));
    if (game->input_count == KB_MAX_GAME_INPUTS)
        return KB_OVER_LIMIT;
    game->inputs[game->input_count++] = input;
    return KB_OK;
}

static kb_status tap(kb_game *game, kb_vec3 point) {
    kb_attempt *attempt = &game->attempt;
    if (attempt->taps_left == 0)
        return KB_OK;
    float multiplier = kb_current_rules(game)->multipliers[attempt->audience.hype];
    KB_TRY(kb_play_queue_hammer(game->def.play, point, multiplier));
    attempt->taps_left--;
    attempt->since_tap = 0;
    attempt->tap_without_effect = true;
    kb_publish(&game->log, (kb_game_event){.kind = KB_GAME_TAPPED, .tap = point});
    return KB_OK;
}

static kb_status choose(kb_game *game, uint32_t stage) {
    if (stage > game->cleared || stage >= game->def.level_count)
        return KB_OK;
    if (game->taught)
        return play_stage(game, stage);
    change_state(game, KB_GAME_TUTORIAL);
    return KB_OK;
}

static kb_status confirm(kb_game *game) {
    uint32_t last = game->def.level_count - 1;
    switch (game->state) {
    case KB_GAME_TITLE:
        change_state(game, KB_GAME_STAGE_SELECT);
        break;
    case KB_GAME_STAGE_SELECT:
        return choose(game, kb_min_u32(game->cleared, last));
    case KB_GAME_TUTORIAL:
        game->taught = true;
        return play_stage(game, 0);
    case KB_GAME_PLAYING:
        break;
    case KB_GAME_PAUSED:
        change_state(game, KB_GAME_PLAYING);
        break;
    case KB_GAME_STAGE_CLEAR:
        if (game->stage < last)
            return play_stage(game, game->stage + 1);
        change_state(game, KB_GAME_ENDING);
        break;
    case KB_GAME_OVER:
        return play_stage(game, game->stage);
    case KB_GAME_ENDING:
        change_state(game, KB_GAME_TITLE);
        break;
    }
    return KB_OK;
}

static void go_back(kb_game *game) {
    if (game->state == KB_GAME_STAGE_SELECT || game->state == KB_GAME_ENDING)
        change_state(game, KB_GAME_TITLE);
    else if (game->state != KB_GAME_TITLE && game->state != KB_GAME_PLAYING)
        change_state(game, KB_GAME_STAGE_SELECT);
}

static kb_status take_input(kb_game *game, const kb_game_input *input) {
    bool playing = game->state == KB_GAME_PLAYING;
    switch (input->button) {
    case KB_GAME_TAP:
        return playing ? tap(game, input->point) : KB_OK;
    case KB_GAME_BEAT:
        if (playing)
            kb_lane_press(&game->attempt.lane, kb_current_rules(game), &game->attempt.audience,
                          &game->log);
        break;
    case KB_GAME_CONFIRM:
        return confirm(game);
    case KB_GAME_BACK:
        go_back(game);
        break;
    case KB_GAME_PAUSE:
        if (playing || game->state == KB_GAME_PAUSED)
            change_state(game, playing ? KB_GAME_PAUSED : KB_GAME_PLAYING);
        break;
    case KB_GAME_CHOOSE:
        return game->state == KB_GAME_STAGE_SELECT ? choose(game, input->stage) : KB_OK;
    }
    return KB_OK;
}

static kb_status take_inputs(kb_game *game) {
    uint32_t count = game->input_count;
    game->log.count = game->input_count = 0;
    game->stepping = true;
    for (uint32_t i = 0; i < count; i++)
        KB_TRY(take_input(game, &game->inputs[i]));
    return kb_play_set_hype(game->def.play, game->attempt.audience.hype);
}

kb_status kb_game_begin_step(kb_game *game) {
    if (!game)
        return KB_INVALID_ARGUMENT;
    KB_RETURN_IN_IEEE_MODE(take_inputs(game));
}

static uint32_t decrease(uint32_t before, uint32_t after) {
    return before > after ? before - after : 0;
}

static void count_damage(kb_game *game) {
    kb_attempt *attempt = &game->attempt;
    kb_game_field before = game->field;
    kb_count_standing_blocks(game);
    uint32_t broken = decrease(before.blocks_left, game->field.blocks_left);
    uint32_t cores = decrease(before.cores_left, game->field.cores_left);
    attempt->cores_destroyed += cores;
    kb_audience_reward(&attempt->audience, kb_current_rules(game), decrease(broken, cores), cores,
                       &game->log);
    attempt->since_tap += game->dt;
    if (broken > 0)
        attempt->tap_without_effect = false;
    if (attempt->tap_without_effect && attempt->since_tap >= TAP_GRACE) {
        attempt->tap_without_effect = false;
        kb_audience_comment(&attempt->audience, KB_COMMENTS_BAD_PRESS, &game->log);
    }
}

static void check_end_of_stage(kb_game *game) {
    kb_attempt *attempt = &game->attempt;
    const kb_game_level *level = kb_current_level(game);
    if (attempt->cores_destroyed >= level->cores && attempt->audience.total >= level->donations) {
        game->cleared = kb_max_u32(game->cleared, game->stage + 1);
        game->taught = true;
        change_state(game, KB_GAME_STAGE_CLEAR);
    } else if (attempt->taps_left == 0) {
        attempt->still = kb_field_at_rest(game) ? attempt->still + game->dt : 0;
        if (attempt->still >= SETTLING_TIME)
            change_state(game, KB_GAME_OVER);
    }
}

// The world is still stepped behind the screens that end a stage.
static bool field_runs(const kb_game *game) {
    return game->state == KB_GAME_PLAYING || game->state == KB_GAME_STAGE_CLEAR ||
           game->state == KB_GAME_OVER;
}

static kb_status advance_stage(kb_game *game) {
    kb_attempt *attempt = &game->attempt;
    kb_audience_advance(&attempt->audience, kb_current_rules(game), game->dt, &game->log);
    if (game->state != KB_GAME_PLAYING) {
        kb_count_standing_blocks(game);
        return KB_OK;
    }
    attempt->steps++;
    count_damage(game);
    kb_lane_advance(&attempt->lane, kb_current_rules(game), attempt->audience.hype, game->dt,
                    &game->log);
    check_end_of_stage(game);
    return kb_play_set_hype(game->def.play, attempt->audience.hype);
}

kb_status kb_game_end_step(kb_game *game) {
    if (!game || !game->stepping)
        return KB_INVALID_ARGUMENT;
    game->stepping = false;
    if (!field_runs(game))
        return KB_OK;
    KB_RETURN_IN_IEEE_MODE(advance_stage(game));
}

kb_status kb_game_step(kb_game *game) {
    KB_TRY(kb_game_begin_step(game));
    kb_status status = field_runs(game) ? kb_play_step(game->def.play) : KB_OK;
    if (status == KB_OK || status == KB_UNSTABLE) // the play's step is complete
        KB_TRY(kb_game_end_step(game));
    return status;
}
