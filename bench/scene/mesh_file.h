// Mesh files of any format: OBJ, glTF and GLB. docs/scenes.md says what is read of each.
#pragma once

#include "scene/triangles.h"

// The bytes show the format, or else the extension of `path`, which also names them in errors.
// After a failure there is nothing to free.
bool kb_parse_triangles(const char *path, const char *bytes, size_t size, const kb_runtime *memory,
                        kb_triangles *triangles, kb_error *error);
bool kb_load_triangles(const char *path, const kb_runtime *memory, kb_triangles *triangles,
                       kb_error *error);
// Reads only the vertices, so the file needs no triangle.
bool kb_load_vertices(const char *path, const kb_runtime *memory, kb_triangles *triangles,
                      kb_error *error);

#define KB_MESH_NAME_SIZE 40

// The file of --mesh, whose triangles replace a workload's generated level.
typedef struct kb_mesh_file {
    kb_triangles triangles;
    kb_mesh mesh;
    // For the names of cases: the file's own name without its extension, cut to fit. Anything but
    // ASCII letters, digits, '.' and '-' becomes '_'.
    char name[KB_MESH_NAME_SIZE];
} kb_mesh_file;

// Freeing is safe after a failure, and on a file of all zeros.
bool kb_load_mesh_file(kb_mesh_file *file, const char *path, kb_error *error);
void kb_free_mesh_file(kb_mesh_file *file);
