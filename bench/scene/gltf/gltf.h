// Triangle meshes from glTF 2.0 and GLB files. TinyGLTF parses them. The transforms are applied
// here, in doubles and with only + − × ÷, so a file gives the same bits on every machine.
#pragma once

#include <kinebench/shapes.h>

#ifdef __cplusplus
extern "C" {
#endif

#include "common/error.h"

// The mesh is valid during the call. False when memory runs out.
typedef bool kb_take_mesh_fn(void *self, kb_mesh mesh);

typedef struct kb_gltf_request {
    const char *path; // external buffers are relative to it
    const char *bytes;
    size_t size;
    size_t memory_limit; // in bytes
    bool vertices_only;  // points and lines then count too, and no triangle is needed
    kb_take_mesh_fn *take;
    void *self;
} kb_gltf_request;

// Gives `take` one mesh: all that the default scene shows. An error does not name the file.
bool kb_read_gltf(const kb_gltf_request *request, kb_error *error);

#ifdef __cplusplus
}
#endif
