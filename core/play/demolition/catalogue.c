// The game's fixed data: its prefabs, and the words for its values.
#include <kinebench/demolition.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

static const kb_prefab prefabs[] = {
    {"brick", {1, 0.5F, 0.75F}, 0xC2573A, false},
    {"half_brick", {0.5F, 0.5F, 0.75F}, 0xA8452F, false},
    {"stone", {0.5F, 0.5F, 0.75F}, 0x9FB0C3, false},
    {"ashlar", {1, 0.5F, 0.75F}, 0x8497B0, false},
    {"sandstone", {1, 0.5F, 0.75F}, 0xE0BC74, false},
    {"column", {0.5F, 1.5F, 0.5F}, 0xF1EADA, false},
    {"lintel", {2, 0.5F, 0.75F}, 0xDCCFB4, false},
    {"crate", {0.5F, 0.5F, 0.5F}, 0xD29A4E, false},
    {"post", {0.25F, 1, 0.5F}, 0x8F5E34, false},
    {"plank", {2, 0.25F, 0.75F}, 0xB97F45, false},
    {"girder", {3, 0.25F, 0.75F}, 0xD9482B, false},
    {"glass", {0.5F, 1, 0.5F}, 0x7FD0EE, false},
    {"tile", {1, 0.25F, 0.9F}, 0x2F9C8C, false},
    {"gold", {0.5F, 0.5F, 0.5F}, 0xFFCB30, false},
    {"core", {0.5F, 0.5F, 0.5F}, 0xFF3FB4, true},
};

const kb_prefab *kb_prefab_at(uint32_t index) {
    return index < COUNT(prefabs) ? &prefabs[index] : NULL;
}

const kb_prefab *kb_find_prefab(const char *name) {
    for (size_t i = 0; name && i < COUNT(prefabs); i++)
        if (strcmp(prefabs[i].name, name) == 0)
            return &prefabs[i];
    return NULL;
}

const char *kb_game_state_name(kb_game_state state) {
    static const char *const names[] = {"title",  "stage select", "tutorial",  "playing",
                                        "paused", "stage clear",  "game over", "ending"};
    return (size_t)state < COUNT(names) ? names[state] : NULL;
}

const char *kb_judgement_name(kb_judgement judgement) {
    static const char *const names[] = {"buzz", "hot", "nice", "miss"};
    return (size_t)judgement < COUNT(names) ? names[judgement] : NULL;
}

const char *kb_phrase_name(kb_phrase phrase) {
    static const char *const names[] = {"rest", "active", "build-up", "climax"};
    return (size_t)phrase < COUNT(names) ? names[phrase] : NULL;
}

char kb_rank_of(uint32_t stage) {
    return "EDCBAS"[(stage < KB_MAX_STAGES ? stage : KB_MAX_STAGES) / KB_STAGES_PER_RANK];
}
