#include "scene/mesh_file.h"

#include "common/input.h"
#include "scene/gltf/gltf.h"
#include "scene/obj.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <strings.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct request {
    const char *path;
    bool vertices_only;
    const kb_runtime *memory;
    kb_triangles *triangles;
} request;

// No statement of an OBJ file starts as these do.
static bool is_gltf(const char *path, const char *bytes, size_t size) {
    const char *extension = strrchr(path, '.');
    size_t start = 0;
    while (start < size && bytes[start] && strchr(" \t\r\n\xEF\xBB\xBF", bytes[start]))
        start++;
    return (start < size && bytes[start] == '{') || (size >= 4 && !memcmp(bytes, "glTF", 4)) ||
           (extension && (!strcasecmp(extension, ".gltf") || !strcasecmp(extension, ".glb")));
}

static bool copy_mesh(void *self, kb_mesh mesh) {
    const request *r = self;
    size_t corners = (size_t)3 * mesh.triangle_count;
    return KB_APPEND(r->memory, r->triangles->vertices, mesh.vertices, mesh.vertex_count) ==
               KB_OK &&
           KB_APPEND(r->memory, r->triangles->indices, mesh.indices, corners) == KB_OK;
}

static bool parse(request r, const char *bytes, size_t size, kb_error *error) {
    if (!is_gltf(r.path, bytes, size))
        return (r.vertices_only ? kb_obj_parse_vertices
                                : kb_obj_parse)(r.path, bytes, size, r.memory, r.triangles, error);
    *r.triangles = (kb_triangles){0};
    kb_gltf_request gltf = {.path = r.path,
                            .bytes = bytes,
                            .size = size,
                            .memory_limit = kb_available_memory(),
                            .vertices_only = r.vertices_only,
                            .take = copy_mesh,
                            .self = &r};
    if (kb_read_gltf(&gltf, error))
        return true;
    kb_free_triangles(r.memory, r.triangles);
    return kb_fail(error, "%s: %s", r.path, error->text);
}

bool kb_parse_triangles(const char *path, const char *bytes, size_t size, const kb_runtime *memory,
                        kb_triangles *triangles, kb_error *error) {
    return parse((request){path, false, memory, triangles}, bytes, size, error);
}

static bool parse_file(request r, int file, kb_error *error) {
    struct stat status;
    if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode))
        return kb_fail(error, "%s: cannot read: not a regular file", r.path);
    size_t size = (size_t)status.st_size;
    if (size == 0)
        return parse(r, "", 0, error);
    // Mapped, since a mesh near the triangle limit takes a gigabyte or more.
    void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
    if (bytes == MAP_FAILED)
        return kb_fail(error, "%s: cannot read: %s", r.path, strerror(errno));
    bool done = parse(r, bytes, size, error);
    munmap(bytes, size);
    return done;
}

static bool load(request r, kb_error *error) {
    int file = open(r.path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); // a FIFO must not hang the open
    if (file < 0)
        return kb_fail(error, "%s: cannot read: %s", r.path, strerror(errno));
    bool done = parse_file(r, file, error);
    close(file);
    return done;
}

bool kb_load_triangles(const char *path, const kb_runtime *memory, kb_triangles *triangles,
                       kb_error *error) {
    return load((request){path, false, memory, triangles}, error);
}

bool kb_load_vertices(const char *path, const kb_runtime *memory, kb_triangles *triangles,
                      kb_error *error) {
    return load((request){path, true, memory, triangles}, error);
}

bool kb_load_mesh_file(kb_mesh_file *file, const char *path, kb_error *error) {
    *file = (kb_mesh_file){0};
    if (!kb_load_triangles(path, &kb_heap, &file->triangles, error))
        return false;
    file->mesh = kb_mesh_of(&file->triangles);
    kb_name_input(path, file->name, sizeof file->name);
    return true;
}

void kb_free_mesh_file(kb_mesh_file *file) {
    kb_free_triangles(&kb_heap, &file->triangles);
    *file = (kb_mesh_file){0};
}
