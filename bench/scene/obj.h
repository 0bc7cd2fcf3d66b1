// Triangle meshes from Wavefront OBJ files. Only `v` and `f` statements are read.
#pragma once

#include "common/error.h"
#include "scene/array.h"

#include <kinebench/shapes.h>

typedef struct kb_obj {
    kb_array vertices; // kb_vec3
    kb_array indices;  // uint32_t, three for each triangle
} kb_obj;

// `path` names the text in errors. After a failure there is nothing to free.
bool kb_obj_parse(const char *path, const char *text, size_t size, kb_allocator allocator,
                  kb_obj *obj, kb_error *error);
bool kb_obj_load(const char *path, kb_allocator allocator, kb_obj *obj, kb_error *error);
void kb_obj_free(kb_obj *obj);

kb_mesh kb_obj_mesh(const kb_obj *obj);
