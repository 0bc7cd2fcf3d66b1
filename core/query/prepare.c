// Makes and checks queries, and prepares a batch of them for the traversal and the overlap tests.
#include "query/query.h"

kb_query kb_sphere_query(kb_vec3 position, float radius) {
    return (kb_query){.shape = KB_SHAPE_SPHERE,
                      .position = position,
                      .radius = radius,
                      .rotation = kb_no_rotation(),
                      .layers = KB_ALL_LAYERS};
}

kb_query kb_box_query(kb_vec3 position, kb_vec3 half_extents, kb_quat rotation) {
    return (kb_query){.shape = KB_SHAPE_BOX,
                      .position = position,
                      .half_extents = half_extents,
                      .rotation = rotation,
                      .layers = KB_ALL_LAYERS};
}

kb_query kb_convex_query(kb_convex convex) {
    return (kb_query){convex.shape,    convex.position, convex.radius,      convex.half_extents,
                      convex.rotation, KB_ALL_LAYERS,   convex.half_height, convex.hull};
}

static kb_status place_query(const kb_query *query, kb_placed_form *placed) {
    const kb_convex convex = {query->shape,        query->radius, query->half_height,
                              query->half_extents, query->hull,   query->position,
                              query->rotation};
    return kb_place_convex(&convex, placed);
}

static inline kb_status check_query(const kb_query *query) {
    const kb_vec3 far = kb_abs(query->position), half = query->half_extents;
    if (query->shape == KB_SHAPE_SPHERE && query->radius >= 0 &&
        far.x + far.y + far.z + query->radius <= KB_MAX_COORDINATE)
        return KB_OK; // most queries, in few instructions
    if (kb_is_general(query->shape))
        return place_query(query, &(kb_placed_form){0});
    bool valid = query->shape == KB_SHAPE_SPHERE
                     ? isfinite(query->radius) && query->radius >= 0
                     : query->shape == KB_SHAPE_BOX && kb_is_finite(half) && half.x >= 0 &&
                           half.y >= 0 && half.z >= 0 && kb_is_rotation(query->rotation);
    return valid ? kb_check_point(query->position) : KB_INVALID_ARGUMENT;
}

static void set_aabb(kb_aabb *aabb, kb_vec3 position, kb_vec3 half_aabb) {
    float epsilon =
        kb_magnitude(position) * KB_POSITION_PADDING + kb_magnitude(half_aabb) * KB_SIZE_PADDING;
    half_aabb = kb_add(half_aabb, kb_v3(epsilon, epsilon, epsilon));
    kb_set_query_aabb(aabb, kb_sub(position, half_aabb), kb_add(position, half_aabb));
}

// A capsule or a hull gets the record of the box that holds it.
static kb_query_kind prepare_box(const kb_query *query, kb_query_worker *worker, uint32_t i) {
    kb_placed_form placed = {{query->half_extents, KB_SHAPE_BOX, NULL},
                             {query->position, kb_quat_normalize(query->rotation)}};
    if (query->shape != KB_SHAPE_BOX)
        (void)place_query(query, &placed); // it has been checked
    const kb_axes axes = kb_quat_axes(placed.pose.rotation);
    const kb_vec3 centre = placed.pose.position, half = placed.form.size;
    worker->records[i].solid =
        (kb_solid){centre, query->layers, {{axes.x, half.x}, {axes.y, half.y}, {axes.z, half.z}}};
    worker->records[i].radius = -1;
    worker->forms[i] = placed.form;
    set_aabb(&worker->aabbs[i], centre, kb_box_half_aabb(axes, half));
    return query->shape == KB_SHAPE_BOX ? KB_BOX_QUERY : KB_GENERAL_QUERY;
}

// The list of meshes is searched with AABBs, so every query then needs one.
static kb_query_kind prepare_query(const kb_query *query, bool needs_aabb, kb_query_worker *worker,
                                   uint32_t i) {
    if (query->shape != KB_SHAPE_SPHERE)
        return prepare_box(query, worker, i);
    kb_query_record *record = &worker->records[i];
    record->solid.centre = query->position;
    record->solid.tag = query->layers;
    record->radius = query->radius;
    // The rounding errors of three axes add up, so this epsilon is larger than that of an AABB.
    const kb_vec3 far = kb_abs(query->position);
    const float radius = query->radius * (1 + 2 * KB_SIZE_PADDING) +
                         (far.x + far.y + far.z) * (2 * KB_POSITION_PADDING);
    worker->spheres[i] = (kb_traversal_sphere){query->position, radius * radius};
    const bool extreme = radius < 1e-15F || radius > 1e15F;
    if (extreme || needs_aabb)
        set_aabb(&worker->aabbs[i], query->position,
                 kb_v3(query->radius, query->radius, query->radius));
    return extreme ? KB_EXTREME_SPHERE_QUERY : KB_SPHERE_QUERY;
}

kb_status kb_check_queries(const kb_query *queries, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        KB_TRY(check_query(&queries[i]));
    return KB_OK;
}

bool kb_prepare_queries(kb_query_worker *worker, const kb_query *queries, uint32_t count,
                        bool needs_aabbs) {
    memset(worker->kind_counts, 0, sizeof worker->kind_counts);
    for (uint32_t i = 0; i < count; i++) {
        if (check_query(&queries[i]) != KB_OK)
            return false;
        kb_query_kind kind = prepare_query(&queries[i], needs_aabbs, worker, i);
        worker->of_kind[kind][worker->kind_counts[kind]++] = i;
    }
    return true;
}
