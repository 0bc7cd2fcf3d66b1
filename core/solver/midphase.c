// A part has no fat AABB of its own. It is bounded afresh in each search, and a compound that moves
// calls for a search in every step.
#include "solver/midphase.h"

#include "solver/colliders.h"
#include "solver/moving_meshes.h"

// The convex shapes of one body that may touch another body.
typedef struct near_parts {
    uint32_t count;
    uint32_t number[KB_MAX_PARTS]; // KB_NO_INDEX for a convex body
    kb_fat_aabb aabb[KB_MAX_PARTS];
} near_parts;

static bool overlap(const kb_fat_aabb *a, const kb_fat_aabb *b) {
    return kb_least_of(kb_lowest(kb_sub(a->high, b->low), kb_sub(b->high, a->low))) >= 0;
}

// What bounds the parts of a compound in this step.
typedef struct compound_path {
    kb_pose cached;
    kb_axes cached_axes, present_axes;
    kb_vec3 displacement, present;
    float margin;
} compound_path;

// It holds the part's present centre too, for a search that continuous collision makes.
static kb_fat_aabb bound_path(const compound_path *path, kb_vec3 centre, kb_extent extent) {
    const kb_vec3 margin = {path->margin, path->margin, path->margin};
    kb_vec3 from = kb_add(path->cached.position, kb_to_world(path->cached_axes, centre));
    kb_vec3 to = kb_add(from, path->displacement);
    kb_vec3 present = kb_add(path->present, kb_to_world(path->present_axes, centre));
    return (kb_fat_aabb){
        kb_lowest(kb_sub(kb_add(kb_lowest(from, to), extent.low), margin), present),
        kb_highest(kb_add(kb_add(kb_highest(from, to), extent.high), margin), present)};
}

static void find_near_parts(const kb_step *step, uint32_t body, uint32_t other, near_parts *near) {
    const kb_collider_store *colliders = &step->solver->colliders;
    if (colliders->tag[body].shape != KB_SHAPE_COMPOUND) {
        near->count = 1;
        near->number[0] = KB_NO_INDEX;
        near->aabb[0] = kb_fat_aabb_of(colliders, body);
        return;
    }
    const kb_collider *collider = &colliders->collider[body];
    const kb_geometry *compound = step->bodies->geometry[body];
    const kb_fat_aabb target = kb_fat_aabb_of(colliders, other);
    const kb_pose present = kb_pose_of(step->bodies, body);
    const compound_path path = {.cached = {collider->position, collider->rotation},
                                .cached_axes = kb_quat_axes(collider->rotation),
                                .present_axes = kb_quat_axes(present.rotation),
                                .displacement = collider->displacement,
                                .present = present.position,
                                .margin = collider->rotation_sweep + KB_CONTACT_MARGIN / 2 +
                                          KB_FAT_MARGIN};
    near->count = 0;
    for (uint32_t i = 0; i < compound->info.part_count; i++) {
        // Most parts fail a cheap test with a cube that holds them however they are turned.
        const kb_placed_form *part = &compound->parts[i];
        kb_vec3 cube = kb_scale(kb_v3(1, 1, 1), kb_length(part->form.size));
        kb_fat_aabb aabb =
            bound_path(&path, part->pose.position, (kb_extent){kb_scale(cube, -1), cube});
        if (!overlap(&aabb, &target))
            continue;
        kb_quat rotation = kb_quat_multiply(path.cached.rotation, part->pose.rotation);
        aabb = bound_path(&path, part->pose.position,
                          kb_shape_table[part->form.shape].extent(&part->form, rotation));
        near->number[near->count] = i;
        near->aabb[near->count] = aabb;
        near->count += overlap(&aabb, &target);
    }
}

static uint8_t part_a_of(const near_parts *near, uint32_t i) {
    return near->number[i] == KB_NO_INDEX ? 0 : (uint8_t)near->number[i];
}

static bool is_mesh(const kb_solver *solver, uint32_t body) {
    return solver->colliders.tag[body].shape == KB_SHAPE_MESH;
}

static kb_status list_mesh_queries(const kb_step *step, kb_pairs body_pairs) {
    kb_pair_search *search = &step->solver->search;
    search->mesh_queries.count = 0;
    for (size_t i = 0; step->idle->sets[KB_IDLE_MESH].members.count > 0 && i < body_pairs.count;
         i++) {
        kb_pair bodies = body_pairs.pairs[i];
        if (!is_mesh(step->solver, bodies.b))
            continue;
        near_parts near;
        find_near_parts(step, bodies.a, bodies.b, &near);
        if (search->mesh_queries.count + near.count > search->mesh_queries.capacity)
            KB_TRY(KB_RESERVE_MORE(step->runtime, search->mesh_queries, near.count));
        if (kb_is_moving_mesh(step->bodies->flags[bodies.b]))
            for (uint32_t j = 0; j < near.count; j++)
                near.aabb[j] = kb_reach_of_mesh(step, bodies.b, near.aabb[j]);
        for (uint32_t j = 0; j < near.count; j++)
            KB_PUSH(search->mesh_queries) =
                (kb_mesh_query){near.aabb[j], (uint32_t)i, part_a_of(&near, j)};
    }
    return search->mesh_queries.count > KB_MAX_ITEMS ? KB_OVER_LIMIT : KB_OK;
}

// Gives the pairs (number of the mesh query, triangle).
static kb_status find_triangles(const kb_step *step, kb_pairs body_pairs, kb_pairs *triangles) {
    kb_pair_search *search = &step->solver->search;
    *triangles = (kb_pairs){NULL, 0};
    KB_TRY(list_mesh_queries(step, body_pairs));
    size_t count = search->mesh_queries.count, stride = kb_round_up(count, KB_BLOCK) | KB_BLOCK;
    if (count == 0)
        return KB_OK;
    KB_TRY(KB_RESERVE(step->runtime, search->aabbs, 6 * stride));
    KB_TRY(KB_RESERVE(step->runtime, search->meshes, count));
    kb_boxes aabbs = {.count = (uint32_t)count};
    float *low[3], *high[3];
    for (size_t axis = 0; axis < 3; axis++) {
        aabbs.low[axis] = low[axis] = search->aabbs.at + axis * stride;
        aabbs.high[axis] = high[axis] = search->aabbs.at + (3 + axis) * stride;
    }
    for (uint32_t i = 0; i < count; i++) {
        const kb_mesh_query *query = &search->mesh_queries.at[i];
        kb_put3(low, i, query->aabb.low);
        kb_put3(high, i, query->aabb.high);
        search->meshes.at[i] = body_pairs.pairs[query->body_pair].b;
    }
    return kb_find_triangles(&search->near_awake, step->runtime, step->idle, &aabbs,
                             search->meshes.at, triangles);
}

// It leaves room for `spare` more children.
static kb_status pair_parts(const kb_step *step, kb_pair bodies, uint32_t body_pair, size_t spare) {
    kb_pair_search *search = &step->solver->search;
    near_parts a, b;
    find_near_parts(step, bodies.a, bodies.b, &a);
    find_near_parts(step, bodies.b, bodies.a, &b);
    for (uint32_t i = 0; i < a.count; i++) {
        KB_TRY(KB_RESERVE_MORE(step->runtime, search->children, b.count + spare));
        for (uint32_t j = 0; j < b.count; j++)
            if (overlap(&a.aabb[i], &b.aabb[j]))
                KB_PUSH(search->children) =
                    (kb_child_pair){body_pair, b.number[j], part_a_of(&a, i)};
    }
    return search->children.count > KB_MAX_CONTACT_PAIRS ? KB_OVER_LIMIT : KB_OK;
}

kb_status kb_find_children(const kb_step *step, kb_pairs body_pairs, size_t *total) {
    kb_pair_search *search = &step->solver->search;
    const kb_collider_tag *tags = step->solver->colliders.tag;
    kb_pairs triangles;
    KB_TRY(find_triangles(step, body_pairs, &triangles));
    KB_TRY(KB_RESET(step->runtime, search->children, triangles.count));
    size_t parents = 0, next = 0;
    for (size_t i = 0; i < body_pairs.count; i++) {
        kb_pair bodies = body_pairs.pairs[i];
        if (!kb_has_children(tags, bodies))
            continue;
        parents++;
        if (!is_mesh(step->solver, bodies.b))
            KB_TRY(pair_parts(step, bodies, (uint32_t)i, triangles.count - next));
        for (; next < triangles.count; next++) {
            const kb_mesh_query *query = &search->mesh_queries.at[triangles.pairs[next].a];
            if (query->body_pair != i)
                break;
            KB_PUSH(search->children) =
                (kb_child_pair){(uint32_t)i, triangles.pairs[next].b, query->part};
        }
    }
    *total = body_pairs.count - parents + search->children.count;
    return KB_OK;
}
