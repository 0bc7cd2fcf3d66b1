#include "scene/scene.h"

#include "fuzz.h"
#include <jansson.h>

// jansson takes neither NaN nor infinity.
static void require_valid_state(const kb_scene *scene) {
    static FILE *state;
    state = state ? state : tmpfile();
    require(state, "a temporary file opens", "");
    rewind(state);
    kb_error error;
    if (!kb_scene_write_state(scene, state, &error))
        return;
    rewind(state);
    json_error_t fault;
    json_t *document = json_loadf(
        state, JSON_DISABLE_EOF_CHECK | JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, &fault);
    require(document, "the state is valid JSON", fault.text);
    json_decref(document);
}

static bool is_quick(kb_scene_counts counts) {
    return counts.bodies <= 200 && counts.beams <= 20 && counts.joints <= 200 &&
           (uint64_t)counts.substeps * (counts.bodies + counts.rope_segments) <= 5000;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    kb_budget budget = {.limit = FUZZ_BUDGET};
    kb_error error;
    kb_scene *scene = NULL;
    bool accepted = kb_scene_parse(FUZZ_PATH, (const char *)bytes, size, &(kb_runtime){0}, &budget,
                                   &scene, &error);
    if (accepted && is_quick(kb_scene_count(scene))) {
        for (int step = 0; step < 3 && accepted; step++)
            accepted = kb_scene_step(scene, &error);
        accepted = accepted && kb_scene_observe(scene, &error);
        if (accepted)
            require_valid_state(scene);
    }
    kb_scene_destroy(scene);
    require_clean_end(accepted, &error, &budget);
    return 0;
}
