#include "bvh/idle_index.h"

#include "geometry/solid_list.h"

enum {
    // One edit costs as much as building this many items.
    ITEMS_PER_EDIT = 16
};

// KB_IDLE_KINDS for a body that is dead, or an awake solid.
static kb_idle_kind kind_of(const kb_body_store *bodies, uint32_t body) {
    if (bodies->shape[body] == KB_SHAPE_MESH)
        return KB_IDLE_MESH;
    if (bodies->shape[body] == KB_SHAPE_NONE || kb_bitset_has(&bodies->awake, body))
        return KB_IDLE_KINDS;
    return bodies->flags[body] & KB_FLAG_DYNAMIC ? KB_IDLE_SLEEPING : KB_IDLE_STATIC;
}

typedef struct update {
    kb_idle_index *index;
    const kb_runtime *runtime;
    const kb_body_store *bodies;
    kb_idle_kind kind;
} update;

// The AABBs of the bodies in `inserted`. For solids it writes their records too.
static bool fill_inserted(const void *context, const kb_aabb_columns *items, uint32_t begin,
                          uint32_t end) {
    const update *u = context;
    const kb_idle_index *index = u->index;
    if (u->kind != KB_IDLE_MESH) {
        kb_solid_list list = {u->runtime->isa,    kb_body_shapes(u->bodies),
                              index->inserted.at, index->solids.at,
                              .by_body = true,    kb_general_of_bodies(u->bodies)};
        return kb_fill_solid_list(&list, items, begin, end);
    }
    for (uint32_t i = begin; i < end; i++) {
        uint32_t body = index->inserted.at[i];
        kb_aabb aabb = kb_enlarged_mesh_aabb(kb_mesh_of(&index->meshes, body));
        kb_set_aabb(items, i, kb_aabb_low(&aabb), kb_aabb_high(&aabb));
        items->column[KB_CHILD][i - items->first] = kb_bits_float(body);
    }
    return true;
}

// Returns false if the BVH asks to be built again.
static bool insert_bodies(const update *u) {
    const kb_u32_array *inserted = &u->index->inserted;
    for (uint32_t first = 0; first < inserted->count; first += KB_FILL_CHUNK) {
        kb_aabb_chunk chunk;
        kb_aabb_columns items = kb_chunk_columns(&chunk, first);
        uint32_t end = kb_min_u32(first + KB_FILL_CHUNK, (uint32_t)inserted->count);
        if (!fill_inserted(u, &items, first, end))
            return false;
        for (uint32_t i = first; i < end; i++) {
            kb_aabb aabb = kb_get_aabb(&items, i);
            if (!kb_bvh_insert(&u->index->sets[u->kind].dynamic, inserted->at[i], &aabb))
                return false;
        }
    }
    return true;
}

static kb_status reserve_set(kb_idle_index *index, const kb_runtime *runtime, kb_idle_kind kind,
                             uint32_t limit) {
    KB_TRY(kb_reserve_bvh_items(&index->sets[kind].dynamic, runtime, limit));
    if (kind == KB_IDLE_MESH || limit <= index->solids.count)
        return KB_OK;
    KB_TRY(KB_RESERVE(runtime, index->solids, limit));
    index->solids.count = limit;
    return KB_OK;
}

// A body that stays in the set is removed and inserted again. This may be repeated.
static kb_status edit_set(const update *u) {
    kb_idle_index *index = u->index;
    kb_idle_set *set = &index->sets[u->kind];
    const uint32_t *updated = index->updated.at, *end = updated + index->updated.count;
    size_t removals = 0;
    index->inserted.count = 0;
    for (const uint32_t *body = updated; body < end; body++) {
        removals += kb_bitset_has(&set->members, *body);
        if (kind_of(u->bodies, *body) == u->kind)
            KB_PUSH(index->inserted) = *body;
    }
    const size_t edits = removals + index->inserted.count;
    if (edits == 0)
        return KB_OK;
    KB_TRY(reserve_set(index, u->runtime, u->kind, index->body_limit));

    set->needs_build |= edits > set->members.count / ITEMS_PER_EDIT + 2;
    for (const uint32_t *body = updated; removals > 0 && body < end; body++) {
        if (kb_bitset_has(&set->members, *body) && !set->needs_build)
            kb_bvh_remove(&set->dynamic, *body);
        kb_bitset_remove(&set->members, *body);
    }
    for (size_t i = 0; i < index->inserted.count; i++) {
        kb_bitset_add(&set->members, index->inserted.at[i]);
        set->layers |= 1U << u->bodies->layer[index->inserted.at[i]];
    }
    set->needs_build = set->needs_build || !insert_bodies(u);
    return KB_OK;
}

static kb_status build_set(const update *u) {
    kb_idle_index *index = u->index;
    kb_idle_set *set = &index->sets[u->kind];
    KB_TRY(reserve_set(index, u->runtime, u->kind, index->body_limit));
    KB_TRY(kb_bitset_list(u->runtime, &set->members, &index->inserted));
    KB_TRY(kb_build_dynamic_bvh(&set->dynamic, u->runtime, &index->build_scratch,
                                (kb_aabb_source){set->members.count, fill_inserted, u}));
    set->layers = 0;
    for (size_t i = 0; i < index->inserted.count; i++)
        set->layers |= 1U << u->bodies->layer[index->inserted.at[i]];
    set->needs_build = false;
    return KB_OK;
}

static kb_status apply_changes(kb_idle_index *index, const kb_runtime *runtime,
                               kb_body_store *bodies) {
    KB_TRY(kb_bitset_reserve(runtime, &index->changed, bodies->count));
    for (int kind = 0; kind < KB_IDLE_KINDS; kind++)
        KB_TRY(kb_bitset_reserve(runtime, &index->sets[kind].members, bodies->count));
    KB_TRY(kb_bitset_list(runtime, &bodies->unindexed, &index->updated));
    KB_TRY(KB_RESET(runtime, index->inserted, index->updated.count));
    index->body_limit = bodies->count;
    index->version++;
    for (kb_idle_kind kind = 0; kind < KB_IDLE_KINDS; kind++)
        KB_TRY(edit_set(&(update){index, runtime, bodies, kind}));
    kb_bitset_add_all(&index->changed, &bodies->unindexed);
    kb_bitset_clear(&bodies->unindexed);
    for (kb_idle_kind kind = 0; kind < KB_IDLE_KINDS; kind++)
        if (index->sets[kind].needs_build)
            KB_TRY(build_set(&(update){index, runtime, bodies, kind}));
    return KB_OK;
}

kb_status kb_update_idle_index(kb_idle_index *index, const kb_runtime *runtime,
                               kb_body_store *bodies) {
    bool has_work = bodies->unindexed.count > 0;
    for (int kind = 0; kind < KB_IDLE_KINDS; kind++)
        has_work |= index->sets[kind].needs_build;
    if (!has_work)
        return KB_OK;
    KB_RETURN_IN_IEEE_MODE(apply_changes(index, runtime, bodies));
}

kb_status kb_reserve_for_sleepers(kb_idle_index *index, const kb_runtime *runtime,
                                  const kb_body_store *bodies) {
    kb_idle_set *set = &index->sets[KB_IDLE_SLEEPING];
    const uint32_t count = bodies->awake.count + set->members.count;
    if (count == 0)
        return KB_OK;
    KB_TRY(reserve_set(index, runtime, KB_IDLE_SLEEPING, bodies->count));
    KB_TRY(kb_reserve_bvh_nodes(&set->dynamic, runtime, count));
    KB_TRY(kb_reserve_build_scratch(&index->build_scratch, runtime, count));
    KB_TRY(KB_RESET(runtime, index->updated, count));
    return KB_RESET(runtime, index->inserted, count);
}

static kb_status copy_set(kb_idle_index *to, const kb_runtime *runtime, const kb_idle_index *from,
                          kb_idle_kind kind) {
    kb_idle_set *set = &to->sets[kind];
    const kb_idle_set *original = &from->sets[kind];
    const kb_bitset *members = &original->members;
    KB_TRY(kb_bitset_copy(runtime, &set->members, members));
    set->layers = original->layers;
    // A BVH of another width is of no use to this runtime's kernels.
    const kb_bvh *bvh = &original->dynamic.bvh;
    set->needs_build =
        original->needs_build || (bvh->node_limit > 0 && bvh->width != kb_bvh_width(runtime->isa));
    if (set->needs_build)
        return KB_OK;
    KB_TRY(kb_copy_dynamic_bvh(&set->dynamic, runtime, &original->dynamic));
    if (kind == KB_IDLE_MESH || members->count == 0)
        return KB_OK;
    KB_TRY(reserve_set(to, runtime, kind, from->body_limit));
    for (uint32_t body = kb_bitset_next(members, 0); body != KB_NO_INDEX;
         body = kb_bitset_next(members, body + 1))
        to->solids.at[body] = from->solids.at[body];
    return KB_OK;
}

kb_status kb_copy_idle_index(kb_idle_index *to, const kb_runtime *runtime,
                             const kb_idle_index *from, const kb_runtime *from_runtime) {
    KB_TRY(kb_copy_meshes(&to->meshes, runtime, &from->meshes, from_runtime));
    for (kb_idle_kind kind = 0; kind < KB_IDLE_KINDS; kind++)
        KB_TRY(copy_set(to, runtime, from, kind));
    to->body_limit = from->body_limit;
    to->version = from->version;
    return kb_bitset_copy(runtime, &to->changed, &from->changed);
}

void kb_free_idle_index(kb_idle_index *index, const kb_runtime *runtime) {
    for (int kind = 0; kind < KB_IDLE_KINDS; kind++) {
        kb_free_dynamic_bvh(&index->sets[kind].dynamic, runtime);
        kb_bitset_free(runtime, &index->sets[kind].members);
    }
    KB_FREE_ARRAY(runtime, index->solids);
    kb_free_meshes(&index->meshes, runtime);
    kb_bitset_free(runtime, &index->changed);
    KB_FREE_ARRAY(runtime, index->updated);
    KB_FREE_ARRAY(runtime, index->inserted);
    kb_free_build_scratch(&index->build_scratch, runtime);
    *index = (kb_idle_index){0};
}
