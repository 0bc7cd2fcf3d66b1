// The kernels of single.h, with one child of a node, or one triangle of a leaf, in each lane.
// single_scalar.c is the twin.
#include "bvh/moved_lanes.h"
#include "raycast/single.h"
#include "raycast/trace_lanes.h"
#include "raycast/triangle_rows.h"

#define ALL_CHILDREN ((1U << KB_WIDTH) - 1)

typedef enum bvh_kind {
    TRIANGLES,
    AABBS,
    MOVED_AABBS
} bvh_kind;

// ---- The stack ----

typedef struct key_row {
    kb_ints keys[VECTORS];
} key_row;

// In every lane.
KB_INLINE kb_ints least_key(const key_row *row) {
    kb_ints least = row->keys[0];
    for (size_t v = 1; v < VECTORS; v++)
        least = kb_unsigned_min(least, row->keys[v]);
    return kb_least_in_all_lanes(least);
}

// Writes the row with one key struck out, and says whether it has any left.
KB_INLINE bool strike_out(key_row *to, const key_row *row, kb_ints key) {
    uint32_t struck = 0;
    for (size_t v = 0; v < VECTORS; v++) {
        to->keys[v] =
            kb_or_where(kb_ints_equal(row->keys[v], key), row->keys[v], kb_splat_int(MISSED));
        struck |= kb_sign_bits((kb_floats)to->keys[v]) << v * KB_LANES;
    }
    return struck != ALL_CHILDREN;
}

// Gives the next index that the ray enters before t_max, or the index mask if there is none.
KB_INLINE size_t pop_nearest(key_row *stack, size_t *depth, float t_max, uint32_t index_mask) {
    for (; *depth > 0; --*depth) {
        key_row *top = &stack[*depth - 1];
        const kb_ints least = least_key(top);
        if (least[0] <= (kb_float_bits(t_max) | index_mask)) {
            *depth -= !strike_out(top, top, least);
            return least[0] & index_mask;
        }
    }
    return index_mask;
}

// ---- Nodes ----

// A node, or a leaf of AABBs. That of a moved BVH is made in `moved`.
KB_INLINE const float *node_at(const kb_traced_bvh *bvh, size_t index, float *moved,
                               bvh_kind kind) {
    if (kind != MOVED_AABBS)
        return bvh->nodes + index * KB_NODE_FLOATS;
    kb_move_node_in_lanes(bvh->nodes + index * KB_NODE_FLOATS, bvh->motion, moved);
    return moved;
}

// Whether the child is a node or a leaf cannot be predicted, so this selects with a mask.
KB_INLINE void prefetch_child(const kb_traced_bvh *bvh, const float *node, size_t lane) {
    const size_t index = kb_float_bits(node[KB_CHILD * KB_WIDTH + lane]);
    const size_t leaves_before = (index - bvh->first_leaf) & -(size_t)(index > bvh->first_leaf);
    prefetch(bvh->nodes + index * KB_NODE_FLOATS + leaves_before * (LEAF_FLOATS - KB_NODE_FLOATS),
             KB_NODE_FLOATS);
}

// Pushes the children that the ray touches, but for the nearest, which becomes the index. Returns
// false if there are none.
KB_INLINE bool visit_node(const kb_traced_bvh *bvh, const kb_traced_ray *ray, size_t *index,
                          key_row *stack, size_t *depth, bvh_kind kind) {
    float moved[KB_NODE_FLOATS];
    const float *node = node_at(bvh, *index, moved, kind);
    key_row row;
    uint32_t touched = ALL_CHILDREN;
    for (size_t v = 0; v < VECTORS; v++) {
        kb_ints entry;
        const kb_mask missed = misses_child(node + v * KB_LANES, ray, &entry);
        touched ^= kb_mask_bits(missed) << v * KB_LANES;
        row.keys[v] =
            kb_or_where(missed, (entry & ~bvh->index_mask) | kb_children(node + v * KB_LANES),
                        kb_splat_int(MISSED));
    }
    if (touched == 0)
        return false;
    const kb_ints least = least_key(&row);
    *index = least[0] & bvh->index_mask;
    KB_ASSERT(*depth < KB_MOST_LEVELS);
    strike_out(&stack[*depth], &row, least);
    *depth += (touched & (touched - 1)) != 0;
    if (kind == TRIANGLES) { // a ray seldom touches more than two
        prefetch_child(bvh, node, (size_t)__builtin_ctz(touched));
        prefetch_child(bvh, node, (size_t)(31 - __builtin_clz(touched)));
    }
    return true;
}

// ---- Leaves ----

KB_INLINE kb_wide3 load_vectors(const float *lanes) {
    return (kb_wide3){kb_load(lanes), kb_load(lanes + KB_WIDTH), kb_load(lanes + 2 * KB_WIDTH)};
}

KB_INLINE kb_mask may_reach_plane(const float *lanes, const float *details, const kb_ray *given,
                                  const kb_traced_ray *ray) {
    const kb_wide3 normal = load_vectors(details);
    const kb_wide3 corner = kb_wide_sub(load_vectors(lanes), kb_wide_splat(given->origin));
    const kb_floats slope = kb_approximate_dot(normal, kb_wide_splat(given->direction));
    const kb_floats distance = kb_flip(kb_approximate_dot(normal, corner), slope);
    const kb_floats error = kb_splat(ray->leaf_error) * KB_PLANE_ERRORS;
    return kb_and(kb_less_equal(-error, distance),
                  kb_less_equal(distance, kb_approximate_multiply_add(
                                              kb_lanes_abs(slope), kb_splat(ray->t_max), error)));
}

// A bit for each primitive of the leaf that the ray may hit.
KB_INLINE uint32_t find_candidates(const float *leaf, const float *details, const kb_ray *given,
                                   const kb_traced_ray *ray, bvh_kind kind) {
    uint32_t found = 0;
    for (size_t lane = 0; lane < KB_WIDTH; lane += KB_LANES)
        found |= kb_mask_bits(kind == TRIANGLES
                                  ? kb_and(may_hit_triangle(leaf + lane, ray),
                                           may_reach_plane(leaf + lane, details + lane, given, ray))
                                  : may_hit_aabb(leaf + lane, ray))
                 << lane;
    return found;
}

typedef struct tester {
    kb_candidate_fn *test;
    void *context;
    bool any_hit;
} tester;

KB_INLINE kb_row load_row(const float *lane) {
    return (kb_row){lane[0], lane[KB_WIDTH], lane[2 * KB_WIDTH], lane[2 * KB_WIDTH]};
}

// The test, and the usual case of update_from_triangle in intersect.c. Returns false to end the
// traversal.
KB_INLINE bool test_triangle(const kb_traced_bvh *bvh, kb_ray *ray, const float *lane,
                             const float *details, uint32_t index, tester by) {
    const uint32_t owner = kb_float_bits(details[KB_DETAIL_OWNER * KB_WIDTH]);
    const uint32_t layer = owner >> 24, body = owner % KB_MAX_ITEMS;
    const kb_triangle_rows rows = {load_row(lane), load_row(lane + 3 * KB_WIDTH),
                                   load_row(lane + 6 * KB_WIDTH), load_row(details)};
    kb_hit hit;
    if (!kb_intersect_triangle_by_rows(ray, rows, body, &hit))
        return true;
    if (__builtin_expect(hit.t_interior == KB_DEGENERATE || !(hit.t < ray->closest.t) ||
                             !(ray->layers >> layer & 1) || body == ray->skip,
                         0))
        return by.test(by.context, index);
    // A copy of `hit` would load its second row whole, and so wait for four separate stores.
    const kb_row times = {hit.t, hit.t, hit.epsilon, kb_bits_float(bvh->first_id + index)};
    memcpy(&ray->closest, &hit, sizeof(kb_row));
    kb_row_store(KB_ROW_OF(ray, kb_ray, closest.t), times);
    ray->closest_interior = ray->closest;
    ray->t_max = hit.t;
    return !by.any_hit;
}

// ---- The traversal ----

KB_INLINE void traverse(const kb_traced_bvh *view, kb_ray *given, tester by, bvh_kind kind) {
    // No store can change this copy, so it stays in registers.
    const kb_traced_bvh copy = *view, *bvh = &copy;
    kb_traced_ray ray;
    prepare(&ray, bvh, given);
    key_row stack[KB_MOST_LEVELS];

    for (size_t depth = 0, index = bvh->root; index != bvh->index_mask;
         index = pop_nearest(stack, &depth, ray.t_max, bvh->index_mask)) {
        __asm__("" : "+m"(ray)); // broadcasts from memory are cheaper than vectors kept over calls
        while (index < bvh->first_leaf && visit_node(bvh, &ray, &index, stack, &depth, kind))
            continue;
        if (index < bvh->first_leaf)
            continue;
        float moved[KB_NODE_FLOATS];
        const float *leaf = kind == TRIANGLES
                                ? bvh->triangle_leaves + (index - bvh->first_leaf) * LEAF_FLOATS
                                : node_at(bvh, index, moved, kind);
        const float *details = kind == TRIANGLES ? kb_details_of(bvh, index, KB_WIDTH) : NULL;
        const float *names = leaf + (kind == TRIANGLES ? KB_LEAF_LABEL : KB_CHILD) * KB_WIDTH;
        for (uint32_t found = find_candidates(leaf, details, given, &ray, kind); found;
             found &= found - 1) {
            const int lane = __builtin_ctz(found);
            const uint32_t primitive = kb_work_target(kb_float_bits(names[lane]));
            if (!(kind == TRIANGLES
                      ? test_triangle(bvh, given, leaf + lane, details + lane, primitive, by)
                      : by.test(by.context, primitive)))
                return;
            ray.t_max = fabsf(given->t_max);
        }
    }
}

// Only a BVH of triangles writes to the ray.
static void trace_aabbs(const kb_traced_bvh *bvh, const kb_ray *ray, kb_candidate_fn *test,
                        void *context) {
    const tester by = {test, context, false};
    if (bvh->moved)
        traverse(bvh, (kb_ray *)ray, by, MOVED_AABBS);
    else
        traverse(bvh, (kb_ray *)ray, by, AABBS);
}

static void trace_triangles(const kb_traced_bvh *bvh, kb_ray *ray, bool any_hit,
                            kb_candidate_fn *test, void *context) {
    traverse(bvh, ray, (tester){test, context, any_hit}, TRIANGLES);
}

const kb_single_kernels KB_KERNELS(kb_single_kernels) = {trace_aabbs, trace_triangles};
