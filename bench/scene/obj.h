// Triangle meshes from Wavefront OBJ files. Only `v` and `f` statements are read.
#pragma once

#include "common/array.h"
#include "common/error.h"

#include <kinebench/shapes.h>

typedef struct kb_obj {
    KB_ARRAY(kb_vec3) vertices;
    kb_u32_array indices; // three for each triangle
} kb_obj;

// `path` names the text in errors. After a failure there is nothing to free.
bool kb_obj_parse(const char *path, const char *text, size_t size, const kb_runtime *memory,
                  kb_obj *obj, kb_error *error);
bool kb_obj_load(const char *path, const kb_runtime *memory, kb_obj *obj, kb_error *error);
// Reads only the vertices, so the file needs no face.
bool kb_obj_load_vertices(const char *path, const kb_runtime *memory, kb_obj *obj, kb_error *error);
void kb_obj_free(const kb_runtime *memory, kb_obj *obj);

kb_mesh kb_obj_mesh(const kb_obj *obj);
