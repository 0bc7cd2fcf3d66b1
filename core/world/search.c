#include "world/search.h"

#include "broadphase/pairs.h"
#include "world/index.h"
#include "world/state.h"

// Trees of solids are kept for this many sets of poses, so that beams with a few steps of rewind
// find the trees that earlier steps built.
enum {
    KEPT_TREES = 10
};

typedef struct kept_tree {
    kb_geometry geometry;
    uint32_t layers;                 // that it holds; 0 while it holds nothing
    uint64_t stamps[KB_LAYER_COUNT]; // of the poses that it was built on
    uint64_t last_use;
} kept_tree;

struct kb_search {
    kb_broadphase *broadphase;
    kb_index *index; // for its triangles and its memory; its own solids stay empty
    uint64_t mesh_stamp;
    bool has_meshes;
    kept_tree trees[KEPT_TREES];
    uint64_t uses;
    kb_scenery held;
    bool rewinds; // some beam has looked at the past
};

kb_status kb_search_create(const kb_runtime *runtime, kb_search **created) {
    kb_search *search = kb_allocate(runtime, sizeof *search);
    if (!search)
        return KB_OUT_OF_MEMORY;
    kb_status status = kb_index_create(runtime, &search->index);
    if (status == KB_OK)
        status = kb_broadphase_create(runtime, &search->broadphase);
    if (status != KB_OK) {
        kb_index_destroy(search->index);
        kb_release(runtime, search, sizeof *search);
        return status;
    }
    *created = search;
    return KB_OK;
}

void kb_search_destroy(kb_search *search) {
    if (!search)
        return;
    kb_runtime runtime = search->index->runtime;
    for (int i = 0; i < KEPT_TREES; i++)
        kb_free_geometry(&search->trees[i].geometry, &runtime);
    kb_broadphase_destroy(search->broadphase);
    kb_index_destroy(search->index);
    kb_release(&runtime, search, sizeof *search);
}

void kb_search_forget(kb_search *search) {
    search->has_meshes = false;
    for (int i = 0; i < KEPT_TREES; i++)
        search->trees[i].layers = 0;
}

static kb_status kb_search_meshes(kb_world *world, kb_index **index) {
    kb_search *search = world->search;
    *index = search->index;
    if (search->has_meshes && search->mesh_stamp == world->idle_index.meshes.version)
        return KB_OK;
    search->has_meshes = false;
    const kb_mesh_store *meshes = &world->idle_index.meshes;
    KB_ARRAY(kb_placed_mesh) placed = {0};
    KB_TRY(KB_RESERVE(&world->runtime, placed, meshes->instances.count));
    for (size_t i = 0; i < meshes->instances.count; i++) {
        kb_placed_mesh mesh = meshes->instances.at[i].mesh->baked;
        mesh.position = kb_get3(world->bodies.position, mesh.body);
        mesh.rotation = kb_get4(world->bodies.rotation, mesh.body);
        KB_PUSH(placed) = mesh;
    }
    kb_status status = kb_index_set_meshes(search->index, placed.at, (uint32_t)placed.count);
    KB_FREE_ARRAY(&world->runtime, placed);
    KB_TRY(status);
    search->has_meshes = true;
    search->mesh_stamp = world->idle_index.meshes.version;
    return KB_OK;
}

static bool covers(const kept_tree *tree, const uint64_t *stamps, uint32_t layers) {
    bool same = tree->layers != 0 && (layers & ~tree->layers) == 0;
    for (uint32_t layer = 0; layer < KB_LAYER_COUNT && same; layer++)
        same = !(layers >> layer & 1) || tree->stamps[layer] == stamps[layer];
    return same;
}

// Could any search still use it? Not once its poses have left the history, nor once they are past
// in a world whose beams have never rewound.
static bool is_current(const kb_world *world, const kept_tree *tree) {
    uint32_t oldest = world->search->rewinds ? world->history.filled : 0;
    for (uint32_t steps_ago = 0; tree->layers != 0 && steps_ago <= oldest; steps_ago++)
        if (covers(tree, kb_world_past(world, steps_ago).stamps, tree->layers))
            return true;
    return false;
}

// An outdated tree's memory is used again before any more is taken.
static kept_tree *tree_to_replace(const kb_world *world) {
    kept_tree *trees = world->search->trees, *oldest = NULL;
    for (kept_tree *tree = trees; tree < trees + KEPT_TREES; tree++) {
        if (&tree->geometry == world->search->held.solids)
            continue;
        if (!is_current(world, tree))
            return tree;
        oldest = !oldest || tree->last_use < oldest->last_use ? tree : oldest;
    }
    return oldest;
}

static kb_status scenery_of(kb_world *world, kb_past past, uint32_t layers, kb_scenery *scenery) {
    kb_search *search = world->search;
    kb_index *index;
    KB_TRY(kb_search_meshes(world, &index));
    *scenery = (kb_scenery){&index->solids, &index->triangles};
    if (layers == 0)
        return KB_OK;
    kept_tree *tree = search->trees;
    while (tree < search->trees + KEPT_TREES && !covers(tree, past.stamps, layers))
        tree++;
    if (tree == search->trees + KEPT_TREES) {
        tree = tree_to_replace(world);
        tree->layers = 0;
        KB_TRY(kb_build_solids(&tree->geometry, &world->runtime, &index->build_scratch,
                               &past.shapes, layers));
        tree->layers = layers;
        for (uint32_t layer = 0; layer < KB_LAYER_COUNT; layer++)
            tree->stamps[layer] = past.stamps[layer];
    }
    tree->last_use = ++search->uses;
    scenery->solids = &tree->geometry;
    return KB_OK;
}

uint32_t kb_query_layers(const kb_query *queries, uint32_t count) {
    uint32_t layers = 0;
    for (uint32_t i = 0; i < count; i++)
        layers |= queries[i].layers;
    return layers;
}

kb_status kb_search_hold(kb_world *world, uint32_t layers) {
    return scenery_of(world, kb_world_past(world, 0), layers, &world->search->held);
}

kb_status kb_search_query_held(kb_world *world, const kb_query *queries, uint32_t count,
                               kb_overlaps *overlaps) {
    kb_search *search = world->search;
    return kb_find_overlaps(&search->index->finder, &world->runtime, search->held, queries, count,
                            overlaps);
}

void kb_search_let_go(kb_search *search) {
    search->held = (kb_scenery){NULL, NULL};
}

typedef struct world_bounds {
    const kb_world *world;
    kb_bounds_input solids;
} world_bounds;

static bool fill_world_bounds(const void *context, const kb_aabb_columns *items, uint32_t begin,
                              uint32_t end) {
    const world_bounds *input = context;
    bool valid =
        kb_bounds_kernels_for(input->world->runtime.isa)->fill(&input->solids, items, begin, end);
    const kb_mesh_store *meshes = &input->world->idle_index.meshes;
    for (uint32_t i = 0; i < meshes->instances.count; i++) {
        const kb_placed_mesh *mesh = &meshes->instances.at[i].mesh->baked;
        const kb_aabb *aabb = &meshes->instances.at[i].aabb;
        if (mesh->body >= begin && mesh->body < end && (input->solids.layers >> mesh->layer & 1))
            kb_set_aabb(items, mesh->body, kb_aabb_low(aabb), kb_aabb_high(aabb));
    }
    return valid;
}

kb_status kb_world_find_pairs(kb_world *world, uint32_t layers, kb_pairs *pairs) {
    if (!world)
        return KB_INVALID_ARGUMENT;
    world_bounds input = {world, {.shapes = kb_body_shapes(&world->bodies), .layers = layers}};
    return kb_broadphase_find_item_pairs(world->search->broadphase, input.solids.shapes.count,
                                         fill_world_bounds, &input, pairs);
}

kb_status kb_world_query(kb_world *world, const kb_query *queries, uint32_t count,
                         kb_overlaps *overlaps) {
    if (!world || (count > 0 && !queries))
        return KB_INVALID_ARGUMENT;
    if (count > KB_MAX_ITEMS)
        return KB_OVER_LIMIT;
    kb_scenery scenery;
    KB_TRY(scenery_of(world, kb_world_past(world, 0), kb_query_layers(queries, count), &scenery));
    return kb_find_overlaps(&world->search->index->finder, &world->runtime, scenery, queries, count,
                            overlaps);
}

kb_status kb_world_cast(kb_world *world, const kb_beam *beams, uint32_t count, kb_paths *paths) {
    if (!world || !paths)
        return KB_INVALID_ARGUMENT;
    *paths = (kb_paths){0};
    kb_caster *caster = &world->search->index->caster;
    KB_TRY(kb_plan_cast(caster, &world->runtime, beams, count));
    // Beams are cast in groups, one for each past step that any of them looks at.
    uint32_t oldest = kb_world_past(world, KB_MAX_REWIND).steps_ago;
    uint32_t layers[KB_MAX_REWIND + 1] = {0};
    bool wanted[KB_MAX_REWIND + 1] = {false};
    for (uint32_t i = 0; i < count; i++) {
        uint32_t ago = kb_min_u32(beams[i].rewind, oldest);
        layers[ago] |= beams[i].layers;
        wanted[ago] = true;
        world->search->rewinds |= beams[i].rewind > 0;
    }
    for (uint32_t ago = 0; ago <= oldest; ago++) {
        if (!wanted[ago])
            continue;
        kb_scenery scenery;
        KB_TRY(scenery_of(world, kb_world_past(world, ago), layers[ago], &scenery));
        kb_cast(caster, &world->runtime, scenery, ago, ago == oldest ? KB_MAX_REWIND : ago);
    }
    *paths = caster->result;
    return KB_OK;
}
