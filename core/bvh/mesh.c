#include "bvh/mesh.h"

#include "geometry/bounds.h"

#include <string.h>

enum {
    TRIANGLES_PER_JOB = 4096
};

// As kb_index places its meshes, so that a world and a kb_index give the same bits.
static kb_transform triangle_transform(kb_vec3 position, kb_quat rotation) {
    return (kb_transform){position, kb_quat_axes(kb_quat_normalize(rotation))};
}

typedef struct bake_job {
    const kb_placed_mesh *placed;
    kb_transform transform;
    kb_triangle *triangles;
    atomic_bool all_have_area;
} bake_job;

static bool fill_aabbs(const void *context, const kb_aabb_columns *items, uint32_t begin,
                       uint32_t end) {
    const bake_job *job = context;
    for (uint32_t i = begin; i < end; i++) {
        kb_vec3 corners[3];
        kb_transform_corners(&job->placed->mesh, &job->transform, i, corners);
        kb_aabb aabb = kb_triangle_aabb(corners[0], corners[1], corners[2]);
        kb_set_aabb(items, i, kb_aabb_low(&aabb), kb_aabb_high(&aabb));
    }
    return true;
}

static void bake_triangles(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    bake_job *job = context;
    const kb_placed_mesh *placed = job->placed;
    bool all_have_area = true;
    for (uint32_t i = begin; i < end; i++) {
        job->triangles[i] =
            kb_make_triangle(&placed->mesh, &job->transform, i, placed->body, placed->layer);
        all_have_area &= job->triangles[i].has_area;
    }
    if (!all_have_area)
        atomic_store(&job->all_have_area, false);
}

// The build takes leaves in runs, and the end of the last run is empty.
static uint32_t leaves_in_use(const kb_bvh *bvh) {
    uint32_t count = bvh->leaf_count;
    while (kb_child_count(bvh, bvh->first_leaf + count - 1) == 0)
        count--;
    return count;
}

// Copies the nodes that are in use, with the leaves directly after the inner nodes.
static void pack_nodes(kb_bvh *to, const kb_bvh *from) {
    const uint32_t shift = from->first_leaf - to->first_leaf;
    to->root = from->root >= from->first_leaf ? from->root - shift : from->root;
    for (uint32_t node = 0; node < to->node_limit; node++) {
        uint32_t source = node < to->first_leaf ? node : node + shift;
        memcpy(kb_bvh_node(to, node), kb_bvh_node(from, source),
               kb_node_floats(to) * sizeof(float));
        *kb_node_aabb(to, node) = *kb_node_aabb(from, source);
        kb_aabb_columns children = kb_node_columns(to, node);
        for (uint32_t lane = 0; node < to->first_leaf && lane < to->width; lane++)
            if (kb_child_at(&children, lane) >= from->first_leaf)
                children.column[KB_CHILD][lane] =
                    kb_bits_float(kb_child_at(&children, lane) - shift);
    }
}

static uint64_t identity_of(const kb_placed_mesh *placed) {
    const kb_mesh *mesh = &placed->mesh;
    const uint32_t numbers[] = {placed->body, placed->layer};
    uint64_t hash = kb_checksum(0, numbers, sizeof numbers);
    hash = kb_checksum(hash, &placed->position, sizeof placed->position);
    hash = kb_checksum(hash, &placed->rotation, sizeof placed->rotation);
    hash = kb_checksum(hash, mesh->vertices, mesh->vertex_count * sizeof(kb_vec3));
    return kb_checksum(hash, mesh->indices, mesh->triangle_count * sizeof(uint32_t[3]));
}

// The parts of the allocation, in order. Each starts on a cache line.
enum {
    HEADER,
    TRIANGLES,
    NODES,
    NODE_AABBS,
    VERTICES,
    INDICES,
    PARTS
};

kb_status kb_create_mesh(kb_mesh_builder *builder, const kb_runtime *runtime,
                         const kb_placed_mesh *placed, kb_shared_mesh **created) {
    const kb_mesh *given = &placed->mesh;
    const kb_bvh *built = &builder->bvh;
    KB_ASSERT(given->triangle_count > 0);
    bake_job job = {placed, triangle_transform(placed->position, placed->rotation), NULL, true};
    KB_TRY(kb_build_bvh(&builder->bvh, runtime, &builder->scratch,
                        (kb_aabb_source){given->triangle_count, fill_aabbs, &job}));

    const uint32_t leaves = leaves_in_use(built), nodes = built->inner_count + leaves;
    const size_t sizes[PARTS] = {[HEADER] = sizeof(kb_shared_mesh),
                                 [TRIANGLES] = given->triangle_count * sizeof(kb_triangle),
                                 [NODES] = nodes * kb_node_floats(built) * sizeof(float),
                                 [NODE_AABBS] = nodes * sizeof(kb_aabb),
                                 [VERTICES] = given->vertex_count * sizeof(kb_vec3),
                                 [INDICES] = given->triangle_count * sizeof(uint32_t[3])};
    size_t starts[PARTS + 1] = {0};
    for (int part = 0; part < PARTS; part++)
        starts[part + 1] = starts[part] + kb_round_up(sizes[part], KB_CACHE_LINE);
    char *memory = runtime->allocator.allocate(runtime->allocator.self, starts[PARTS]);
    if (!memory)
        return KB_OUT_OF_MEMORY;

    job.triangles = (kb_triangle *)(memory + starts[TRIANGLES]);
    kb_run(runtime, given->triangle_count, TRIANGLES_PER_JOB, bake_triangles, &job);
    const kb_transform no_transform = {.axes = kb_quat_axes(kb_no_rotation())};
    kb_shared_mesh *mesh = (kb_shared_mesh *)memory;
    *mesh = (kb_shared_mesh){.bvh = {.width = built->width,
                                     .item_count = built->item_count,
                                     .inner_count = built->inner_count,
                                     .first_leaf = built->inner_count,
                                     .leaf_count = leaves,
                                     .node_limit = nodes},
                             .triangles = job.triangles,
                             .baked = *placed,
                             .local_aabb = kb_corners_aabb(given, &no_transform),
                             .cross_section = built->cross_section,
                             .all_have_area = job.all_have_area,
                             .identity = identity_of(placed),
                             .size = starts[PARTS],
                             .references = 1};
    mesh->bvh.nodes.at = (float *)(memory + starts[NODES]);
    mesh->bvh.aabbs.at = (kb_aabb *)(memory + starts[NODE_AABBS]);
    pack_nodes(&mesh->bvh, built);
    mesh->baked.mesh.vertices = memcpy(memory + starts[VERTICES], given->vertices, sizes[VERTICES]);
    mesh->baked.mesh.indices = memcpy(memory + starts[INDICES], given->indices, sizes[INDICES]);
    kb_status status = kb_build_sah_bvh(&mesh->sah_bvh, runtime, &builder->sah_scratch,
                                        mesh->triangles, given->triangle_count);
    kb_measure_gain(&mesh->sah_bvh, &mesh->bvh);
    if (status == KB_OK)
        *created = mesh;
    else
        kb_release_mesh(mesh, runtime);
    return status;
}

void kb_free_mesh_builder(kb_mesh_builder *builder, const kb_runtime *runtime) {
    kb_free_bvh(&builder->bvh, runtime);
    kb_free_build_scratch(&builder->scratch, runtime);
    kb_free_sah_scratch(&builder->sah_scratch, runtime);
}

bool kb_can_share_meshes(const kb_runtime *a, const kb_runtime *b) {
    return a->allocator.allocate == b->allocator.allocate &&
           a->allocator.release == b->allocator.release && a->allocator.self == b->allocator.self &&
           kb_bvh_width(a->isa) == kb_bvh_width(b->isa);
}

void kb_retain_mesh(kb_shared_mesh *mesh) {
    atomic_fetch_add_explicit(&mesh->references, 1, memory_order_relaxed);
}

void kb_release_mesh(kb_shared_mesh *mesh, const kb_runtime *runtime) {
    if (atomic_fetch_sub_explicit(&mesh->references, 1, memory_order_acq_rel) != 1)
        return;
    KB_FREE_ARRAY(runtime, mesh->sah_bvh.floats);
    kb_release(runtime, mesh, mesh->size);
}

static float local_magnitude(const kb_shared_mesh *mesh) {
    return kb_max(kb_magnitude(kb_aabb_low(&mesh->local_aabb)),
                  kb_magnitude(kb_aabb_high(&mesh->local_aabb)));
}

// Many times the rounding of a corner at this position, plus the enlargement of any triangle's
// AABB.
static float epsilon_at(const kb_shared_mesh *mesh, float position) {
    const kb_aabb *local = &mesh->local_aabb;
    return (position + 4 * local_magnitude(mesh)) * (4 * KB_POSITION_PADDING) +
           kb_magnitude(kb_sub(kb_aabb_high(local), kb_aabb_low(local))) * (2 * KB_SIZE_PADDING);
}

kb_aabb kb_enlarged_mesh_aabb(const kb_mesh_instance *instance) {
    return kb_enlarge_aabb(&instance->aabb,
                           epsilon_at(instance->mesh, kb_magnitude(instance->transform.position)));
}

// The search for one side of the AABB: the greatest value of sign · coordinate over all corners.
typedef struct extreme_search {
    const kb_mesh_instance *instance;
    kb_transform transform;
    int axis;
    float sign;
    float best;
    float limit; // no corner can exceed it
} extreme_search;

static float value_of(const extreme_search *search, kb_vec3 vertex) {
    kb_vec3 point = kb_transform_point(&search->transform, vertex);
    const float coordinates[3] = {point.x, point.y, point.z};
    return search->sign * coordinates[search->axis];
}

// Rounding is monotonic, so the corners of the local AABB give an exact limit. It ends the search
// early on a flat mesh, where every triangle ties.
static float limit_of(const extreme_search *search) {
    const kb_aabb *local = &search->instance->mesh->local_aabb;
    float limit = -INFINITY;
    for (int i = 0; i < 8; i++) {
        kb_vec3 corner = {(i & 1 ? local->high : local->low)[0],
                          (i & 2 ? local->high : local->low)[1],
                          (i & 4 ? local->high : local->low)[2]};
        limit = kb_max(limit, value_of(search, corner));
    }
    return limit;
}

// Takes the children in order of their upper bounds, until none can improve on the best.
// NOLINTNEXTLINE(misc-no-recursion): the build bounds the depth
static void search_node(extreme_search *search, uint32_t node) {
    const kb_shared_mesh *mesh = search->instance->mesh;
    const kb_bvh *bvh = &mesh->bvh;
    const uint32_t count = kb_child_count(bvh, node);
    float moved[KB_AABB_COLUMNS * KB_MAX_LANES];
    kb_move_node(bvh, node, &search->instance->motion, moved);
    float *bounds = moved + ((search->sign > 0 ? KB_HIGH : KB_LOW) + search->axis) * bvh->width;
    while (search->best < search->limit) {
        uint32_t next = 0;
        for (uint32_t lane = 1; lane < count; lane++)
            next = search->sign * bounds[lane] > search->sign * bounds[next] ? lane : next;
        if (search->sign * bounds[next] <= search->best)
            return;
        bounds[next] = -search->sign * INFINITY;
        size_t child = kb_float_bits(moved[KB_CHILD * bvh->width + next]);
        if (node < bvh->first_leaf) {
            search_node(search, (uint32_t)child);
            continue;
        }
        const kb_mesh *source = &mesh->baked.mesh;
        for (size_t i = 3 * child; i < 3 * child + 3; i++)
            search->best =
                kb_max(search->best, value_of(search, source->vertices[source->indices[i]]));
    }
}

static float extreme(const kb_mesh_instance *instance, kb_transform transform, int axis,
                     float sign) {
    extreme_search search = {instance, transform, axis, sign, -INFINITY, 0};
    search.limit = limit_of(&search);
    search_node(&search, instance->mesh->bvh.root);
    return sign * search.best;
}

static bool is_baked_pose(const kb_placed_mesh *baked, kb_vec3 position, kb_quat rotation) {
    const kb_vec3 p = baked->position;
    const kb_quat q = baked->rotation;
    const float before[] = {p.x, p.y, p.z, q.x, q.y, q.z, q.w};
    const float after[] = {position.x, position.y, position.z, rotation.x,
                           rotation.y, rotation.z, rotation.w};
    bool same = true;
    for (size_t i = 0; i < sizeof before / sizeof *before; i++)
        same &= kb_float_bits(before[i]) == kb_float_bits(after[i]);
    return same;
}

kb_mesh_instance kb_place_mesh_loosely(kb_shared_mesh *mesh, kb_vec3 position, kb_quat rotation) {
    const kb_transform baked = triangle_transform(mesh->baked.position, mesh->baked.rotation);
    const kb_transform present = triangle_transform(position, rotation);
    // The baked rotation is undone, and then the present one is applied.
    const kb_axes turn = {kb_to_world(present.axes, kb_to_local(baked.axes, kb_v3(1, 0, 0))),
                          kb_to_world(present.axes, kb_to_local(baked.axes, kb_v3(0, 1, 0))),
                          kb_to_world(present.axes, kb_to_local(baked.axes, kb_v3(0, 0, 1)))};
    kb_mesh_instance instance = {
        .mesh = mesh,
        .moved = !is_baked_pose(&mesh->baked, position, rotation),
        .transform = present,
        .rotation = rotation,
        .motion = {baked.position,
                   {position, turn},
                   epsilon_at(mesh, kb_magnitude(baked.position) + kb_magnitude(position))}};
    const kb_vec3 low = kb_aabb_low(&mesh->local_aabb), high = kb_aabb_high(&mesh->local_aabb);
    const kb_vec3 centre = kb_transform_point(&present, kb_scale(kb_add(low, high), 0.5F));
    const kb_vec3 half = kb_box_half_aabb(present.axes, kb_scale(kb_sub(high, low), 0.5F));
    instance.aabb = kb_make_aabb(kb_sub(centre, half), kb_add(centre, half));
    return instance;
}

kb_aabb kb_tight_mesh_aabb(const kb_mesh_instance *instance) {
    kb_aabb tight = instance->tight;
    if (instance->has_tight)
        return tight;
    const kb_transform body = {instance->transform.position, kb_quat_axes(instance->rotation)};
    for (int axis = 0; axis < 3; axis++) {
        tight.low[axis] = extreme(instance, body, axis, -1);
        tight.high[axis] = extreme(instance, body, axis, 1);
    }
    return tight;
}

kb_mesh_instance kb_place_mesh(kb_shared_mesh *mesh, kb_vec3 position, kb_quat rotation) {
    kb_mesh_instance instance = kb_place_mesh_loosely(mesh, position, rotation);
    instance.aabb = instance.tight = kb_tight_mesh_aabb(&instance);
    instance.has_tight = true;
    return instance;
}
