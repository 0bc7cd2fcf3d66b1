#include "world/meshes.h"

#include <string.h>

static const kb_column mesh_layout[] = {
    KB_COLUMN(kb_mesh_store, placed, kb_placed_mesh),
    KB_COLUMN(kb_mesh_store, bounds, kb_mesh_bounds),
    {0},
};

kb_status kb_check_mesh(const kb_mesh *mesh) {
    if (!mesh->vertices || !mesh->indices || mesh->triangle_count == 0)
        return KB_INVALID_ARGUMENT;
    if (mesh->triangle_count > KB_MAX_ITEMS)
        return KB_OVER_LIMIT;
    for (uint32_t i = 0; i < 3 * mesh->triangle_count; i++) {
        if (mesh->indices[i] >= mesh->vertex_count)
            return KB_INVALID_ARGUMENT;
        KB_TRY(kb_check_point(mesh->vertices[mesh->indices[i]]));
    }
    return KB_OK;
}

kb_mesh_bounds kb_bound_mesh(const kb_mesh *mesh, kb_vec3 position, kb_quat rotation) {
    kb_axes axes = kb_quat_axes(rotation);
    kb_vec3 low = {INFINITY, INFINITY, INFINITY}, high = kb_scale(low, -1);
    for (uint32_t i = 0; i < 3 * mesh->triangle_count; i++) {
        kb_vec3 v = kb_add(position, kb_to_world(axes, mesh->vertices[mesh->indices[i]]));
        low = kb_lowest(low, v);
        high = kb_highest(high, v);
    }
    return (kb_mesh_bounds){low, high};
}

// A copy is one block: the vertices, then the indices.
static size_t vertices_size(const kb_mesh *mesh) {
    return mesh->vertex_count * sizeof(kb_vec3);
}

static size_t indices_size(const kb_mesh *mesh) {
    return mesh->triangle_count * sizeof(uint32_t[3]);
}

kb_status kb_meshes_add(const kb_runtime *runtime, kb_mesh_store *meshes, kb_placed_mesh mesh) {
    const kb_mesh given = mesh.mesh;
    if (given.triangle_count > KB_MAX_ITEMS - meshes->triangles)
        return KB_OVER_LIMIT;
    KB_TRY(kb_table_reserve(runtime, &meshes->table, mesh_layout, meshes->count + 1));
    char *block = kb_allocate(runtime, vertices_size(&given) + indices_size(&given));
    if (!block)
        return KB_OUT_OF_MEMORY;
    mesh.mesh.vertices = memcpy(block, given.vertices, vertices_size(&given));
    mesh.mesh.indices = memcpy(block + vertices_size(&given), given.indices, indices_size(&given));
    meshes->placed[meshes->count] = mesh;
    meshes->bounds[meshes->count++] = kb_bound_mesh(&given, mesh.position, mesh.rotation);
    meshes->triangles += given.triangle_count;
    return KB_OK;
}

void kb_meshes_remove(const kb_runtime *runtime, kb_mesh_store *meshes, uint32_t place) {
    const kb_mesh *mesh = &meshes->placed[place].mesh;
    meshes->triangles -= mesh->triangle_count;
    kb_release(runtime, (void *)mesh->vertices, vertices_size(mesh) + indices_size(mesh));
    kb_table_move(&meshes->table, mesh_layout, place, --meshes->count, 1);
}

void kb_meshes_truncate(const kb_runtime *runtime, kb_mesh_store *meshes, uint32_t count) {
    while (meshes->count > count)
        kb_meshes_remove(runtime, meshes, meshes->count - 1);
}

kb_status kb_meshes_copy(const kb_runtime *runtime, kb_mesh_store *to, const kb_mesh_store *from) {
    kb_meshes_truncate(runtime, to, 0);
    to->stamp = from->stamp;
    for (uint32_t i = 0; i < from->count; i++)
        KB_TRY(kb_meshes_add(runtime, to, from->placed[i]));
    return KB_OK;
}

void kb_meshes_free(const kb_runtime *runtime, kb_mesh_store *meshes) {
    kb_meshes_truncate(runtime, meshes, 0);
    kb_table_free(runtime, &meshes->table);
    *meshes = (kb_mesh_store){0};
}
