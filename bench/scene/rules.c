// The top level's objects: the numbers of the rules, and the level to play.
#include "scene/draft.h"
#include "scene/levels/game_keys.h"
#include "scene/levels/levels.h"

#include <string.h>

#define AMOUNT(type, member) kb_read_float, offsetof(type, member), .sign = KB_NOT_NEGATIVE
#define POSITIVE(type, member) kb_read_float, offsetof(type, member), .sign = KB_POSITIVE
#define COUNT(type, member) kb_read_count, .offset = offsetof(type, member)
#define BOUNDED .limit = KB_MAX_COORDINATE

const kb_key kb_hammer_keys[] = {
    {"radius", POSITIVE(kb_blast, radius), BOUNDED},
    {"impulse", AMOUNT(kb_blast, impulse), .limit = 1e9}, // so that hype cannot overflow it
    {"damage_per_impulse", AMOUNT(kb_blast, damage)},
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
    {"core_damage_per_impulse", AMOUNT(kb_destruction_rules, core_blast.damage)},
    {"debris", COUNT(kb_destruction_rules, debris_count), .limit = KB_MAX_DEBRIS},
    {"debris_offset", AMOUNT(kb_destruction_rules, debris_offset), BOUNDED},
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
    json_t *bot;
    kb_game_def game;
} level_entry;

static const kb_key level_keys[] = {
    {"file", kb_read_text, offsetof(level_entry, file), .required = true},
    {"bot", kb_keep_value, .offset = offsetof(level_entry, bot)},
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
    scene->has_bot = entry.bot && !json_is_false(entry.bot);
    reader->draft->bot = entry.bot;
    return kb_resolve_file(reader, entry.file, reader->draft->level_path);
}

static bool read_bot(kb_reader *reader, json_t *value, kb_bot *bot) {
    if (!value || json_is_boolean(value))
        return true;
    kb_enter_key(reader, "level");
    kb_enter_key(reader, "bot");
    bool read =
        json_is_object(value)
            ? kb_read_object(reader, value, kb_bot_keys, bot)
            : kb_refuse_type(reader, value, "true, false or an object of the bot's numbers");
    kb_leave(reader);
    kb_leave(reader);
    return read;
}

// Without a level there is no audience and no lane, but taps still use the multipliers.
static bool check_without_level(const kb_reader *reader, json_t *object) {
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at))
        if (strcmp(json_object_iter_key(at), "multipliers") != 0)
            return kb_refuse(reader, json_object_iter_key(at),
                             "applies only in a scene with a \"level\"");
    return true;
}

static bool read_game(kb_reader *reader, json_t *object, kb_scene *scene) {
    if (!object)
        return true;
    kb_enter_key(reader, "game");
    bool read = kb_read_object(reader, object, kb_game_keys, &scene->game_def.rules) &&
                (scene->level || check_without_level(reader, object));
    kb_leave(reader);
    return read;
}

bool kb_read_game_numbers(kb_draft *draft, kb_error *error) {
    kb_scene *scene = draft->scene;
    if (scene->level) {
        if (scene->level->rules)
            scene->game_def.rules = *scene->level->rules;
        scene->level->rules = NULL; // or they would take the place of the scene's
        scene->now.bot = kb_game_level_bot(scene->level, scene->game_def.seed);
    }
    kb_reader reader = {.path = scene->path, .draft = draft, .error = error};
    return read_game(&reader, draft->game, scene) && read_bot(&reader, draft->bot, &scene->now.bot);
}
