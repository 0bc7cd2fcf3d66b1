#include "world/pairs.h"

#include "broadphase/pairs.h"
#include "geometry/solid_list.h"
#include "sort/pair_sort.h"
#include "world/state.h"

enum {
    // Searching the index of idle bodies for one body costs as much as sweeping this many.
    BODIES_PER_QUERY = 16
};

static bool are_few(const kb_world *world, size_t active) {
    return active * BODIES_PER_QUERY < world->bodies.count;
}

static void set_mesh_aabb(const kb_world *world, const kb_aabb_columns *items, uint32_t item,
                          uint32_t body) {
    kb_vec3 low, high;
    kb_mesh_aabb(&world->idle_index, body, &low, &high);
    kb_set_aabb(items, item, low, high);
}

typedef struct all_bodies {
    const kb_world *world;
    kb_bounds_input solids;
} all_bodies;

static bool fill_all_bodies(const void *context, const kb_aabb_columns *items, uint32_t begin,
                            uint32_t end) {
    const all_bodies *input = context;
    const kb_world *world = input->world;
    bool valid = kb_bounds_kernels_for(world->runtime.isa)->fill(&input->solids, items, begin, end);
    const kb_bitset *meshes = &world->idle_index.sets[KB_IDLE_MESH].members;
    for (uint32_t body = meshes->count ? kb_bitset_next(meshes, begin) : end; body < end;
         body = kb_bitset_next(meshes, body + 1))
        if (input->solids.layers >> world->bodies.layer[body] & 1)
            set_mesh_aabb(world, items, body, body);
    return valid;
}

static kb_status search_all(kb_world *world, uint32_t layers, kb_pairs *pairs) {
    all_bodies input = {world,
                        {.shapes = kb_body_shapes(&world->bodies),
                         .layers = layers,
                         .general = kb_general_of_bodies(&world->bodies)}};
    return kb_broadphase_find_item_pairs(world->pairs.broadphase, world->bodies.count,
                                         fill_all_bodies, &input, pairs);
}

// `last` may lie in `kept` already, which then has room for it.
static kb_status keep_unchanged_pairs(kb_pair_cache *cache, const kb_runtime *runtime) {
    KB_TRY(KB_RESET(runtime, cache->kept, cache->last.count));
    size_t count = 0;
    for (size_t i = 0; i < cache->last.count; i++) {
        kb_pair pair = cache->kept.at[count] = cache->last.pairs[i];
        count += !kb_bitset_has(&cache->active, pair.a) && !kb_bitset_has(&cache->active, pair.b);
    }
    cache->kept.count = count;
    return KB_OK;
}

// The tight AABBs of the listed bodies. That of a dead body is empty.
static kb_status bound_listed_bodies(kb_world *world, kb_boxes *aabbs) {
    kb_pair_cache *cache = &world->pairs;
    const uint32_t count = (uint32_t)cache->listed.count;
    const size_t stride = kb_round_up(count, KB_MAX_LANES);
    KB_TRY(KB_RESERVE(&world->runtime, cache->aabbs, KB_AABB_COLUMNS * stride));
    kb_aabb_columns items = {0};
    for (size_t c = 0; c < KB_AABB_COLUMNS; c++)
        items.column[c] = cache->aabbs.at + c * stride;
    kb_solid_list list = {world->runtime.isa, kb_body_shapes(&world->bodies),
                          .bodies = cache->listed.at,
                          .general = kb_general_of_bodies(&world->bodies)};
    if (!kb_fill_solid_list(&list, &items, 0, count))
        return KB_INVALID_ARGUMENT;
    for (uint32_t i = 0; i < count; i++)
        if (world->bodies.shape[cache->listed.at[i]] == KB_SHAPE_MESH)
            set_mesh_aabb(world, &items, i, cache->listed.at[i]);
    aabbs->count = count;
    for (int axis = 0; axis < 3; axis++) {
        aabbs->low[axis] = items.column[KB_LOW + axis];
        aabbs->high[axis] = items.column[KB_HIGH + axis];
    }
    return KB_OK;
}

// The index holds enlarged AABBs, and pairs are of tight ones.
static bool touches_idle_body(const kb_world *world, const kb_boxes *aabbs, uint32_t i,
                              uint32_t body) {
    kb_aabb aabb = kb_make_aabb(kb_v3(aabbs->low[0][i], aabbs->low[1][i], aabbs->low[2][i]),
                                kb_v3(aabbs->high[0][i], aabbs->high[1][i], aabbs->high[2][i]));
    if (world->bodies.shape[body] == KB_SHAPE_MESH)
        return kb_aabbs_touch(&aabb, &kb_mesh_of(&world->idle_index.meshes, body)->tight);
    const kb_solid *solid = &world->idle_index.solids.at[body];
    kb_vec3 half = kb_box_half_aabb(kb_solid_axes(solid), kb_solid_half(solid));
    kb_aabb other = kb_make_aabb(kb_sub(solid->centre, half), kb_add(solid->centre, half));
    return kb_aabbs_touch(&aabb, &other);
}

// The sorted pairs that have an active body.
static kb_status search_active(kb_world *world, kb_pairs *found) {
    kb_pair_cache *cache = &world->pairs;
    const kb_runtime *runtime = &world->runtime;
    kb_boxes aabbs;
    kb_pairs among, with_idle;
    KB_TRY(
        kb_list_on_layers(runtime, &world->bodies, &cache->active, cache->layers, &cache->listed));
    KB_TRY(bound_listed_bodies(world, &aabbs));
    KB_TRY(kb_broadphase_find_box_pairs(cache->broadphase, &aabbs, &among));
    KB_TRY(kb_find_idle_bodies(&cache->query, runtime, &world->idle_index,
                               KB_STATIC_BODIES | KB_SLEEPING_BODIES, &aabbs, &with_idle));
    const size_t most = among.count + with_idle.count;
    if (most > UINT32_MAX)
        return KB_OUT_OF_MEMORY;
    KB_TRY(KB_RESERVE(runtime, cache->keys, 2 * most));

    const uint32_t bits = kb_bits_for(world->bodies.count), *listed = cache->listed.at;
    uint64_t *keys = cache->keys.at;
    uint32_t count = 0;
    for (size_t i = 0; i < among.count; i++)
        keys[count++] = (uint64_t)listed[among.pairs[i].a] << bits | listed[among.pairs[i].b];
    for (size_t i = 0; i < with_idle.count; i++) {
        uint32_t number = with_idle.pairs[i].a, a = listed[number], b = with_idle.pairs[i].b;
        if (!kb_bitset_has(&cache->active, b) && (cache->layers >> world->bodies.layer[b] & 1) &&
            touches_idle_body(world, &aabbs, number, b))
            keys[count++] = (uint64_t)kb_min_u32(a, b) << bits | kb_max_u32(a, b);
    }
    *found =
        (kb_pairs){kb_sort_pairs(runtime->isa, keys, keys + most, count, 2 * bits, bits), count};
    return KB_OK;
}

static bool comes_before(kb_pair first, kb_pair second) {
    return ((uint64_t)first.a << 32 | first.b) < ((uint64_t)second.a << 32 | second.b);
}

static kb_status update_pairs(kb_world *world, kb_pairs *pairs) {
    kb_pair_cache *cache = &world->pairs;
    const kb_runtime *runtime = &world->runtime;
    KB_TRY(kb_bitset_reserve(runtime, &cache->active, world->bodies.count));
    kb_bitset_clear(&cache->active);
    kb_bitset_add_all(&cache->active, &world->bodies.awake);
    kb_bitset_add_all(&cache->active, &world->idle_index.changed);
    KB_TRY(keep_unchanged_pairs(cache, runtime));
    kb_pairs found;
    KB_TRY(search_active(world, &found));

    const size_t total = cache->kept.count + found.count;
    KB_TRY(KB_RESET(runtime, cache->merged, total));
    const kb_pair *kept = cache->kept.at, *kept_end = kept + cache->kept.count;
    kb_pair *merged = cache->merged.at;
    for (size_t i = 0; i < found.count; i++) {
        while (kept < kept_end && comes_before(*kept, found.pairs[i]))
            *merged++ = *kept++;
        *merged++ = found.pairs[i];
    }
    while (kept < kept_end)
        *merged++ = *kept++;
    *pairs = (kb_pairs){cache->merged.at, total};
    return KB_OK;
}

void kb_tighten_meshes(kb_world *world) {
    const kb_bitset *changed = &world->idle_index.changed;
    if (!(world->bodies.used_flags & KB_FLAG_KINEMATIC_MESH))
        return;
    uint64_t mode = kb_enter_ieee_mode();
    for (uint32_t body = kb_bitset_next(changed, 0); body != KB_NO_INDEX;
         body = kb_bitset_next(changed, body + 1)) {
        if (world->bodies.shape[body] != KB_SHAPE_MESH)
            continue;
        kb_mesh_instance *mesh = kb_mesh_of(&world->idle_index.meshes, body);
        if (mesh->has_tight)
            continue;
        mesh->tight = kb_tight_mesh_aabb(mesh);
        mesh->has_tight = true;
    }
    kb_leave_ieee_mode(mode);
}

static kb_status find_pairs(kb_world *world, uint32_t layers, kb_pairs *pairs) {
    kb_pair_cache *cache = &world->pairs;
    kb_idle_index *index = &world->idle_index;
    *pairs = (kb_pairs){0};
    KB_TRY(kb_update_idle_index(index, &world->runtime, &world->bodies));
    kb_tighten_meshes(world);
    bool update = cache->valid && cache->layers == layers &&
                  are_few(world, (size_t)world->bodies.awake.count + index->changed.count);
    cache->valid = false;
    cache->layers = layers;
    KB_TRY(update ? update_pairs(world, pairs) : search_all(world, layers, pairs));
    cache->valid = true;
    cache->last = *pairs;
    kb_bitset_clear(&index->changed);
    return KB_OK;
}

kb_status kb_world_find_pairs(kb_world *world, uint32_t layers, kb_pairs *pairs) {
    if (!world || !pairs)
        return KB_INVALID_ARGUMENT;
    KB_RETURN_IN_IEEE_MODE(find_pairs(world, layers, pairs));
}

kb_status kb_copy_pair_cache(kb_world *to, const kb_world *from) {
    kb_pair_cache *cache = &to->pairs;
    cache->valid = false;
    if (!from->pairs.valid || !are_few(from, from->bodies.awake.count))
        return KB_OK;
    cache->kept.count = 0;
    KB_TRY(KB_APPEND(&to->runtime, cache->kept, from->pairs.last.pairs, from->pairs.last.count));
    cache->last = (kb_pairs){cache->kept.at, cache->kept.count};
    cache->layers = from->pairs.layers;
    cache->valid = true;
    return KB_OK;
}

void kb_free_pair_cache(kb_pair_cache *cache, const kb_runtime *runtime) {
    kb_broadphase_destroy(cache->broadphase);
    kb_bitset_free(runtime, &cache->active);
    KB_FREE_ARRAY(runtime, cache->listed);
    KB_FREE_ARRAY(runtime, cache->aabbs);
    kb_free_aabb_query(&cache->query, runtime);
    KB_FREE_ARRAY(runtime, cache->keys);
    KB_FREE_ARRAY(runtime, cache->kept);
    KB_FREE_ARRAY(runtime, cache->merged);
}
