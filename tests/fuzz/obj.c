// The readers of meshes: OBJ, and glTF and GLB too.
#include "scene/mesh_file.h"

#include "fuzz.h"
#include <kinebench/index.h>

// What the reader accepts, the core must.
static void index_mesh(kb_mesh mesh) {
    kb_placed_mesh placed = {.mesh = mesh, .rotation = kb_no_rotation()};
    kb_beam beam = kb_default_beam();
    beam.reflections = 4;
    kb_index *index = NULL;
    kb_paths paths;
    require(kb_index_create(NULL, &index) == KB_OK &&
                kb_index_set_meshes(index, &placed, 1) == KB_OK &&
                kb_index_cast(index, &beam, 1, &paths) == KB_OK,
            "the mesh can be used", "");
    kb_index_destroy(index);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    kb_budget budget = {.limit = FUZZ_BUDGET};
    kb_runtime memory = kb_budget_runtime(&budget);
    kb_error error;
    kb_triangles obj;
    bool accepted = kb_parse_triangles(FUZZ_PATH, (const char *)bytes, size, &memory, &obj, &error);
    if (accepted) {
        index_mesh(kb_mesh_of(&obj));
        kb_free_triangles(&memory, &obj);
    }
    require_clean_end(accepted, &error, &budget);
    return 0;
}
