#include "bvh/mesh_store.h"

static uint32_t body_of(const kb_mesh_instance *instance) {
    return instance->mesh->baked.body;
}

static uint32_t triangles_of(const kb_mesh_instance *instance) {
    return instance->mesh->baked.mesh.triangle_count;
}

static kb_status reserve_bodies(kb_mesh_store *store, const kb_runtime *runtime, size_t limit) {
    return limit > store->index_of.count ? KB_RESIZE(runtime, store->index_of, limit) : KB_OK;
}

// Takes back the numbers of the meshes that were removed.
static void renumber_triangles(kb_mesh_store *store) {
    store->next_triangle = 0;
    for (size_t i = 0; i < store->instances.count; i++) {
        store->instances.at[i].first_triangle = store->next_triangle;
        store->next_triangle += triangles_of(&store->instances.at[i]);
    }
}

kb_status kb_add_mesh(kb_mesh_store *store, const kb_runtime *runtime, kb_mesh_builder *builder,
                      const kb_placed_mesh *placed) {
    const uint32_t count = placed->mesh.triangle_count;
    if (count > KB_MAX_ITEMS - store->triangle_count)
        return KB_OVER_LIMIT;
    KB_TRY(KB_RESERVE_MORE(runtime, store->instances, 1));
    KB_TRY(reserve_bodies(store, runtime, (size_t)placed->body + 1));
    kb_shared_mesh *mesh;
    KB_TRY(kb_create_mesh(builder, runtime, placed, &mesh));
    if (count > KB_TRIANGLE_NUMBERS - store->next_triangle)
        renumber_triangles(store);
    kb_mesh_instance instance = kb_place_mesh(mesh, placed->position, placed->rotation);
    instance.first_triangle = store->next_triangle;
    store->index_of.at[placed->body] = (uint32_t)store->instances.count;
    KB_PUSH(store->instances) = instance;
    store->next_triangle += count;
    store->triangle_count += count;
    store->cross_section += mesh->cross_section;
    store->version++;
    return KB_OK;
}

static void replace_instance(kb_mesh_store *store, uint32_t body, kb_mesh_instance moved) {
    kb_mesh_instance *instance = kb_mesh_of(store, body);
    moved.first_triangle = instance->first_triangle;
    *instance = moved;
    store->version++;
}

void kb_move_mesh(kb_mesh_store *store, uint32_t body, kb_vec3 position, kb_quat rotation) {
    replace_instance(store, body, kb_place_mesh(kb_mesh_of(store, body)->mesh, position, rotation));
}

void kb_carry_mesh(kb_mesh_store *store, uint32_t body, kb_vec3 position, kb_quat rotation) {
    replace_instance(store, body,
                     kb_place_mesh_loosely(kb_mesh_of(store, body)->mesh, position, rotation));
}

void kb_remove_mesh(kb_mesh_store *store, const kb_runtime *runtime, uint32_t body) {
    kb_mesh_instance *instance = kb_mesh_of(store, body);
    kb_shared_mesh *mesh = instance->mesh;
    store->triangle_count -= triangles_of(instance);
    store->cross_section -= mesh->cross_section;
    *instance = store->instances.at[--store->instances.count];
    store->index_of.at[body_of(instance)] = store->index_of.at[body];
    store->version++;
    kb_release_mesh(mesh, runtime);
}

void kb_truncate_meshes(kb_mesh_store *store, const kb_runtime *runtime, size_t count) {
    while (store->instances.count > count)
        kb_remove_mesh(store, runtime, body_of(&store->instances.at[store->instances.count - 1]));
}

// Looks among the first `count` instances. NULL if there is none.
static kb_shared_mesh *find_identical(const kb_mesh_store *store, size_t count,
                                      const kb_shared_mesh *mesh) {
    size_t index = store->index_of.at[mesh->baked.body];
    kb_shared_mesh *found = index < count ? store->instances.at[index].mesh : NULL;
    return found && found->identity == mesh->identity ? found : NULL;
}

// The copies go after the old instances, which may hold meshes that the copies need.
static kb_status append_copies(kb_mesh_store *to, const kb_runtime *runtime,
                               const kb_mesh_store *from, bool share) {
    const size_t old_count = to->instances.count;
    kb_mesh_builder builder = {0};
    kb_status status = KB_OK;
    for (size_t i = 0; i < from->instances.count && status == KB_OK; i++) {
        kb_mesh_instance copy = from->instances.at[i];
        kb_shared_mesh *original = copy.mesh;
        copy.mesh = share ? original : find_identical(to, old_count, original);
        if (copy.mesh)
            kb_retain_mesh(copy.mesh);
        else
            status = kb_create_mesh(&builder, runtime, &original->baked, &copy.mesh);
        if (status == KB_OK)
            KB_PUSH(to->instances) = copy;
    }
    kb_free_mesh_builder(&builder, runtime);
    return status;
}

kb_status kb_copy_meshes(kb_mesh_store *to, const kb_runtime *runtime, const kb_mesh_store *from,
                         const kb_runtime *from_runtime) {
    const size_t old_count = to->instances.count, count = from->instances.count;
    if (count > 0) {
        KB_TRY(KB_RESERVE(runtime, to->instances, count + (old_count > count ? old_count : count)));
        KB_TRY(reserve_bodies(to, runtime, from->index_of.count));
        KB_TRY(append_copies(to, runtime, from, kb_can_share_meshes(runtime, from_runtime)));
    }
    for (size_t i = 0; i < old_count; i++)
        kb_release_mesh(to->instances.at[i].mesh, runtime);
    for (uint32_t i = 0; i < count; i++) {
        to->instances.at[i] = to->instances.at[old_count + i];
        to->index_of.at[body_of(&to->instances.at[i])] = i;
    }
    to->instances.count = count;
    to->triangle_count = from->triangle_count;
    to->next_triangle = from->next_triangle;
    to->cross_section = from->cross_section;
    to->version = from->version;
    return KB_OK;
}

void kb_free_meshes(kb_mesh_store *store, const kb_runtime *runtime) {
    for (size_t i = 0; i < store->instances.count; i++)
        kb_release_mesh(store->instances.at[i].mesh, runtime);
    KB_FREE_ARRAY(runtime, store->instances);
    KB_FREE_ARRAY(runtime, store->index_of);
    *store = (kb_mesh_store){0};
}
