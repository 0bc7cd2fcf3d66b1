#include "world/search.h"

#include "raycast/cast.h"
#include "sweep/sweep.h"
#include "world/state.h"

#include <string.h>

// Testing a body against this many queries costs less than building it into a BVH.
#define MAX_SCANS 8U

void kb_search_forget(kb_search *search) {
    search->scans = 0;
    for (int i = 0; i < KB_KEPT_BVHS; i++)
        search->kept[i].layers = 0;
}

void kb_free_search(kb_search *search, const kb_runtime *runtime) {
    for (int i = 0; i < KB_KEPT_BVHS; i++) {
        kb_free_solid_bvh(&search->kept[i].solids, runtime);
        kb_bitset_free(runtime, &search->kept[i].bodies);
    }
    kb_free_solid_bvh(&search->nearby, runtime);
    kb_free_past_meshes(&search->past_meshes, runtime);
    KB_FREE_ARRAY(runtime, search->listed);
    kb_free_build_scratch(&search->build_scratch, runtime);
    kb_free_overlap_search(&search->overlaps, runtime);
    kb_free_caster(&search->caster, runtime);
}

kb_status kb_index_new_bodies(kb_world *world) {
    KB_TRY(kb_update_idle_index(&world->idle_index, &world->runtime, &world->bodies));
    if (!world->def.contacts || !world->def.sleeping)
        return KB_OK;
    return kb_reserve_for_sleepers(&world->idle_index, &world->runtime, &world->bodies);
}

static bool has_poses(const kb_awake_bvh *bvh, const uint64_t *stamps, uint32_t layers) {
    bool same = bvh->layers != 0 && (layers & ~bvh->layers) == 0;
    for (; layers && same; layers &= layers - 1)
        same = bvh->stamps[__builtin_ctz(layers)] == stamps[__builtin_ctz(layers)];
    return same;
}

// Is there a body on these layers that is in `set` and not in `other`?
static bool has_more(const kb_bitset *set, const kb_bitset *other, const uint8_t *layer_of,
                     uint32_t layers) {
    for (uint32_t word = kb_bitset_next_word(set, 0); word != KB_NO_INDEX;
         word = kb_bitset_next_word(set, word + 1)) {
        uint64_t common = word < other->words.count ? other->words.at[word] : 0;
        for (uint64_t more = set->words.at[word] & ~common; more; more &= more - 1)
            if (layers >> layer_of[64 * word + (uint32_t)__builtin_ctzll(more)] & 1)
                return true;
    }
    return false;
}

// For a BVH with the right poses. It is incomplete if a body has woken since it was built. A body
// that has fallen asleep since then does no harm: a search hides it in the index of idle bodies.
static bool is_complete(const kb_world *world, kb_awake_bvh *bvh, const kb_past *past) {
    const kb_search_time now = {world->tallies.clock, world->tallies.steps,
                                world->idle_index.version, past->steps_ago};
    if (memcmp(&bvh->checked, &now, sizeof now) == 0)
        return true;
    const kb_body_store *bodies = &world->bodies;
    if (has_more(&bodies->awake, &bvh->bodies, bodies->layer, bvh->layers) ||
        has_more(past->moved, &bvh->bodies, bodies->layer, bvh->layers))
        return false;
    bvh->has_idle_bodies = has_more(&bvh->bodies, &bodies->awake, bodies->layer, bvh->layers);
    bvh->checked = now;
    return true;
}

// Could any search still use it? Not once its poses have left the history, nor once they are past
// in a world whose beams have never rewound.
static bool is_current(const kb_world *world, const kb_awake_bvh *bvh) {
    uint32_t oldest = world->search.rewinds ? world->history.filled : 0;
    for (uint32_t steps_ago = 0; bvh->layers != 0 && steps_ago <= oldest; steps_ago++)
        if (has_poses(bvh, kb_world_past(world, steps_ago).stamps, bvh->layers))
            return true;
    return false;
}

// The memory of an outdated BVH is used again before any more is taken.
static kb_awake_bvh *bvh_to_replace(kb_world *world) {
    kb_awake_bvh *kept = world->search.kept, *oldest = NULL;
    for (kb_awake_bvh *bvh = kept; bvh < kept + KB_KEPT_BVHS; bvh++) {
        if (bvh == world->search.held_bvh)
            continue;
        if (!is_current(world, bvh))
            return bvh;
        oldest = !oldest || bvh->last_use < oldest->last_use ? bvh : oldest;
    }
    return oldest;
}

static kb_status build(kb_world *world, kb_awake_bvh *bvh, const kb_past *past, uint32_t layers) {
    kb_search *search = &world->search;
    const kb_runtime *runtime = &world->runtime;
    bvh->layers = 0;
    KB_TRY(kb_bitset_copy(runtime, &bvh->bodies, &world->bodies.awake));
    kb_bitset_add_all(&bvh->bodies, past->moved);
    KB_TRY(kb_list_on_layers(runtime, &world->bodies, &bvh->bodies, layers, &search->listed));
    KB_TRY(kb_build_listed_solids(&bvh->solids, runtime, &search->build_scratch, &past->shapes,
                                  kb_general_of_bodies(&world->bodies), &search->listed));
    bvh->layers = layers;
    memcpy(bvh->stamps, past->stamps, sizeof bvh->stamps);
    bvh->has_idle_bodies = bvh->bodies.count > world->bodies.awake.count;
    bvh->checked = (kb_search_time){world->tallies.clock, world->tallies.steps,
                                    world->idle_index.version, past->steps_ago};
    return KB_OK;
}

static kb_status find_bvh(kb_world *world, uint32_t steps_ago, uint32_t layers,
                          kb_awake_bvh **found) {
    kb_search *search = &world->search;
    const kb_past past = kb_world_past(world, steps_ago);
    for (kb_awake_bvh *bvh = search->kept; bvh < search->kept + KB_KEPT_BVHS; bvh++) {
        if (!has_poses(bvh, past.stamps, layers))
            continue;
        *found = bvh;
        if (is_complete(world, bvh, &past))
            return KB_OK;
        if (bvh != search->held_bvh)
            return build(world, bvh, &past, layers);
    }
    *found = bvh_to_replace(world);
    return build(world, *found, &past, layers);
}

// `used` gets the kept BVH that the scene refers to, or NULL.
static kb_status make_scene(kb_world *world, uint32_t steps_ago, uint32_t layers, kb_scene *scene,
                            const kb_awake_bvh **used) {
    *scene = (kb_scene){.geometry = world->bodies.geometry};
    *used = NULL;
    if (layers == 0)
        return KB_OK;
    KB_TRY(kb_update_idle_index(&world->idle_index, &world->runtime, &world->bodies));
    kb_awake_bvh *bvh;
    KB_TRY(find_bvh(world, steps_ago, layers, &bvh));
    bvh->last_use = ++world->search.uses;
    kb_scene_add_solids(scene, &bvh->solids);
    kb_scene_add_idle_bodies(scene, &world->idle_index, layers,
                             bvh->has_idle_bodies ? &bvh->bodies : NULL);
    *used = bvh;
    return kb_rewind_meshes(world, steps_ago, layers, scene);
}

// A chain of blasts changes the world between one query and the next, so a BVH of every awake body
// would serve only once. It is not built until the same world has had several queries.
static bool is_scan_cheaper(kb_world *world, uint32_t layers, uint32_t count) {
    kb_search *search = &world->search;
    const kb_past present = kb_world_past(world, 0);
    for (kb_awake_bvh *bvh = search->kept; bvh < search->kept + KB_KEPT_BVHS; bvh++)
        if (has_poses(bvh, present.stamps, layers) && is_complete(world, bvh, &present))
            return false;
    const kb_search_time now = {world->tallies.clock, world->tallies.steps,
                                world->idle_index.version, 0};
    search->scans = count + (memcmp(&search->scanned, &now, sizeof now) == 0 ? search->scans : 0);
    search->scanned = now;
    return search->scans <= MAX_SCANS;
}

// Half the side of a cube that holds the query, with room for rounding.
static float reach_of(const kb_query *query) {
    kb_vec3 half = query->half_extents;
    float reach = query->shape == KB_SHAPE_SPHERE ? query->radius : half.x + half.y + half.z;
    if (query->shape == KB_SHAPE_CAPSULE)
        reach = query->radius + query->half_height;
    if (query->shape == KB_SHAPE_HULL && query->hull)
        reach = kb_length(query->hull->info.centre_of_mass) + query->hull->radius;
    return 1.001F * reach + 1e-5F * (1 + kb_magnitude(query->position));
}

static void keep_nearby(const kb_body_store *bodies, const kb_query *queries, uint32_t count,
                        kb_u32_array *listed) {
    float reaches[MAX_SCANS];
    for (uint32_t q = 0; q < count; q++)
        reaches[q] = reach_of(&queries[q]);
    uint32_t *kept = listed->at;
    for (size_t i = 0; i < listed->count; i++) {
        uint32_t body = listed->at[i];
        kb_vec3 position = kb_get3(bodies->position, body), size = kb_get3(bodies->size, body);
        float own = 1.001F * (size.x + size.y + size.z);
        for (uint32_t q = 0; q < count; q++) {
            if (kb_magnitude(kb_sub(position, queries[q].position)) <= own + reaches[q]) {
                *kept++ = body;
                break;
            }
        }
    }
    listed->count = (size_t)(kept - listed->at);
}

static kb_status make_nearby_scene(kb_world *world, const kb_query *queries, uint32_t count,
                                   uint32_t layers, kb_scene *scene) {
    kb_search *search = &world->search;
    const kb_body_store *bodies = &world->bodies;
    kb_u32_array *listed = &search->listed;
    KB_TRY(kb_list_on_layers(&world->runtime, bodies, &bodies->awake, layers, listed));
    keep_nearby(bodies, queries, count, listed);
    const kb_past present = kb_world_past(world, 0);
    KB_TRY(kb_build_listed_solids(&search->nearby, &world->runtime, &search->build_scratch,
                                  &present.shapes, kb_general_of_bodies(bodies), listed));
    *scene = (kb_scene){.geometry = world->bodies.geometry};
    kb_scene_add_solids(scene, &search->nearby);
    kb_scene_add_idle_bodies(scene, &world->idle_index, layers, NULL);
    return KB_OK;
}

uint32_t kb_query_layers(const kb_query *queries, uint32_t count) {
    uint32_t layers = 0;
    for (uint32_t i = 0; i < count; i++)
        layers |= queries[i].layers;
    return layers;
}

kb_status kb_search_hold(kb_world *world, uint32_t layers) {
    return make_scene(world, 0, layers, &world->search.held_scene, &world->search.held_bvh);
}

kb_status kb_search_query_held(kb_world *world, const kb_query *queries, uint32_t count,
                               kb_overlaps *overlaps) {
    kb_search *search = &world->search;
    return kb_find_overlaps(&search->overlaps, &world->runtime, &search->held_scene, queries, count,
                            overlaps);
}

void kb_search_let_go(kb_search *search) {
    search->held_bvh = NULL;
}

kb_status kb_world_query(kb_world *world, const kb_query *queries, uint32_t count,
                         kb_overlaps *overlaps) {
    if (!world || (count > 0 && !queries))
        return KB_INVALID_ARGUMENT;
    if (count > KB_MAX_ITEMS)
        return KB_OVER_LIMIT;
    kb_scene scene;
    const kb_awake_bvh *used;
    uint32_t layers = kb_query_layers(queries, count);
    KB_TRY(kb_update_idle_index(&world->idle_index, &world->runtime, &world->bodies));
    if (layers != 0 && is_scan_cheaper(world, layers, count))
        KB_TRY(make_nearby_scene(world, queries, count, layers, &scene));
    else
        KB_TRY(make_scene(world, 0, layers, &scene, &used));
    return kb_find_overlaps(&world->search.overlaps, &world->runtime, &scene, queries, count,
                            overlaps);
}

kb_status kb_world_sweep(kb_world *world, const kb_sweep *sweeps, uint32_t count,
                         kb_sweep_hit *hits) {
    if (!world || (count > 0 && !sweeps))
        return KB_INVALID_ARGUMENT;
    if (count > KB_MAX_ITEMS)
        return KB_OVER_LIMIT;
    uint32_t layers = 0;
    for (uint32_t i = 0; i < count; i++)
        layers |= sweeps[i].layers;
    kb_scene scene;
    const kb_awake_bvh *used;
    KB_TRY(make_scene(world, 0, layers, &scene, &used));
    return kb_sweep_scene(&world->runtime, &scene, sweeps, count, hits);
}

kb_status kb_world_cast(kb_world *world, const kb_beam *beams, uint32_t count, kb_paths *paths) {
    if (!world || !paths)
        return KB_INVALID_ARGUMENT;
    *paths = (kb_paths){0};
    kb_caster *caster = &world->search.caster;
    KB_TRY(kb_plan_cast(caster, &world->runtime, beams, count));
    // There is one cast for each past step that some beam looks at.
    uint32_t oldest = kb_world_past(world, KB_MAX_REWIND).steps_ago;
    uint32_t layers[KB_MAX_REWIND + 1] = {0};
    bool wanted[KB_MAX_REWIND + 1] = {false};
    for (uint32_t i = 0; i < count; i++) {
        uint32_t ago = kb_min_u32(beams[i].rewind, oldest);
        layers[ago] |= beams[i].layers;
        wanted[ago] = true;
        world->search.rewinds |= beams[i].rewind > 0;
    }
    for (uint32_t ago = 0; ago <= oldest; ago++) {
        if (!wanted[ago])
            continue;
        kb_scene scene;
        const kb_awake_bvh *used;
        KB_TRY(make_scene(world, ago, layers[ago], &scene, &used));
        kb_cast(caster, &world->runtime, &scene, ago, ago == oldest ? KB_MAX_REWIND : ago);
    }
    *paths = caster->result;
    return KB_OK;
}

static kb_status cast_rays(kb_world *world, const kb_rays *rays, const kb_ray_hits *hits,
                           bool *blocked) {
    if (!world)
        return KB_INVALID_ARGUMENT;
    KB_TRY(kb_check_ray_columns(rays));
    uint32_t layers = rays->layers || rays->count == 0 ? 0 : KB_ALL_LAYERS;
    for (uint32_t i = 0; rays->layers && i < rays->count; i++)
        layers |= rays->layers[i];
    kb_scene scene;
    const kb_awake_bvh *used;
    KB_TRY(make_scene(world, 0, layers, &scene, &used));
    return kb_cast_rays(&world->runtime, &scene, rays, hits, blocked);
}

static kb_status cast_ray(kb_world *world, const kb_ray_def *ray, kb_ray_hit *hit, bool *blocked) {
    if (!world || !ray)
        return KB_INVALID_ARGUMENT;
    kb_scene scene;
    const kb_awake_bvh *used;
    KB_TRY(make_scene(world, 0, ray->layers, &scene, &used));
    return kb_cast_ray(world->runtime.isa, &scene, ray, hit, blocked);
}

kb_status kb_world_closest_hits(kb_world *world, const kb_rays *rays, const kb_ray_hits *hits) {
    return cast_rays(world, rays, hits, NULL);
}

kb_status kb_world_any_hits(kb_world *world, const kb_rays *rays, bool *blocked) {
    return cast_rays(world, rays, NULL, blocked);
}

kb_status kb_world_closest_hit(kb_world *world, const kb_ray_def *ray, kb_ray_hit *hit) {
    return cast_ray(world, ray, hit, NULL);
}

kb_status kb_world_any_hit(kb_world *world, const kb_ray_def *ray, bool *blocked) {
    return cast_ray(world, ray, NULL, blocked);
}
