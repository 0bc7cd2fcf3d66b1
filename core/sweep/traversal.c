// Takes a batch of sweeps through each BVH of a scene. A shape touches a node's AABB only if the
// ray of its centre touches that AABB grown by the shape's own. So this is the ordered traversal of
// raycast/trace.h, with the shape's extent in place of a ray's margin.
#include "raycast/single.h"
#include "sweep/batch.h"

enum {
    MOST_INTERLEAVED_MESHES = 8, // among more meshes, a sweep alone finds its way by their BVH
    COPIED_TRIANGLES = 16,
};

// A BVH, and what its primitives are.
typedef struct target {
    kb_traced_bvh bvh;
    const kb_scene_part *solids;  // NULL for triangles
    const kb_triangle *triangles; // at the pose that they were built at
    const kb_mesh_instance *mesh; // NULL outside a world's meshes
} target;

static target mesh_target(const kb_mesh_instance *instance) {
    const kb_shared_mesh *mesh = instance->mesh;
    target to = {.triangles = mesh->triangles, .mesh = instance};
    kb_view_aabbs(&to.bvh, &mesh->bvh, 0);
    if (instance->moved) {
        to.bvh.moved = &mesh->bvh;
        to.bvh.motion = &instance->motion;
    }
    return to;
}

static bool sees_mesh(const kb_swept_shape *shape, const kb_mesh_instance *instance) {
    const kb_placed_mesh *placed = &instance->mesh->baked;
    return (shape->layers >> placed->layer & 1) & (shape->skip != placed->body);
}

// ---- One sweep at a time ----

// For moved meshes, for many meshes, and after a short stack has overflowed. The triangles are
// copied, so that those of different sweeps and meshes can share the lanes.
typedef struct single_sweeps {
    kb_sweep_batch *batch;
    uint32_t sweep;
    const target *to;
    uint32_t count, work[COPIED_TRIANGLES];
    kb_triangle copies[COPIED_TRIANGLES];
} single_sweeps;

static void test_copies(single_sweeps *single) {
    kb_sweep_triangles(single->batch, single->copies, single->work, single->count);
    single->count = 0;
}

static bool take_primitive(void *context, uint32_t primitive) {
    single_sweeps *single = context;
    const target *to = single->to;
    const uint32_t query = single->sweep << KB_WORK_SHIFT;
    if (to->solids) {
        kb_sweep_solids(single->batch, to->solids, &(uint32_t){query | primitive}, 1);
        return true;
    }
    kb_triangle *copy = &single->copies[single->count];
    *copy = to->mesh ? kb_mesh_triangle(to->mesh, primitive) : to->triangles[primitive];
    single->work[single->count] = query | single->count;
    single->count += copy->has_area;
    if (single->count == COPIED_TRIANGLES)
        test_copies(single);
    return true;
}

static void trace_single(single_sweeps *single, const kb_traced_bvh *bvh, kb_candidate_fn *take) {
    const kb_sweep_batch *batch = single->batch;
    kb_single_kernels_for(batch->isa)->trace_aabbs(bvh, &batch->rays[single->sweep], take, single);
}

// The primitives of the top level are the bodies of meshes.
static bool take_mesh(void *context, uint32_t body) {
    single_sweeps *single = context;
    const kb_mesh_instance *instance = kb_mesh_of(single->batch->scene->meshes, body);
    if (sees_mesh(&single->batch->shapes[single->sweep], instance)) {
        const target to = mesh_target(instance);
        single->to = &to;
        trace_single(single, &to.bvh, take_primitive);
        single->to = NULL;
    }
    return true;
}

static void trace_each(kb_sweep_batch *batch, const target *to, const uint32_t *listed,
                       uint32_t count, kb_candidate_fn *take) {
    single_sweeps single;
    single.batch = batch;
    single.to = to;
    single.count = 0;
    for (uint32_t i = 0; i < count; i++) {
        single.sweep = listed ? listed[i] : i;
        trace_single(&single, &to->bvh, take);
    }
    test_copies(&single);
    kb_cast_queued_pairs(batch);
}

// ---- Interleaved ----

static float inverse_of(float slope) {
    return copysignf(kb_inverse_slope(slope), slope);
}

static inline kb_vec3 times(kb_vec3 a, kb_vec3 b) {
    return kb_v3(a.x * b.x, a.y * b.y, a.z * b.z);
}

static void prepare_slot(kb_traced_ray *ray, const kb_swept_shape *shape) {
    const kb_vec3 d = shape->direction;
    ray->inverse = kb_v3(inverse_of(d.x), inverse_of(d.y), inverse_of(d.z));
    ray->low_bias = times(kb_add(shape->origin, shape->extent), ray->inverse);
    ray->high_bias = times(kb_sub(shape->origin, shape->extent), ray->inverse);
    ray->skip = KB_NO_INDEX;
}

static void test_leaves(kb_sweep_batch *batch, const target *to, const kb_work_list *list) {
    uint32_t candidates[(KB_BATCH_SWEEPS + 1) * KB_MAX_LANES];
    if (to->solids) {
        const uint32_t count =
            kb_trace_kernels_for(batch->isa)
                ->visit_leaves(&batch->trace, list->items, list->count, candidates);
        kb_sweep_solids(batch, to->solids, candidates, count);
    } else {
        const uint32_t count =
            kb_sweep_kernels_for(batch->isa)
                ->visit_leaves(&batch->trace, batch->shapes, list->items, list->count, candidates);
        kb_sweep_triangles(batch, to->triangles, candidates, count);
    }
    kb_cast_queued_pairs(batch);
}

// A round of leaves needs many pairs to fill its lanes, so it waits until every sweep is at a leaf.
// `triangle_bvh` is NULL for solids.
static void interleave(kb_sweep_batch *batch, const target *to, const kb_sah_bvh *triangle_bvh) {
    const kb_trace_kernels *kernels = kb_trace_kernels_for(batch->isa);
    kb_trace *trace = &batch->trace;
    trace->bvh = to->bvh;
    if (triangle_bvh)
        kb_view_triangles(&trace->bvh, triangle_bvh, 0);
    uint32_t listed[KB_BATCH_SWEEPS + KB_MAX_LANES] = {0}, count = 0;
    for (uint32_t i = 0; i < batch->count; i++) {
        kb_ray_slot *slot = &trace->slots[i];
        slot->ray.t_max = batch->shapes[i].distance;
        slot->ray.depth = 1;
        slot->stack[0] = trace->bvh.index_mask;
        listed[count] = i << KB_WORK_SHIFT | trace->bvh.root;
        count += !to->mesh || sees_mesh(&batch->shapes[i], to->mesh);
    }
    trace->at_nodes.count = trace->at_leaves.count = trace->overflowed.count = 0;
    kernels->sort_by_kind(trace, listed, count);
    while (trace->at_nodes.count + trace->at_leaves.count > 0) {
        kb_work_list *list = trace->at_nodes.count > 0 ? &trace->at_nodes : &trace->at_leaves;
        const uint32_t taken = list->count;
        if (list == &trace->at_nodes) {
            kernels->visit_nodes(trace, list->items, taken);
        } else {
            test_leaves(batch, to, list);
            kernels->pop_nearer(trace, batch->rays, list->items, taken);
        }
        list->count = 0;
        kernels->sort_by_kind(trace, list->items, taken);
    }
    trace_each(batch, to, trace->overflowed.items, trace->overflowed.count, take_primitive);
}

static void traverse_meshes(kb_sweep_batch *batch) {
    const kb_mesh_store *meshes = batch->scene->meshes;
    const bool interleaved = meshes->instances.count <= MOST_INTERLEAVED_MESHES;
    for (size_t i = 0; interleaved && i < meshes->instances.count; i++) {
        const kb_mesh_instance *instance = &meshes->instances.at[i];
        const target to = mesh_target(instance);
        if (instance->moved)
            trace_each(batch, &to, NULL, batch->count, take_primitive);
        else if (instance->mesh->sah_bvh.leaf_count > 0)
            interleave(batch, &to, &instance->mesh->sah_bvh);
    }
    if (!interleaved) {
        target top = {0};
        kb_view_aabbs(&top.bvh, batch->scene->mesh_bvh, 0);
        trace_each(batch, &top, NULL, batch->count, take_mesh);
    }
}

// The triangles come first. They are as a rule the level, which shortens most sweeps.
void kb_traverse_sweeps(kb_sweep_batch *batch) {
    const kb_scene *scene = batch->scene;
    batch->trace.any_hit = false;
    batch->queue.count = 0;
    for (uint32_t i = 0; i < batch->count; i++)
        prepare_slot(&batch->trace.slots[i].ray, &batch->shapes[i]);
    if (scene->meshes)
        traverse_meshes(batch);
    for (uint32_t i = scene->part_count; i-- > 0;) {
        const kb_scene_part *part = &scene->parts[i];
        const bool of_triangles = part->range == KB_TRIANGLE_IDS;
        target to = {.solids = of_triangles ? NULL : part, .triangles = scene->triangles};
        kb_view_aabbs(&to.bvh, part->bvh, 0);
        interleave(batch, &to, of_triangles ? scene->triangle_bvh : NULL);
    }
}
