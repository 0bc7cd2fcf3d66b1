// The driver of trace.h. It takes rays through each BVH of a scene, and runs the primitive tests on
// the candidates that the kernels find.
#include "raycast/frustum.h"
#include "raycast/single.h"

#include <string.h>

enum {
    FEWEST_INTERLEAVED = 4,      // fewer rays than this are faster one at a time
    MOST_INTERLEAVED_MESHES = 8, // among more meshes, a ray alone finds its way by their BVH
    MOST_CANDIDATES = KB_BATCH_QUERIES * KB_MAX_LANES,
    MANY_TRIANGLES = 32768,
};

static const float least_gain = 1.5F;

// A BVH, and what its primitives are.
typedef struct target {
    kb_traced_bvh bvh;
    kb_primitive_records records;
    const kb_bitset *hidden;
    const kb_mesh_instance *moved_mesh; // its triangles have no records
} target;

static inline void aim_at_part(target *to, const kb_scene *scene, const kb_scene_part *part) {
    to->records = kb_records_of(scene, part->range);
    if (part->range == KB_TRIANGLE_IDS)
        kb_view_triangles(&to->bvh, scene->triangle_bvh, to->records.first_id);
    else
        kb_view_aabbs(&to->bvh, part->bvh, to->records.first_id);
    to->hidden = part->hidden;
    to->moved_mesh = NULL;
}

// Returns false if the mesh has nothing to hit.
static bool aim_at_mesh(target *to, const kb_mesh_instance *instance) {
    const kb_shared_mesh *mesh = instance->mesh;
    const uint32_t first_id = kb_first_id(KB_TRIANGLE_IDS) + instance->first_triangle;
    to->records = (kb_primitive_records){NULL, mesh->triangles, first_id, NULL};
    to->hidden = NULL;
    to->moved_mesh = instance->moved ? instance : NULL;
    if (instance->moved) {
        kb_view_aabbs(&to->bvh, &mesh->bvh, first_id);
        to->bvh.magnitude = kb_aabb_magnitude(&instance->aabb) + instance->motion.epsilon;
        to->bvh.moved = &mesh->bvh;
        to->bvh.motion = &instance->motion;
    } else if (mesh->sah_bvh.leaf_count > 0) {
        kb_view_triangles(&to->bvh, &mesh->sah_bvh, first_id);
    } else {
        return false;
    }
    return true;
}

static bool sees_mesh(const kb_ray *ray, const kb_mesh_instance *instance) {
    const kb_placed_mesh *placed = &instance->mesh->baked;
    return (ray->layers >> placed->layer & 1) & (ray->skip != placed->body);
}

// ---- One ray ----

typedef struct single_ray {
    kb_single_tests tests;
    const kb_single_kernels *kernels;
    const kb_scene *scene;
    bool any_hit;
    target to; // the BVH that it is in
} single_ray;

static inline bool goes_on(const single_ray *single) {
    return !(single->any_hit && kb_has_hit(single->tests.ray));
}

static bool test_primitive(void *context, uint32_t primitive) {
    const single_ray *single = context;
    const target *to = &single->to;
    if (to->moved_mesh) {
        const kb_triangle triangle = kb_mesh_triangle(to->moved_mesh, primitive);
        kb_test_primitive(&single->tests,
                          &(kb_primitive_records){NULL, &triangle, to->records.first_id, NULL}, 0);
    } else if (!to->hidden || !kb_is_hidden(to->hidden, primitive)) {
        kb_test_primitive(&single->tests, &to->records, primitive);
    }
    return goes_on(single);
}

static inline void trace_single(single_ray *single) {
    const kb_traced_bvh *bvh = &single->to.bvh;
    if (bvh->triangle_leaves)
        single->kernels->trace_triangles(bvh, single->tests.ray, single->any_hit, test_primitive,
                                         single);
    else
        single->kernels->trace_aabbs(bvh, single->tests.ray, test_primitive, single);
}

// The candidates of the top level are the bodies of meshes.
static bool trace_in_mesh(void *context, uint32_t body) {
    single_ray *single = context;
    const kb_mesh_instance *mesh = kb_mesh_of(single->scene->meshes, body);
    if (sees_mesh(single->tests.ray, mesh) && aim_at_mesh(&single->to, mesh))
        trace_single(single);
    return goes_on(single);
}

static void trace_in_meshes(single_ray *single) {
    const kb_scene *scene = single->scene;
    if (scene->meshes->instances.count == 1) {
        trace_in_mesh(single, scene->meshes->instances.at->mesh->baked.body);
    } else {
        kb_traced_bvh top;
        kb_view_aabbs(&top, scene->mesh_bvh, 0);
        single->kernels->trace_aabbs(&top, single->tests.ray, trace_in_mesh, single);
    }
}

static inline void start_single(single_ray *single, const kb_scene *scene, kb_isa isa, kb_ray *ray,
                                kb_ray_query *query, bool any_hit) {
    single->tests = (kb_single_tests){isa, ray, query};
    single->kernels = kb_single_kernels_for(isa);
    single->scene = scene;
    single->any_hit = any_hit;
}

// Both drivers take the triangles first. They are as a rule the level, which shortens most rays.
void kb_trace_ray(const kb_scene *scene, kb_isa isa, kb_ray *ray, kb_ray_query *query,
                  bool any_hit) {
    single_ray single;
    start_single(&single, scene, isa, ray, query, any_hit);
    if (scene->meshes)
        trace_in_meshes(&single);
    for (uint32_t part = scene->part_count; part > 0 && goes_on(&single); part--) {
        aim_at_part(&single.to, scene, &scene->parts[part - 1]);
        trace_single(&single);
    }
}

// ---- A batch ----

typedef struct ray_batch {
    const kb_scene *scene;
    kb_isa isa;
    const kb_trace_kernels *kernels;
    kb_ray *rays;
    kb_ray_query *queries;
    const uint32_t *listed;
    uint32_t count;
    kb_trace trace;
} ray_batch;

static void start_alone(single_ray *single, const ray_batch *batch, uint32_t index) {
    kb_ray *ray = &batch->rays[index];
    start_single(single, batch->scene, batch->isa, ray, &batch->queries[ray->query],
                 batch->trace.any_hit);
}

static uint32_t remove_hidden(uint32_t *work, uint32_t count, const kb_bitset *hidden) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++) {
        work[kept] = work[i];
        kept += !kb_is_hidden(hidden, kb_work_target(work[i]));
    }
    return kept;
}

static void test_candidates(const ray_batch *batch, const target *to, uint32_t *candidates,
                            uint32_t count) {
    if (to->hidden)
        count = remove_hidden(candidates, count, to->hidden);
    kb_pad_list(candidates, count);
    const float *records = to->records.solids ? (const float *)to->records.solids
                                              : (const float *)to->records.triangles;
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(records + (size_t)kb_work_target(candidates[i]) * KB_PRIMITIVE_FLOATS);
    uint32_t ray_offsets[KB_TESTS_PER_PASS], primitive_offsets[KB_TESTS_PER_PASS];
    for (uint32_t first = 0; first < count; first += KB_TESTS_PER_PASS) {
        const uint32_t taken = kb_min_u32(count - first, KB_TESTS_PER_PASS);
        for (size_t i = 0; i < kb_round_up(taken, KB_MAX_LANES); i++) {
            ray_offsets[i] = kb_work_query(candidates[first + i]) * KB_RAY_FLOATS;
            primitive_offsets[i] = kb_work_target(candidates[first + i]) * KB_PRIMITIVE_FLOATS;
        }
        kb_test_primitives(batch->isa, batch->rays, batch->queries, to->records,
                           (kb_test_list){ray_offsets, primitive_offsets, taken});
    }
}

static void test_leaves(const ray_batch *batch, const target *to, const uint32_t *work,
                        uint32_t count) {
    uint32_t candidates[MOST_CANDIDATES + KB_MAX_LANES];
    test_candidates(batch, to, candidates,
                    batch->kernels->visit_leaves(&batch->trace, work, count, candidates));
}

// Casts the runs of listed rays that make frustums, and keeps the other rays in the list. Returns
// how many those are. Two rays with different origins are enough to rule a run out.
static uint32_t trace_frustums(const ray_batch *batch, const target *to, uint32_t *listed,
                               uint32_t count) {
    const kb_frustum_kernels *kernels = kb_frustum_kernels_for(batch->isa);
    const kb_ray *rays = batch->rays;
    kb_frustum frustum;
    uint32_t kept = 0, work[KB_FRUSTUM_RAYS + KB_MAX_LANES];
    for (uint32_t i = 0; i < count; i += KB_FRUSTUM_RAYS) {
        const uint32_t taken = kb_min_u32(count - i, KB_FRUSTUM_RAYS);
        const uint32_t first = listed[i], last = listed[i + taken - 1];
        if (taken == KB_FRUSTUM_RAYS && last - first == taken - 1 &&
            rays[first].origin.x == rays[last].origin.x &&
            kernels->start(&frustum, &batch->trace, rays, first)) {
            for (uint32_t found; (found = kernels->next_leaf(&frustum, &batch->trace, rays, work));)
                test_leaves(batch, to, work, found);
        } else {
            memmove(listed + kept, listed + i, KB_FRUSTUM_RAYS * sizeof *listed);
            kept += taken;
        }
    }
    return kept;
}

// Each round takes one step for one of the two lists. A round of leaves has more stages, so it
// waits until its list is much the longer.
static void interleave(ray_batch *batch, const target *to, uint32_t *listed, uint32_t count) {
    const kb_trace_kernels *kernels = batch->kernels;
    kb_trace *trace = &batch->trace;
    trace->at_nodes.count = trace->at_leaves.count = trace->overflowed.count = 0;
    for (uint32_t i = 0; i < count; i++)
        listed[i] = listed[i] << KB_WORK_SHIFT | to->bvh.root;
    kernels->sort_by_kind(trace, listed, count);
    while (trace->at_nodes.count + trace->at_leaves.count > 0) {
        const bool at_nodes = trace->at_nodes.count * 3 > trace->at_leaves.count;
        kb_work_list *list = at_nodes ? &trace->at_nodes : &trace->at_leaves;
        const uint32_t taken = list->count;
        if (at_nodes) {
            kernels->visit_nodes(trace, list->items, taken);
        } else {
            test_leaves(batch, to, list->items, taken);
            kernels->pop_nearer(trace, batch->rays, list->items, taken);
        }
        list->count = 0;
        kernels->sort_by_kind(trace, list->items, taken);
    }
}

// Leaves out the rays that are done, and those that cannot see `mesh`, which may be NULL.
static void trace_batch(ray_batch *batch, const target *to, const kb_mesh_instance *mesh) {
    uint32_t listed[KB_BATCH_QUERIES + KB_MAX_LANES] = {0}, count = 0;
    for (uint32_t i = 0; i < batch->count; i++) {
        const kb_ray *ray = &batch->rays[batch->listed[i]];
        listed[count] = batch->listed[i];
        count += !(batch->trace.any_hit && kb_has_hit(ray)) && (!mesh || sees_mesh(ray, mesh));
    }
    const uint32_t *alone = listed;
    if (count >= FEWEST_INTERLEAVED && !to->moved_mesh) {
        batch->trace.bvh = to->bvh;
        kb_pad_list(listed, count);
        batch->kernels->start(&batch->trace, batch->rays, listed, count);
        if (to->bvh.triangle_leaves && to->bvh.first_leaf > 0)
            count = trace_frustums(batch, to, listed, count);
        interleave(batch, to, listed, count);
        alone = batch->trace.overflowed.items;
        count = batch->trace.overflowed.count;
    }
    for (uint32_t i = 0; i < count; i++) {
        single_ray single;
        start_alone(&single, batch, alone[i]);
        single.to = *to;
        trace_single(&single);
    }
}

void kb_trace_rays(const kb_scene *scene, kb_isa isa, kb_ray *rays, kb_ray_query *queries,
                   const uint32_t *listed, uint32_t count, bool any_hit) {
    KB_ASSERT(count <= KB_BATCH_QUERIES);
    ray_batch batch;
    batch.scene = scene;
    batch.isa = isa;
    batch.kernels = kb_trace_kernels_for(isa);
    batch.rays = rays;
    batch.queries = queries;
    batch.listed = listed;
    batch.count = count;
    batch.trace.any_hit = any_hit;
    target to;
    const size_t mesh_count = scene->meshes ? scene->meshes->instances.count : 0;
    for (uint32_t i = 0; mesh_count > MOST_INTERLEAVED_MESHES && i < count; i++) {
        single_ray single;
        start_alone(&single, &batch, listed[i]);
        trace_in_meshes(&single);
    }
    for (size_t i = 0; mesh_count <= MOST_INTERLEAVED_MESHES && i < mesh_count; i++)
        if (aim_at_mesh(&to, &scene->meshes->instances.at[i]))
            trace_batch(&batch, &to, &scene->meshes->instances.at[i]);
    for (uint32_t part = scene->part_count; part-- > 0;) {
        aim_at_part(&to, scene, &scene->parts[part]);
        trace_batch(&batch, &to, NULL);
    }
}

// ---- The choice of traversal ----

// A step of the stream costs about half as much. It is the faster among solids, and among triangles
// that are few and even, so that the median split is nearly as good as the SAH.
static uint32_t triangles_that_gain(const kb_sah_bvh *sah_bvh, const kb_bvh *bvh) {
    return sah_bvh->gain > least_gain || bvh->item_count > MANY_TRIANGLES ? bvh->item_count : 0;
}

bool kb_order_pays(const kb_scene *scene) {
    const size_t mesh_count = scene->meshes ? scene->meshes->instances.count : 0;
    if (mesh_count > MOST_INTERLEAVED_MESHES)
        return false;
    uint32_t solids = 0, triangles = 0;
    for (size_t i = 0; i < mesh_count; i++) {
        const kb_mesh_instance *instance = &scene->meshes->instances.at[i];
        if (!instance->moved)
            triangles += triangles_that_gain(&instance->mesh->sah_bvh, &instance->mesh->bvh);
    }
    for (const kb_scene_part *part = scene->parts; part < scene->parts + scene->part_count;
         part++) {
        if (part->range == KB_TRIANGLE_IDS)
            triangles += triangles_that_gain(scene->triangle_bvh, part->bvh);
        else
            solids += part->bvh->item_count;
    }
    return triangles > solids;
}
