// Triangle meshes from Wavefront OBJ files. Only `v` and `f` statements are read.
#pragma once

#include "common/error.h"
#include "scene/triangles.h"

// `path` names the text in errors. After a failure there is nothing to free.
bool kb_obj_parse(const char *path, const char *text, size_t size, const kb_runtime *memory,
                  kb_triangles *obj, kb_error *error);
// Reads only the vertices, so the text needs no face.
bool kb_obj_parse_vertices(const char *path, const char *text, size_t size,
                           const kb_runtime *memory, kb_triangles *obj, kb_error *error);
