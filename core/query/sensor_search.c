// The search of sensors.h. A "visitor" is a body that a sensor can sense: one that lives, is not
// static, and is no sensor.
#include "query/sensors.h"

#include "base/scratch.h"
#include "geometry/gjk.h"
#include "geometry/solid_list.h"
#include "sort/pair_sort.h"

enum {
    // One edit of the BVH costs as much as building this many items.
    ITEMS_PER_EDIT = 16,
    CANDIDATES_PER_JOB = 64,
};

static bool is_visitor(const kb_body_store *bodies, uint32_t body) {
    uint32_t flags = bodies->flags[body];
    if (flags & (KB_FLAG_SENSOR | KB_FLAG_DYNAMIC))
        return !(flags & KB_FLAG_SENSOR);
    return bodies->shape[body] != KB_SHAPE_NONE && bodies->record[body].type != KB_BODY_STATIC;
}

// The AABBs of some bodies, each numbered with its body.
typedef struct listed_bodies {
    const kb_sensed_world *world;
    const kb_u32_array *bodies;
    kb_aabb_columns columns; // for bound_range
} listed_bodies;

static bool fill_tight(const listed_bodies *listed, const kb_aabb_columns *items, uint32_t begin,
                       uint32_t end) {
    const kb_body_store *bodies = listed->world->bodies;
    kb_solid_list list = {listed->world->runtime->isa, kb_body_shapes(bodies),
                          .bodies = listed->bodies->at, .general = kb_general_of_bodies(bodies)};
    bool valid = kb_fill_solid_list(&list, items, begin, end);
    for (uint32_t i = begin; listed->world->idle->meshes.instances.count > 0 && i < end; i++) {
        if (bodies->shape[list.bodies[i]] != KB_SHAPE_MESH)
            continue;
        kb_aabb aabb =
            kb_enlarged_mesh_aabb(kb_mesh_of(&listed->world->idle->meshes, list.bodies[i]));
        kb_set_aabb(items, i, kb_aabb_low(&aabb), kb_aabb_high(&aabb));
    }
    return valid;
}

// So that rounding never culls a pair that the exact test would pass.
static kb_aabb padded(kb_aabb aabb) {
    float reach = kb_max(kb_magnitude(kb_aabb_low(&aabb)), kb_magnitude(kb_aabb_high(&aabb)));
    return kb_enlarge_aabb(&aabb, 2 * reach * KB_SIZE_PADDING);
}

static bool fill_sensors(const void *context, const kb_aabb_columns *items, uint32_t begin,
                         uint32_t end) {
    const listed_bodies *listed = context;
    bool valid = fill_tight(listed, items, begin, end);
    for (uint32_t i = begin; i < end; i++) {
        kb_aabb aabb = padded(kb_get_aabb(items, i));
        kb_set_aabb(items, i, kb_aabb_low(&aabb), kb_aabb_high(&aabb));
        items->column[KB_CHILD][i - items->first] = kb_bits_float(listed->bodies->at[i]);
    }
    return valid;
}

static void bound_range(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const listed_bodies *listed = context;
    (void)fill_tight(listed, &listed->columns, begin, end); // a world's bodies are valid
}

// The result is valid until the next call.
static kb_status bound_bodies(kb_sensor_search *search, const kb_sensed_world *world,
                              const kb_u32_array *bodies, kb_aabb_columns *columns) {
    const size_t stride = kb_round_up(bodies->count, KB_MAX_LANES);
    KB_TRY(KB_RESERVE(world->runtime, search->aabbs, KB_AABB_COLUMNS * stride));
    listed_bodies listed = {world, bodies, {{NULL}, 0}};
    for (size_t c = 0; c < KB_AABB_COLUMNS; c++)
        listed.columns.column[c] = search->aabbs.at + c * stride;
    kb_run(world->runtime, (uint32_t)bodies->count, 8 * KB_FILL_CHUNK, bound_range, &listed);
    *columns = listed.columns;
    return KB_OK;
}

static kb_boxes boxes_of(const kb_aabb_columns *columns, size_t count) {
    kb_boxes boxes = {.count = (uint32_t)count};
    for (int axis = 0; axis < 3; axis++) {
        boxes.low[axis] = columns->column[KB_LOW + axis];
        boxes.high[axis] = columns->column[KB_HIGH + axis];
    }
    return boxes;
}

// Lists the changed sensors and visitors, and takes the changed sensors out of the BVH.
static kb_status sort_changed_bodies(kb_sensor_search *search, const kb_sensed_world *world,
                                     const kb_bitset *changed) {
    KB_TRY(kb_bitset_reserve(world->runtime, &search->members, world->bodies->count));
    KB_TRY(kb_reserve_bvh_items(&search->bvh, world->runtime, world->bodies->count));
    KB_TRY(KB_RESET(world->runtime, search->sensors, changed->count));
    KB_TRY(KB_RESET(world->runtime, search->visitors, changed->count));
    uint32_t edits_left = search->members.count / ITEMS_PER_EDIT + 2;
    for (uint32_t body = kb_bitset_next(changed, 0); body != KB_NO_INDEX;
         body = kb_bitset_next(changed, body + 1)) {
        if (kb_bitset_has(&search->members, body)) {
            search->has_bvh = search->has_bvh && edits_left-- > 0;
            if (search->has_bvh)
                kb_bvh_remove(&search->bvh, body);
            kb_bitset_remove(&search->members, body);
        }
        if (world->bodies->flags[body] & KB_FLAG_SENSOR)
            KB_PUSH(search->sensors) = body;
        else if (is_visitor(world->bodies, body))
            KB_PUSH(search->visitors) = body;
    }
    return KB_OK;
}

// `aabbs` are those of the changed sensors.
static void insert_sensors(kb_sensor_search *search, const kb_aabb_columns *aabbs) {
    for (uint32_t i = 0; i < search->sensors.count; i++) {
        kb_aabb aabb = padded(kb_get_aabb(aabbs, i));
        kb_bitset_add(&search->members, search->sensors.at[i]);
        search->has_bvh =
            search->has_bvh && kb_bvh_insert(&search->bvh, search->sensors.at[i], &aabb);
    }
}

// It takes over the list of changed sensors.
static kb_status build_bvh(kb_sensor_search *search, const kb_sensed_world *world) {
    KB_TRY(kb_bitset_list(world->runtime, &search->members, &search->sensors));
    listed_bodies listed = {world, &search->sensors, {{NULL}, 0}};
    KB_TRY(kb_build_dynamic_bvh(&search->bvh, world->runtime, &search->build_scratch,
                                (kb_aabb_source){search->members.count, fill_sensors, &listed}));
    search->has_bvh = true;
    return KB_OK;
}

static void add_candidate(kb_sensor_search *search, const kb_body_store *bodies, uint32_t sensor,
                          uint32_t visitor) {
    if (!kb_is_filtered_out(bodies, sensor, visitor))
        KB_PUSH(search->keys) = (uint64_t)sensor << kb_bits_for(bodies->count) | visitor;
}

static kb_status search_from_sensors(kb_sensor_search *search, const kb_sensed_world *world,
                                     const kb_bitset *changed) {
    kb_aabb_columns aabbs;
    kb_pairs found;
    KB_TRY(bound_bodies(search, world, &search->sensors, &aabbs));
    insert_sensors(search, &aabbs);
    kb_boxes boxes = boxes_of(&aabbs, search->sensors.count);
    KB_TRY(kb_update_idle_index(world->idle, world->runtime, world->bodies));
    KB_TRY(kb_find_idle_bodies(&search->query, world->runtime, world->idle,
                               KB_STATIC_BODIES | KB_SLEEPING_BODIES, &boxes, &found));
    KB_TRY(KB_RESERVE_MORE(world->runtime, search->keys, found.count));
    for (const kb_pair *pair = found.pairs; found.count && pair < found.pairs + found.count; pair++)
        if (!kb_bitset_has(changed, pair->b) && is_visitor(world->bodies, pair->b))
            add_candidate(search, world->bodies, search->sensors.at[pair->a], pair->b);
    return KB_OK;
}

static kb_status search_from_visitors(kb_sensor_search *search, const kb_sensed_world *world) {
    kb_aabb_columns aabbs;
    kb_pairs found;
    if (!search->has_bvh)
        KB_TRY(build_bvh(search, world));
    KB_TRY(bound_bodies(search, world, &search->visitors, &aabbs));
    kb_boxes boxes = boxes_of(&aabbs, search->visitors.count);
    KB_TRY(kb_find_in_bvh(&search->query, world->runtime, &search->bvh.bvh, world->bodies->count,
                          &boxes, &found));
    KB_TRY(KB_RESERVE_MORE(world->runtime, search->keys, found.count));
    for (size_t i = 0; i < found.count; i++)
        add_candidate(search, world->bodies, found.pairs[i].b,
                      search->visitors.at[found.pairs[i].a]);
    return KB_OK;
}

// The exact tests

typedef struct test_job {
    kb_sensor_search *search;
    const kb_sensed_world *world;
    const kb_pair *candidates;
} test_job;

static kb_placed_form solid_of(const kb_body_store *bodies, uint32_t body) {
    return (kb_placed_form){kb_form_of(bodies, body), kb_pose_of(bodies, body)};
}

// It ends at the first triangle that touches, however many lie in the solid.
static bool touches_mesh(const kb_sensed_world *world, kb_traversal *traversal,
                         const kb_placed_form *solid, uint32_t body) {
    const kb_mesh_instance *mesh = kb_mesh_of(&world->idle->meshes, body);
    const kb_bvh_instance instance = kb_mesh_bvh(mesh);
    kb_extent extent = kb_shape_table[solid->form.shape].extent(&solid->form, solid->pose.rotation);
    const kb_aabb aabb = padded(kb_make_aabb(kb_add(solid->pose.position, extent.low),
                                             kb_add(solid->pose.position, extent.high)));
    kb_traverse_aabbs_in_instances(traversal, &instance, world->runtime->isa, &aabb, 1);
    const uint32_t *work;
    for (uint32_t count; (count = kb_next_primitives(traversal, &work)) > 0;) {
        for (uint32_t i = 0; i < count; i++) {
            kb_triangle triangle = kb_mesh_triangle(mesh, kb_work_target(work[i]));
            kb_core core = kb_core_of_triangle(&triangle);
            if (triangle.has_area && kb_solid_touches_core(world->runtime->isa, solid, &core))
                return true;
        }
    }
    return false;
}

// For a pair with a mesh or a compound.
static bool is_overlapping(const kb_sensed_world *world, kb_traversal *traversal, kb_pair pair) {
    kb_placed_form a = solid_of(world->bodies, pair.a), b = solid_of(world->bodies, pair.b);
    if (a.form.shape == KB_SHAPE_MESH)
        return b.form.shape != KB_SHAPE_MESH && touches_mesh(world, traversal, &b, pair.a);
    return b.form.shape == KB_SHAPE_MESH ? touches_mesh(world, traversal, &a, pair.b)
                                         : kb_solids_touch(world->runtime->isa, &a, &b);
}

static bool is_convex(const kb_body_store *bodies, uint32_t body) {
    return bodies->shape[body] != KB_SHAPE_MESH && bodies->shape[body] != KB_SHAPE_COMPOUND;
}

static kb_core core_of(const kb_body_store *bodies, uint32_t body) {
    const kb_form form = {kb_get3(bodies->size, body), bodies->shape[body], bodies->geometry[body]};
    return kb_core_of(&form, kb_get3(bodies->position, body),
                      kb_quat_axes(kb_get4(bodies->rotation, body)));
}

// Pairs of convex bodies go to the kernel together, one in each lane.
static void test_range(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    const test_job *job = context;
    const kb_body_store *bodies = job->world->bodies;
    kb_traversal *traversal = &job->search->query.workers.at[worker].traversal;
    bool *overlapping = job->search->overlapping.at;
    while (begin < end) {
        kb_core_pair cores[CANDIDATES_PER_JOB];
        kb_core_touch touches[CANDIDATES_PER_JOB];
        uint32_t numbers[CANDIDATES_PER_JOB], count = 0;
        for (; begin < end && count < CANDIDATES_PER_JOB; begin++) {
            kb_pair pair = job->candidates[begin];
            if (!is_convex(bodies, pair.a) || !is_convex(bodies, pair.b)) {
                overlapping[begin] = is_overlapping(job->world, traversal, pair);
                continue;
            }
            cores[count] =
                (kb_core_pair){core_of(bodies, pair.b), .still = core_of(bodies, pair.a)};
            numbers[count++] = begin;
        }
        if (count > 0)
            kb_gjk_kernels_for(job->world->runtime->isa)->cast(cores, count, true, touches);
        for (uint32_t i = 0; i < count; i++)
            overlapping[numbers[i]] = touches[i].distance < INFINITY;
    }
}

static kb_status test_candidates(kb_sensor_search *search, const kb_sensed_world *world,
                                 kb_pairs *overlaps) {
    const size_t count = search->keys.count;
    const uint32_t bits = kb_bits_for(world->bodies->count);
    if (count > UINT32_MAX)
        return KB_OVER_LIMIT;
    KB_TRY(KB_RESERVE_MORE(world->runtime, search->keys, count));
    KB_TRY(KB_RESERVE(world->runtime, search->overlapping, count));
    KB_TRY(KB_RESERVE(world->runtime, search->query.workers,
                      kb_scratch_count(world->runtime, count, CANDIDATES_PER_JOB)));
    kb_pair *pairs = kb_sort_pairs(world->runtime->isa, search->keys.at, search->keys.at + count,
                                   (uint32_t)count, 2 * bits, bits);
    kb_run_with_scratch(world->runtime, (uint32_t)count, CANDIDATES_PER_JOB, test_range,
                        &(test_job){search, world, pairs});
    *overlaps = (kb_pairs){pairs, 0};
    for (size_t i = 0; i < count; i++)
        if (search->overlapping.at[i])
            pairs[overlaps->count++] = pairs[i];
    return KB_OK;
}

kb_status kb_find_sensor_overlaps(kb_sensor_search *search, const kb_sensed_world *world,
                                  const kb_bitset *changed, kb_pairs *overlaps) {
    *overlaps = (kb_pairs){NULL, 0};
    search->keys.count = 0;
    KB_TRY(sort_changed_bodies(search, world, changed));
    if (search->sensors.count > 0)
        KB_TRY(search_from_sensors(search, world, changed));
    if (search->visitors.count > 0 && search->members.count > 0)
        KB_TRY(search_from_visitors(search, world));
    return search->keys.count > 0 ? test_candidates(search, world, overlaps) : KB_OK;
}

void kb_free_sensor_search(kb_sensor_search *search, const kb_runtime *runtime) {
    kb_free_dynamic_bvh(&search->bvh, runtime);
    kb_bitset_free(runtime, &search->members);
    kb_free_build_scratch(&search->build_scratch, runtime);
    kb_free_aabb_query(&search->query, runtime);
    KB_FREE_ARRAY(runtime, search->sensors);
    KB_FREE_ARRAY(runtime, search->visitors);
    KB_FREE_ARRAY(runtime, search->aabbs);
    KB_FREE_ARRAY(runtime, search->keys);
    KB_FREE_ARRAY(runtime, search->overlapping);
}
