#include "scene/mesh_file.h"

#include "common/text.h"

#include <ctype.h>
#include <string.h>

static void set_name(kb_mesh_file *file, const char *path) {
    const char *name = kb_file_name(path), *dot = strrchr(name, '.');
    size_t length = dot && dot > name ? (size_t)(dot - name) : strlen(name);
    for (size_t i = 0; i < length && i < sizeof file->name - 1; i++)
        file->name[i] = isalnum((unsigned char)name[i]) || strchr(".-", name[i]) ? name[i] : '_';
}

bool kb_load_mesh_file(kb_mesh_file *file, const char *path, kb_error *error) {
    *file = (kb_mesh_file){0};
    if (!kb_obj_load(path, &kb_heap, &file->obj, error))
        return false;
    file->mesh = kb_obj_mesh(&file->obj);
    set_name(file, path);
    return true;
}

void kb_free_mesh_file(kb_mesh_file *file) {
    kb_obj_free(&kb_heap, &file->obj);
    *file = (kb_mesh_file){0};
}
