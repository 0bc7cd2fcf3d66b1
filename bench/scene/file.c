#include "common/input.h"
#include "scene/scene.h"

#include <stdlib.h>

bool kb_scene_load(const char *path, const kb_runtime *runtime, kb_budget *budget, kb_scene **scene,
                   kb_error *error) {
    *scene = NULL;
    kb_file_text input;
    if (!kb_read_input(path, &input, error))
        return false;
    bool loaded = kb_scene_parse(path, input.bytes, input.size, runtime, budget, scene, error);
    free(input.bytes);
    return loaded;
}
