// The file of --mesh, whose triangles replace a workload's generated level.
#pragma once

#include "scene/obj.h"

#define KB_MESH_NAME_SIZE 40

typedef struct kb_mesh_file {
    kb_obj obj;
    kb_mesh mesh;
    // For the names of cases: the file's own name without its extension, cut to fit. Anything but
    // ASCII letters, digits, '.' and '-' becomes '_'.
    char name[KB_MESH_NAME_SIZE];
} kb_mesh_file;

// Freeing is safe after a failure, and on a file of all zeros.
bool kb_load_mesh_file(kb_mesh_file *file, const char *path, kb_error *error);
void kb_free_mesh_file(kb_mesh_file *file);
