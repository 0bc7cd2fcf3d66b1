#include "scene/levels/levels.h"

#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    kb_budget budget = {.limit = FUZZ_BUDGET};
    kb_error error;
    kb_game_level *level = NULL;
    bool accepted =
        kb_game_level_parse(FUZZ_PATH, (const char *)bytes, size, &budget, &level, &error);
    kb_game_level_free(level);
    require_clean_end(accepted, &error, &budget);
    return 0;
}
