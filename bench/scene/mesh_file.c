#include "scene/mesh_file.h"

#include "common/input.h"

bool kb_load_mesh_file(kb_mesh_file *file, const char *path, kb_error *error) {
    *file = (kb_mesh_file){0};
    if (!kb_obj_load(path, &kb_heap, &file->obj, error))
        return false;
    file->mesh = kb_obj_mesh(&file->obj);
    kb_name_input(path, file->name, sizeof file->name);
    return true;
}

void kb_free_mesh_file(kb_mesh_file *file) {
    kb_obj_free(&kb_heap, &file->obj);
    *file = (kb_mesh_file){0};
}
