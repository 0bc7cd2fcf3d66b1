// The top level's objects: the numbers of the rules, and the level to play.
#include "scene/draft.h"

#define AMOUNT(type, member) kb_read_float, offsetof(type, member), .sign = KB_NOT_NEGATIVE
#define POSITIVE(type, member) kb_read_float, offsetof(type, member), .sign = KB_POSITIVE
#define COUNT(type, member) kb_read_count, .offset = offsetof(type, member)
#define BOUNDED .limit = KB_MAX_COORDINATE

const kb_key kb_hammer_keys[] = {
    {"radius", POSITIVE(kb_blast, radius), BOUNDED},
    {"impulse", AMOUNT(kb_blast, impulse), .limit = 1e9}, // so that hype cannot overflow it
    {0},
};

const kb_key kb_destruction_keys[] = {
    {"impact_speed", AMOUNT(kb_destruction_rules, impact_speed)},
    {"impact_damage", AMOUNT(kb_destruction_rules, impact_damage)},
    {"probe_share", AMOUNT(kb_destruction_rules, probe_share), BOUNDED},
    {"probe_height", AMOUNT(kb_destruction_rules, probe_height), BOUNDED},
    {"probe_lift", kb_read_float, offsetof(kb_destruction_rules, probe_lift), BOUNDED},
    {"core_radius", POSITIVE(kb_destruction_rules, core_blast.radius), BOUNDED},
    {"core_impulse", AMOUNT(kb_destruction_rules, core_blast.impulse)},
    {"debris", COUNT(kb_destruction_rules, debris_count), .limit = KB_MAX_DEBRIS},
    {"debris_speed", AMOUNT(kb_destruction_rules, debris_speed)},
    {"debris_lifetime", AMOUNT(kb_destruction_rules, debris_lifetime)},
    {"slow_motion", POSITIVE(kb_destruction_rules, slow_motion)},
    {"slow_motion_time", AMOUNT(kb_destruction_rules, slow_motion_time)},
    {0},
};

const kb_key kb_jump_keys[] = {
    {"start_ticks", COUNT(kb_jump_rules, start_ticks), .limit = KB_MAX_JUMP_TICKS},
    {"start_velocity", AMOUNT(kb_jump_rules, start_velocity), BOUNDED},
    {"start_gravity", AMOUNT(kb_jump_rules, start_gravity), BOUNDED},
    {"high_ticks", COUNT(kb_jump_rules, high_ticks), .limit = KB_MAX_JUMP_TICKS},
    {"high_boost", AMOUNT(kb_jump_rules, high_boost), BOUNDED},
    {"high_gravity", AMOUNT(kb_jump_rules, high_gravity), BOUNDED},
    {"fall_gravity", AMOUNT(kb_jump_rules, fall_gravity), BOUNDED},
    {0},
};

typedef struct level_entry {
    const char *file;
    bool bot;
    kb_game_def game;
} level_entry;

static const kb_key level_keys[] = {
    {"file", kb_read_text, offsetof(level_entry, file), .required = true},
    {"bot", kb_read_flag, .offset = offsetof(level_entry, bot)},
    {"seed", kb_read_seed, .offset = offsetof(level_entry, game.seed)},
    {"floor", kb_read_flag, .offset = offsetof(level_entry, game.floor)},
    {0},
};

bool kb_read_level(kb_reader *reader, const kb_key *key, json_t *value, void *field) {
    (void)key;
    (void)field;
    kb_scene *scene = reader->draft->scene;
    level_entry entry = {.game = scene->game_def};
    if (!kb_read_object(reader, value, level_keys, &entry))
        return false;
    scene->game_def = entry.game;
    scene->has_bot = entry.bot;
    scene->now.bot = kb_make_bot(entry.game.seed);
    return kb_resolve_file(reader, entry.file, reader->draft->level_path);
}
