#include "scene/levels/game_keys.h"

#include <inttypes.h>
#include <kinebench/demolition.h>

static bool read_hype_totals(kb_reader *reader, const kb_key *key, json_t *value, void *field) {
    if (!kb_read_totals(reader, key, value, field))
        return false;
    const uint64_t *totals = field;
    for (size_t i = 1; i < key->count; i++)
        if (totals[i] <= totals[i - 1])
            return kb_refuse(reader, NULL, "must rise, but %" PRIu64 " follows %" PRIu64, totals[i],
                             totals[i - 1]);
    return true;
}

static bool read_windows(kb_reader *reader, const kb_key *key, json_t *value, void *field) {
    if (!kb_read_floats(reader, key, value, field))
        return false;
    const float *windows = field;
    for (size_t i = 1; i < key->count; i++)
        if (windows[i] < windows[i - 1])
            return kb_refuse(reader, NULL,
                             "must not narrow from buzz to hot to nice, but %.7g follows %.7g",
                             (double)windows[i], (double)windows[i - 1]);
    return true;
}

#define RULE(member) .offset = offsetof(kb_game_rules, member)
#define BOT(member) .offset = offsetof(kb_bot, member)
#define AMOUNT .sign = KB_NOT_NEGATIVE, .limit = KB_MAX_GAME_NUMBER
#define POSITIVE .sign = KB_POSITIVE, .limit = KB_MAX_GAME_NUMBER

const kb_key kb_game_keys[] = {
    {"hype_totals", read_hype_totals, RULE(hype_totals), .sign = KB_POSITIVE, .count = KB_MAX_HYPE},
    {"multipliers", kb_read_floats, RULE(multipliers), AMOUNT, .count = KB_MAX_HYPE + 1},
    {"block_reward", kb_read_count, RULE(block_reward), AMOUNT},
    {"core_reward", kb_read_count, RULE(core_reward), AMOUNT},
    {"note_reward", kb_read_count, RULE(note_reward), AMOUNT},
    {"reward_spread", kb_read_count, RULE(reward_spread), .limit = 100},
    {"reward_per_hype", kb_read_count, RULE(reward_per_hype), AMOUNT},
    {"combo_step", kb_read_count, RULE(combo_step), AMOUNT},
    {"base_viewers", kb_read_float, RULE(base_viewers), AMOUNT},
    {"viewers_per_hype", kb_read_float, RULE(viewers_per_hype), AMOUNT},
    {"donations_per_viewer", kb_read_count, RULE(donations_per_viewer), AMOUNT},
    {"viewer_noise", kb_read_count, RULE(viewer_noise), AMOUNT},
    {"viewer_easing", kb_read_float, RULE(viewer_easing), AMOUNT},
    {"tempo", kb_read_float, RULE(tempo), POSITIVE},
    {"tempo_per_hype", kb_read_float, RULE(tempo_per_hype), AMOUNT},
    {"note_speed", kb_read_float, RULE(note_speed), POSITIVE},
    {"windows", read_windows, RULE(windows), AMOUNT, .count = KB_MISS},
    {"bonuses", kb_read_floats, RULE(bonuses), AMOUNT, .count = KB_MISS},
    {0},
};

const kb_key kb_bot_keys[] = {
    {"pause", kb_read_float, BOT(pause), AMOUNT},
    {"hands", kb_read_count, BOT(hands), .limit = KB_MAX_GAME_INPUTS - 1},
    {"aim_error", kb_read_float, BOT(aim_error), AMOUNT},
    {"timing_error", kb_read_float, BOT(timing_error), AMOUNT},
    {"spare_taps", kb_read_count, BOT(spare_taps)},
    {"candidates", kb_read_count, BOT(candidates), .limit = KB_MAX_BOT_CANDIDATES},
    {"neighbour_radius", kb_read_float, BOT(neighbour_radius), AMOUNT},
    {0},
};
