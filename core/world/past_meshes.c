#include "world/past_meshes.h"

#include "world/state.h"

// The first mesh from `body` on that has to be rewound, or KB_NO_INDEX.
static uint32_t next_mesh(const kb_body_store *bodies, const kb_past *past, uint32_t layers,
                          uint32_t body) {
    for (body = kb_bitset_next(past->moved, body); body != KB_NO_INDEX;
         body = kb_bitset_next(past->moved, body + 1))
        if ((bodies->flags[body] & KB_FLAG_KINEMATIC_MESH) && (layers >> bodies->layer[body] & 1))
            break;
    return body;
}

static bool fill_instances(const void *context, const kb_aabb_columns *items, uint32_t begin,
                           uint32_t end) {
    const kb_mesh_instance *instances = context;
    for (uint32_t i = begin; i < end; i++) {
        kb_aabb aabb = kb_enlarged_mesh_aabb(&instances[i]);
        kb_set_aabb(items, i, kb_aabb_low(&aabb), kb_aabb_high(&aabb));
        items->column[KB_CHILD][i - items->first] = kb_bits_float(instances[i].mesh->baked.body);
    }
    return true;
}

static kb_status rewind_meshes(kb_world *world, const kb_past *past, uint32_t layers,
                               kb_scene *scene) {
    const kb_body_store *bodies = &world->bodies;
    uint32_t body = next_mesh(bodies, past, layers, 0);
    if (body == KB_NO_INDEX)
        return KB_OK;
    kb_past_meshes *meshes = &world->search.past_meshes;
    kb_mesh_store *store = &meshes->store;
    kb_raw_array own_instances = store->instances.raw;
    *store = world->idle_index.meshes;
    store->instances.raw = own_instances;
    KB_TRY(KB_COPY_ARRAY(&world->runtime, store->instances, world->idle_index.meshes.instances));
    const float *const *p = past->shapes.position, *const *q = past->shapes.rotation;
    for (; body != KB_NO_INDEX; body = next_mesh(bodies, past, layers, body + 1))
        kb_carry_mesh(store, body, kb_v3(p[0][body], p[1][body], p[2][body]),
                      (kb_quat){q[0][body], q[1][body], q[2][body], q[3][body]});
    KB_TRY(kb_build_bvh(
        &meshes->bvh, &world->runtime, &world->search.build_scratch,
        (kb_aabb_source){(uint32_t)store->instances.count, fill_instances, store->instances.at}));
    scene->meshes = store;
    scene->mesh_bvh = &meshes->bvh;
    return KB_OK;
}

kb_status kb_rewind_meshes(kb_world *world, uint32_t steps_ago, uint32_t layers, kb_scene *scene) {
    if (!(world->bodies.used_flags & KB_FLAG_KINEMATIC_MESH) || steps_ago == 0)
        return KB_OK;
    const kb_past past = kb_world_past(world, steps_ago);
    KB_RETURN_IN_IEEE_MODE(rewind_meshes(world, &past, layers, scene));
}

void kb_free_past_meshes(kb_past_meshes *meshes, const kb_runtime *runtime) {
    KB_FREE_ARRAY(runtime, meshes->store.instances);
    kb_free_bvh(&meshes->bvh, runtime);
}
