// Each entry of "blocks" is a run: rows of one prefab, perhaps mirrored. The runs are gone through
// twice, first to check and count their blocks, so that a level too large is refused before it is
// made, and then to place them.
#include "scene/levels/levels.h"

#include "common/input.h"
#include "common/text.h"
#include "scene/json/document.h"
#include "scene/levels/game_keys.h"

#include <stdlib.h>
#include <string.h>

#define MAX_BLOCKS 1000000
#define MAX_COORDINATE 100000 // leaves the blocks room to fly
#define MAX_PREFABS 32

typedef struct stored_level {
    kb_game_level level;
    kb_game_rules rules;
    kb_bot bot;
    kb_allocator allocator;
    size_t bytes;
    kb_placement blocks[]; // and then the text
} stored_level;

typedef struct block_run {
    kb_placement first;
    uint32_t count, rows, taper;
    float spacing;
    kb_vec3 row_step;
    bool mirror;
} block_run;

typedef struct top_level {
    uint32_t version;
    kb_game_level level;
    kb_game_rules rules;
    kb_bot bot;
    json_t *runs;
} top_level;

typedef struct tally {
    kb_placement *blocks; // NULL while only counting
    uint32_t count, cores;
} tally;

static bool read_prefab(kb_reader *reader, const kb_key *key, json_t *value, void *field) {
    const char *name = NULL;
    if (!kb_read_text(reader, key, value, (void *)&name))
        return false;
    const kb_prefab *prefab = kb_find_prefab(name);
    *(const kb_prefab **)field = prefab;
    if (prefab)
        return true;
    const char *known[MAX_PREFABS];
    uint32_t count = 0;
    for (; count < MAX_PREFABS && kb_prefab_at(count); count++)
        known[count] = kb_prefab_at(count)->name;
    return kb_refuse(reader, NULL, "unknown prefab \"%.60s\"%s", name,
                     kb_suggestion(kb_nearest_word(name, known, count), "\"", "").text);
}

#define RUN(member) .offset = offsetof(block_run, member)
#define TOP(member) .offset = offsetof(top_level, member)

static const kb_key run_keys[] = {
    {"prefab", read_prefab, RUN(first.prefab), .required = true},
    {"position", kb_read_vector, RUN(first.position), .required = true, .limit = MAX_COORDINATE},
    {"rotation", kb_read_float, RUN(first.rotation), .limit = 360},
    {"hp", kb_read_float, RUN(first.hp), .sign = KB_POSITIVE},
    {"mass", kb_read_float, RUN(first.mass), .sign = KB_POSITIVE},
    {"count", kb_read_count, RUN(count), .sign = KB_POSITIVE, .limit = MAX_BLOCKS},
    {"spacing", kb_read_float, RUN(spacing), .sign = KB_POSITIVE, .limit = MAX_COORDINATE},
    {"rows", kb_read_count, RUN(rows), .sign = KB_POSITIVE, .limit = MAX_BLOCKS},
    {"row_step", kb_read_vector, RUN(row_step), .limit = MAX_COORDINATE},
    {"taper", kb_read_count, RUN(taper), .limit = MAX_BLOCKS},
    {"mirror", kb_read_flag, RUN(mirror)},
    {0},
};

static const kb_key top_keys[] = {
    {"version", kb_read_count, TOP(version), .required = true},
    {"id", kb_read_text, TOP(level.id), .required = true},
    {"name", kb_read_text, TOP(level.name)},
    {"taps", kb_read_count, TOP(level.taps), .required = true, .sign = KB_POSITIVE},
    {"cores", kb_read_count, TOP(level.cores), .required = true},
    {"donations", kb_read_seed, TOP(level.donations)},
    {"shield", kb_read_count, TOP(level.shield), .limit = KB_MAX_HYPE},
    {"game", kb_read_nested, TOP(rules), .keys = kb_game_keys},
    {"bot", kb_read_nested, TOP(bot), .keys = kb_bot_keys},
    {"blocks", kb_read_list, TOP(runs), .required = true},
    {0},
};

static bool place(const kb_reader *reader, kb_placement block, tally *made) {
    if (made->count == MAX_BLOCKS)
        return kb_refuse(reader, NULL, "takes the level past the limit of %s blocks",
                         kb_count_text(MAX_BLOCKS).text);
    if (kb_magnitude(block.position) > MAX_COORDINATE)
        return kb_refuse(reader, NULL, "puts a block past the limit of %s m",
                         kb_count_text(MAX_COORDINATE).text);
    if (made->blocks)
        made->blocks[made->count] = block;
    made->count++;
    made->cores += block.prefab->core;
    return true;
}

static bool place_row(const kb_reader *reader, const block_run *run, uint32_t row, tally *made) {
    kb_vec3 start = kb_add_scaled(run->first.position, run->row_step, (float)row);
    for (uint32_t i = 0; i < run->count - row * run->taper; i++) {
        kb_placement block = run->first;
        block.position = start;
        block.position.x += run->spacing * (float)i;
        kb_placement image = block;
        image.rotation = -block.rotation;
        image.position.x = -block.position.x;
        if (!place(reader, block, made) ||
            (run->mirror && block.position.x != 0 && !place(reader, image, made)))
            return false;
    }
    return true;
}

static bool read_run(kb_reader *reader, json_t *object, tally *made) {
    block_run run = {.count = 1, .rows = 1};
    if (!kb_read_object(reader, object, run_keys, &run))
        return false;
    if ((uint64_t)(run.rows - 1) * run.taper >= run.count)
        return kb_refuse(reader, "taper", "leaves no block for the last of %u rows", run.rows);
    kb_vec3 size = kb_scale(run.first.prefab->half_extents, 2);
    if (run.spacing == 0)
        run.spacing = size.x;
    if (!json_object_get(object, "row_step"))
        run.row_step = kb_v3(run.spacing * (float)run.taper / 2, size.y, 0);
    for (uint32_t row = 0; row < run.rows; row++)
        if (!place_row(reader, &run, row, made))
            return false;
    return true;
}

static bool read_runs(kb_reader *reader, const json_t *runs, tally *made) {
    bool fine = true;
    kb_enter_key(reader, "blocks");
    for (size_t i = 0; fine && i < json_array_size(runs); i++) {
        kb_enter_index(reader, i);
        fine = read_run(reader, json_array_get(runs, i), made);
        kb_leave(reader);
    }
    kb_leave(reader);
    return fine;
}

static bool check_goal(const kb_reader *reader, const kb_game_level *level, const tally *counted) {
    if (counted->count == 0)
        return kb_refuse(reader, "blocks", "must not be empty");
    if (level->cores > counted->cores)
        return kb_refuse(reader, "cores", "asks for %u, and the level has only %u", level->cores,
                         counted->cores);
    return level->cores > 0 || level->donations > 0 ||
           kb_refuse(reader, "cores", "must be positive when no donations are required");
}

static stored_level *store(const top_level *top, uint32_t count, kb_budget *budget) {
    const kb_game_level *level = &top->level;
    const char *name = level->name ? level->name : level->id;
    size_t id_size = strlen(level->id) + 1, name_size = strlen(name) + 1;
    size_t bytes = sizeof(stored_level) + count * sizeof(kb_placement) + id_size + name_size;
    bytes = (bytes + 63) / 64 * 64;
    kb_allocator allocator = kb_budget_allocator(budget);
    stored_level *stored = allocator.allocate(allocator.self, bytes);
    if (!stored)
        return NULL;
    *stored = (stored_level){*level, top->rules, top->bot, allocator, bytes};
    char *text = (char *)(stored->blocks + count);
    stored->level.id = memcpy(text, level->id, id_size);
    stored->level.name = memcpy(text + id_size, name, name_size);
    stored->level.blocks = stored->blocks;
    stored->level.block_count = count;
    return stored;
}

static bool read_level(kb_reader *reader, json_t *root, kb_budget *budget, kb_game_level **level) {
    top_level top = {.rules = kb_default_game_def().rules, .bot = kb_make_bot(0)};
    tally counted = {0};
    if (!kb_check_version(reader, root) || !kb_read_object(reader, root, top_keys, &top) ||
        !read_runs(reader, top.runs, &counted) || !check_goal(reader, &top.level, &counted))
        return false;
    stored_level *stored = store(&top, counted.count, budget);
    if (!stored)
        return kb_check_status(KB_OUT_OF_MEMORY, budget, reader->path, reader->error);
    if (json_object_get(root, "game"))
        stored->level.rules = &stored->rules;
    *level = &stored->level;
    return read_runs(reader, top.runs, &(tally){.blocks = stored->blocks});
}

bool kb_game_level_parse(const char *path, const char *text, size_t size, kb_budget *budget,
                         kb_game_level **level, kb_error *error) {
    *level = NULL;
    kb_document document;
    if (!kb_document_parse(path, text, size, budget, &document, error))
        return false;
    kb_reader reader = {.path = path, .error = error};
    bool read = read_level(&reader, document.root, budget, level);
    kb_document_free(&document);
    return read;
}

bool kb_game_level_load(const char *path, kb_budget *budget, kb_game_level **level,
                        kb_error *error) {
    *level = NULL;
    kb_file_text input;
    if (!kb_read_input(path, &input, error))
        return false;
    bool loaded = kb_game_level_parse(path, input.bytes, input.size, budget, level, error);
    free(input.bytes);
    return loaded;
}

kb_bot kb_game_level_bot(const kb_game_level *level, uint64_t seed) {
    kb_bot bot = ((const stored_level *)level)->bot;
    bot.random = kb_make_bot(seed).random;
    return bot;
}

void kb_game_level_free(kb_game_level *level) {
    stored_level *stored = (stored_level *)level;
    if (stored)
        stored->allocator.release(stored->allocator.self, stored, stored->bytes);
}
