#include "raycast/stream.h"

// The length of a first t interval, in mean free paths: the mean distance that a ray goes between
// two AABBs. A longer interval tests more primitives behind the hit, and a shorter one starts from
// the root of the BVH more often.
static const float first_step_in_free_paths = 2.5F;

// The bounding sphere and the first step affect only the speed of a search, never its result.
kb_raycast_scene kb_make_raycast_scene(const kb_scene *contents, kb_isa isa) {
    const kb_vec3 far = {0x1p60F, 0x1p60F, 0x1p60F}; // its square is still finite
    const kb_vec3 near = kb_scale(far, -1);
    const kb_aabb all = kb_scene_aabb(contents);
    kb_vec3 low = kb_lowest(kb_highest(kb_aabb_low(&all), near), far);
    kb_vec3 high = kb_lowest(kb_highest(kb_aabb_high(&all), near), far);
    kb_vec3 size = kb_highest(kb_sub(high, low), kb_v3(0, 0, 0));
    float radius = 0.51F * kb_length(size) + 1;
    float free_path = size.x * size.y * size.z / kb_max(contents->cross_section, KB_LEAST_SLOPE);
    return (kb_raycast_scene){
        .isa = isa,
        .contents = *contents,
        .centre = kb_scale(kb_add(low, high), 0.5F),
        .radius = radius,
        .first_step = kb_min(first_step_in_free_paths * free_path, 4 * radius),
    };
}

void kb_run_primitive_tests(kb_ray_batch *batch) {
    const kb_primitive_tests *tests = &batch->tests;
    kb_test_primitives(batch->scene->isa, batch->rays, batch->queries, batch->records,
                       (kb_test_list){tests->ray_offsets, tests->primitive_offsets, tests->count});
}

// Each work item names an active query, and a record whose AABB the current t interval of that
// query crosses.
static void test_work_items(kb_ray_batch *batch, const uint32_t *work, uint32_t count,
                            kb_list_tests_fn *list_tests) {
    for (uint32_t i = 0; i < count;) {
        i += list_tests(batch, work + i, count - i);
        kb_run_primitive_tests(batch);
    }
}

// Runs the traversal that has been started, and tests the primitives where they are.
static void test_in_place(kb_ray_batch *batch, kb_primitive_records records,
                          kb_list_tests_fn *list_tests) {
    const float *primitives =
        records.solids ? (const float *)records.solids : (const float *)records.triangles;
    KB_ASSERT_ALIGNED(primitives, KB_CACHE_LINE); // so that one prefetch loads a whole primitive
    batch->records = records;
    const uint32_t *work;
    for (uint32_t count; (count = kb_next_primitives(&batch->traversal, &work)) > 0;) {
        for (size_t i = 0; i < count; i++)
            __builtin_prefetch(primitives + (size_t)kb_work_target(work[i]) * KB_PRIMITIVE_FLOATS);
        test_work_items(batch, work, count, list_tests);
    }
}

// Searches the pairs of the stream, which leaves it empty.
static void search_stream(kb_ray_batch *batch, kb_list_tests_fn *list_tests) {
    kb_mesh_stream *stream = &batch->stream;
    kb_traverse_rays_in_instances(&batch->traversal, stream->instances, batch->scene->isa,
                                  stream->rays, stream->count);
    batch->records = kb_gathered_records(batch);
    const uint32_t *work;
    for (uint32_t count; (count = kb_next_primitives(&batch->traversal, &work)) > 0;) {
        for (uint32_t first = 0; first < count; first += KB_TESTS_PER_PASS) {
            const uint32_t taken = kb_min_u32(count - first, KB_TESTS_PER_PASS);
            for (uint32_t slot = 0; slot < taken; slot++) {
                uint32_t item = work[first + slot], pair = kb_work_query(item);
                kb_gather_triangle(batch, slot, stream->meshes[pair], kb_work_target(item));
                batch->gathered.work[slot] = stream->queries[pair] << KB_WORK_SHIFT | slot;
            }
            kb_pad_list(batch->gathered.work, taken);
            test_work_items(batch, batch->gathered.work, taken, list_tests);
        }
    }
    stream->count = 0;
}

// It may leave the search in the stream.
static void search_mesh(kb_ray_batch *batch, const kb_mesh_instance *mesh, const uint32_t *queries,
                        uint32_t count, kb_list_tests_fn *list_tests) {
    const uint32_t first_id = kb_first_id(KB_TRIANGLE_IDS) + mesh->first_triangle;
    if (!mesh->moved &&
        (count >= KB_MAX_LANES || batch->scene->contents.meshes->instances.count == 1)) {
        kb_traverse_rays(&batch->traversal, &mesh->mesh->bvh, first_id, batch->scene->isa,
                         batch->traversal_rays, queries, count);
        test_in_place(batch, (kb_primitive_records){NULL, mesh->mesh->triangles, first_id, NULL},
                      list_tests);
        return;
    }
    kb_mesh_stream *stream = &batch->stream;
    if (stream->count + count > KB_MAX_TRAVERSAL_QUERIES)
        search_stream(batch, list_tests);
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t pair = stream->count++;
        stream->rays[pair] = batch->traversal_rays[queries[i]];
        stream->rays[pair].skip -= first_id;
        stream->instances[pair] = kb_mesh_bvh(mesh);
        stream->meshes[pair] = mesh;
        stream->queries[pair] = queries[i];
    }
}

static void search_meshes(kb_ray_batch *batch, const kb_active_list *active,
                          kb_list_tests_fn *list_tests) {
    const kb_scene *scene = &batch->scene->contents;
    kb_mesh_traversal *meshes = &batch->meshes;
    batch->stream.count = 0;
    if (scene->meshes->instances.count == 1) { // the top level would cull no more than its root
        search_mesh(batch, scene->meshes->instances.at, active->queries, active->count, list_tests);
    } else {
        kb_traverse_rays(&meshes->top, scene->mesh_bvh, 0, batch->scene->isa, batch->traversal_rays,
                         active->queries, active->count);
        kb_start_mesh_traversal(meshes);
        for (uint32_t body; (body = kb_next_mesh(meshes)) != KB_NO_INDEX;)
            search_mesh(batch, kb_mesh_of(scene->meshes, body), meshes->queries,
                        meshes->query_count, list_tests);
    }
    if (batch->stream.count > 0)
        search_stream(batch, list_tests);
}

void kb_search_next_interval(kb_ray_batch *batch, kb_active_list *active,
                             kb_list_tests_fn *const list_tests[KB_PRIMITIVE_KINDS]) {
    KB_ASSERT_ALIGNED(batch, KB_CACHE_LINE);
    const kb_scene *scene = &batch->scene->contents;
    kb_pad_active_list(active);
    kb_stream_kernels_for(batch->scene->isa)->next_intervals(batch, active);
    for (const kb_scene_part *part = scene->parts; part < scene->parts + scene->part_count;
         part++) {
        kb_primitive_records records = kb_records_of(scene, part->range);
        kb_traverse_rays(&batch->traversal, part->bvh, records.first_id, batch->scene->isa,
                         batch->traversal_rays, active->queries, active->count);
        batch->traversal.hidden = part->hidden;
        test_in_place(batch, records, list_tests[records.solids ? KB_SOLIDS : KB_TRIANGLES]);
    }
    if (scene->meshes)
        search_meshes(batch, active, list_tests[KB_TRIANGLES]);
}
