#include "measuring/sweeps/levels.h"

#include <math.h>
#include <string.h>

#define BEYOND_UNKNOWN_CACHES ((uint64_t)256 << 20)

static const kb_cache *roomiest_cache(const kb_machine *machine, uint32_t level) {
    const kb_cache *best = NULL;
    for (const kb_cache *c = machine->caches; c < machine->caches + machine->cache_count; c++)
        if (c->level == level && c->bytes > 0 && strcmp(c->type, "Instruction") != 0 &&
            (!best || c->bytes * best->sharing > best->bytes * c->sharing))
            best = c;
    return best;
}

kb_levels kb_find_levels(const kb_machine *machine, uint32_t threads) {
    kb_levels levels = {0};
    for (const kb_cache *cache;
         levels.count < KB_MAX_LEVELS && (cache = roomiest_cache(machine, levels.count + 1));) {
        double in_use = ceil((double)threads * cache->count / fmax(machine->cores, 1));
        levels.bytes[levels.count++] = cache->bytes * (uint64_t)fmin(in_use, cache->count);
    }
    return levels;
}

uint32_t kb_level_of(const kb_levels *levels, uint64_t bytes) {
    uint32_t level = 0;
    while (level < levels->count && bytes > levels->bytes[level])
        level++;
    return level;
}

const char *kb_level_name(const kb_levels *levels, uint32_t level) {
    static const char *const names[KB_MAX_LEVELS] = {"L1", "L2", "L3", "L4"};
    return level < levels->count ? names[level] : "memory";
}

uint64_t kb_bytes_inside(const kb_levels *levels, uint32_t level) {
    if (levels->count == 0)
        return BEYOND_UNKNOWN_CACHES;
    if (level == 0)
        return levels->bytes[0] / 2;
    if (level < levels->count)
        return (uint64_t)sqrt((double)levels->bytes[level - 1] * (double)levels->bytes[level]);
    uint64_t all = 0; // a last level may hold only what the others do not
    for (uint32_t i = 0; i < levels->count; i++)
        all += levels->bytes[i];
    return 4 * all;
}
