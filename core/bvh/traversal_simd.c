#include "bvh/node_lanes.h"
#include "bvh/traversal.h"

// Takes the probe's bits in the vector unit, which spares a move from an integer register.
KB_INLINE kb_ints visits_of(const uint32_t *visit, kb_ints children) {
    __asm__("" : "+r"(visit));
    return (kb_splat_int(*visit) & ~KB_WORK_TARGET) | children;
}

// Narrows [entry, exit] to one axis's slabs. Letting the ray's sign pick each column would save a
// minimum and a maximum, but those loads would wait for other loads, which costs more.
KB_INLINE void clip(const float *lanes, size_t axis, float inverse, float low_bias, float high_bias,
                    kb_floats *entry, kb_floats *exit) {
    kb_floats low = kb_approximate_multiply_subtract(kb_load(lanes + (KB_LOW + axis) * KB_WIDTH),
                                                     kb_splat(inverse), kb_splat(low_bias));
    kb_floats high = kb_approximate_multiply_subtract(kb_load(lanes + (KB_HIGH + axis) * KB_WIDTH),
                                                      kb_splat(inverse), kb_splat(high_bias));
    *entry = kb_lanes_max(kb_lanes_min(low, high), *entry);
    *exit = kb_lanes_min(kb_lanes_max(low, high), *exit);
}

KB_INLINE kb_mask ray_touches(const float *lanes, const kb_traversal_ray *ray) {
    kb_floats entry = kb_splat(ray->from), exit = kb_splat(ray->to);
    clip(lanes, 0, ray->inverse.x, ray->low_bias.x, ray->high_bias.x, &entry, &exit);
    clip(lanes, 1, ray->inverse.y, ray->low_bias.y, ray->high_bias.y, &entry, &exit);
    clip(lanes, 2, ray->inverse.z, ray->low_bias.z, ray->high_bias.z, &entry, &exit);
    return kb_less_equal(entry, exit);
}

typedef enum visit_kind {
    BOXES,
    RAYS,
    RAYS_IN_LEAVES
} visit_kind;

KB_INLINE kb_mask probe_touches(const float *lanes, const void *probe, kb_ints mark,
                                visit_kind kind) {
    if (kind == BOXES) {
        const kb_aabb *box = probe;
        return kb_children_touch(lanes, box->low, box->high, 1);
    }
    const kb_traversal_ray *ray = probe;
    kb_mask touch = ray_touches(lanes, ray);
    if (kind == RAYS)
        return touch;
    return kb_and_not(touch, kb_ints_equal(kb_children(lanes) | mark, kb_splat_int(ray->skip)));
}

// A visit is a long chain: find its records, test, pack. So each turn of the loop finds the next
// visit's records, tests this one, and packs the last.
KB_INLINE uint32_t *expand(const kb_bvh *tree, const char *probes, const uint32_t *visits,
                           uint32_t count, uint32_t *end, visit_kind kind) {
    const float *nodes = tree->nodes.data;
    const kb_ints mark = kb_splat_int(tree->mark);
    const size_t probe_size = kind == BOXES ? sizeof(kb_aabb) : sizeof(kb_traversal_ray);
    size_t next_probe = kb_work_query(visits[0]) * probe_size;
    size_t next_node = kb_work_target(visits[0]) * KB_NODE_FLOATS;
    kb_mask last_touch = kb_first_lanes(0);
    kb_ints last_visits = kb_splat_int(0);
    for (size_t i = 0; i < count; i++) {
        const void *probe = probes + next_probe;
        const float *node = nodes + next_node;
        next_probe = kb_work_query(visits[i + 1]) * probe_size; // or the list's slack
        next_node = kb_work_target(visits[i + 1]) * KB_NODE_FLOATS;
        __asm__("" : "+r"(next_probe), "+r"(next_node)); // or the compiler would put it off
        for (size_t lane = 0; lane < KB_WIDTH; lane += KB_LANES) {
            kb_ints children = kb_children(node + lane);
            kb_mask touch = probe_touches(node + lane, probe, mark, kind);
            end = kb_append_few(end, last_touch, last_visits);
            last_touch = touch;
            last_visits = visits_of(&visits[i], children);
        }
    }
    return kb_append_few(end, last_touch, last_visits);
}

static uint32_t *expand_boxes(const kb_bvh *tree, const void *probes, const uint32_t *visits,
                              uint32_t count, uint32_t *end) {
    return expand(tree, probes, visits, count, end, BOXES);
}

static uint32_t *expand_rays(const kb_bvh *tree, const void *probes, const uint32_t *visits,
                             uint32_t count, uint32_t *end) {
    return expand(tree, probes, visits, count, end, RAYS);
}

static uint32_t *expand_rays_in_leaves(const kb_bvh *tree, const void *probes,
                                       const uint32_t *visits, uint32_t count, uint32_t *end) {
    return expand(tree, probes, visits, count, end, RAYS_IN_LEAVES);
}

static uint32_t sort_visits(const uint32_t *visits, uint32_t count, uint32_t first_leaf,
                            uint32_t *inner, uint32_t *leaves) {
    uint32_t *leaves_end = leaves;
    for (uint32_t i = 0; i < count; i += KB_LANES) {
        kb_ints visit = kb_load_ints(visits + i);
        kb_mask used = kb_first_lanes(count - i);
        kb_mask is_inner = kb_ints_less(visit & KB_WORK_TARGET, kb_splat_int(first_leaf));
        inner = kb_append(inner, kb_and(used, is_inner), visit);
        leaves_end = kb_append(leaves_end, kb_and_not(used, is_inner), visit);
    }
    return (uint32_t)(leaves_end - leaves);
}

const kb_traversal_kernels KB_KERNELS(kb_traversal_kernels) = {expand_boxes, expand_rays,
                                                               expand_rays_in_leaves, sort_visits};
