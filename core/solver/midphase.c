// A part has no fat AABB of its own. It is bounded afresh in each search, and a compound that moves
// calls for a search in every step.
#include "solver/midphase.h"

#include "solver/colliders.h"
#include "solver/moving_meshes.h"

#define PAIRS_PER_SLICE 256U // at least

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

static uint8_t part_of(const near_parts *near, uint32_t i) {
    return near->number[i] == KB_NO_INDEX ? 0 : (uint8_t)near->number[i];
}

static bool is_mesh(const kb_solver *solver, uint32_t body) {
    return solver->colliders.tag[body].shape == KB_SHAPE_MESH;
}

static uint32_t part_count(const kb_step *step, uint32_t body) {
    return step->solver->colliders.tag[body].shape == KB_SHAPE_COMPOUND
               ? step->bodies->geometry[body]->info.part_count
               : 1;
}

typedef struct midphase {
    const kb_step *step;
    kb_found_pairs *found;
    size_t *queries_before;  // each slice
    bool any_parts;          // some compound meets a solid
    atomic_size_t parts;     // that a search for those has found
    float *low[3], *high[3]; // of the mesh queries
} midphase;

static uint32_t start_of(const kb_found_pairs *found, uint32_t slice) {
    return kb_slice_start(found->bodies.count, slice, found->slices);
}

// Leaves each slice's own counts where their sums will be.
static void count_slices(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    midphase *job = context;
    const kb_solver *solver = job->step->solver;
    const kb_pair *pairs = job->found->bodies.pairs;
    for (uint32_t slice = begin; slice < end; slice++) {
        uint32_t parents = 0, meshes = 0;
        size_t queries = 0;
        const uint32_t last = start_of(job->found, slice + 1);
        for (uint32_t i = start_of(job->found, slice); i < last; i++) {
            const bool mesh = is_mesh(solver, pairs[i].b);
            parents += kb_has_children(solver->colliders.tag, pairs[i]);
            meshes += mesh;
            queries += (size_t)mesh * part_count(job->step, pairs[i].a);
        }
        job->found->parents_before[slice] = parents;
        job->queries_before[slice] = queries;
        kb_set_shared(&job->any_parts, parents > meshes);
    }
}

// There is a query for each part, so that its place is known before the parts are tested. Those of
// the parts that are not near are empty.
static uint32_t add_mesh_queries(const midphase *job, uint32_t body_pair, uint32_t next) {
    const kb_step *step = job->step;
    const kb_pair_search *search = &step->solver->search;
    const kb_pair bodies = job->found->bodies.pairs[body_pair];
    near_parts near;
    find_near_parts(step, bodies.a, bodies.b, &near);
    for (uint32_t i = 0, count = part_count(step, bodies.a); i < count; i++, next++) {
        kb_fat_aabb aabb = {{1, 1, 1}, {-1, -1, -1}};
        if (i < near.count) {
            aabb = kb_is_moving_mesh(step->bodies->flags[bodies.b])
                       ? kb_reach_of_mesh(step, bodies.b, near.aabb[i])
                       : near.aabb[i];
            search->mesh_queries.at[next] = (kb_mesh_query){body_pair, part_of(&near, i)};
        }
        kb_put3(job->low, next, aabb.low);
        kb_put3(job->high, next, aabb.high);
        search->meshes.at[next] = bodies.b;
    }
    return next;
}

static void list_mesh_queries(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const midphase *job = context;
    uint32_t next = (uint32_t)job->queries_before[begin];
    for (uint32_t i = start_of(job->found, begin), last = start_of(job->found, end); i < last; i++)
        if (is_mesh(job->step->solver, job->found->bodies.pairs[i].b))
            next = add_mesh_queries(job, i, next);
}

static kb_status find_triangles(midphase *job, size_t queries) {
    const kb_step *step = job->step;
    kb_pair_search *search = &step->solver->search;
    if (queries > KB_MAX_ITEMS)
        return KB_OVER_LIMIT;
    const size_t stride = kb_round_up(queries, KB_BLOCK) | KB_BLOCK;
    KB_TRY(KB_RESERVE(step->runtime, search->idle_aabbs, 6 * stride));
    KB_TRY(KB_RESERVE(step->runtime, search->meshes, queries));
    KB_TRY(KB_RESERVE(step->runtime, search->mesh_queries, queries));
    kb_boxes aabbs = {.count = (uint32_t)queries};
    for (size_t axis = 0; axis < 3; axis++) {
        aabbs.low[axis] = job->low[axis] = search->idle_aabbs.at + axis * stride;
        aabbs.high[axis] = job->high[axis] = search->idle_aabbs.at + (3 + axis) * stride;
    }
    kb_run_on(step->runtime, job->found->slices, 1, list_mesh_queries, job);
    return kb_find_triangles(&search->near_awake, step->runtime, step->idle, &aabbs,
                             search->meshes.at, &job->found->triangles);
}

// Returns false when the list wants no more.
static bool pair_parts(const kb_step *step, kb_pair bodies, uint32_t body_pair, size_t *found) {
    near_parts a, b;
    find_near_parts(step, bodies.a, bodies.b, &a);
    find_near_parts(step, bodies.b, bodies.a, &b);
    for (uint32_t i = 0; i < a.count; i++) {
        uint32_t parents[KB_MAX_PARTS], parts[KB_MAX_PARTS], count = 0;
        for (uint32_t j = 0; j < b.count; j++) {
            parents[count] = body_pair;
            parts[count] = part_of(&a, i) * KB_MAX_PARTS + part_of(&b, j);
            count += overlap(&a.aabb[i], &b.aabb[j]);
        }
        *found += count;
        if (!kb_add_pairs(&step->solver->search.part_pairs, parents, parts, count))
            return false;
    }
    return true;
}

static void pair_parts_in_slices(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    midphase *job = context;
    const kb_solver *solver = job->step->solver;
    size_t found = 0;
    for (uint32_t i = start_of(job->found, begin), last = start_of(job->found, end); i < last;
         i++) {
        const kb_pair bodies = job->found->bodies.pairs[i];
        if (kb_has_children(solver->colliders.tag, bodies) && !is_mesh(solver, bodies.b) &&
            !pair_parts(job->step, bodies, i, &found))
            break;
    }
    atomic_fetch_add_explicit(&job->parts, found, memory_order_relaxed);
}

static bool search_parts(void *context) {
    midphase *job = context;
    atomic_store(&job->parts, 0);
    kb_run_on(job->step->runtime, job->found->slices, 1, pair_parts_in_slices, context);
    return atomic_load(&job->parts) <= KB_MAX_CONTACT_PAIRS;
}

static kb_status find_parts(midphase *job) {
    kb_pair_search *search = &job->step->solver->search;
    KB_TRY(kb_collect_pairs(&search->part_pairs, job->step->runtime,
                            (uint32_t)job->found->bodies.count, KB_MAX_PARTS * KB_MAX_PARTS,
                            search_parts, job, &job->found->parts));
    return atomic_load(&job->parts) > KB_MAX_CONTACT_PAIRS ? KB_OVER_LIMIT : KB_OK;
}

kb_status kb_find_children(const kb_step *step, kb_found_pairs *found) {
    found->triangles = found->parts = (kb_pairs){NULL, 0};
    found->total = found->bodies.count;
    found->slices = kb_slice_count(step->runtime, found->bodies.count, PAIRS_PER_SLICE);
    if (!found->any_parents)
        return KB_OK;
    size_t queries_before[KB_MAX_SLICES], queries = 0;
    midphase job = {.step = step, .found = found, .queries_before = queries_before};
    kb_run_on(step->runtime, found->slices, 1, count_slices, &job);
    uint32_t parents = 0;
    for (uint32_t slice = 0; slice < found->slices; slice++) {
        parents += found->parents_before[slice];
        found->parents_before[slice] = parents - found->parents_before[slice];
        queries += queries_before[slice];
        queries_before[slice] = queries - queries_before[slice];
    }
    if (queries > 0)
        KB_TRY(find_triangles(&job, queries));
    if (job.any_parts)
        KB_TRY(find_parts(&job));
    found->total += found->triangles.count + found->parts.count - parents;
    return KB_OK;
}
