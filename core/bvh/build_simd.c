// The kernels of build_scalar.c, with a different item in each lane.
#include "bvh/build.h"
#include "bvh/node_lanes.h"
#include "simd/rows.h"

// The coordinates of the items from `at` on. Only the first `room` lanes are read, and others are
// 0.
KB_INLINE kb_floats coordinates(const kb_aabb_columns *items, uint32_t at, uint32_t room,
                                int dimension) {
    float *const *low = items->column + KB_LOW;
    float *const *high = items->column + KB_HIGH;
    if (dimension != KB_BY_SIZE)
        return kb_load_within(low[dimension] + at, room) +
               kb_load_within(high[dimension] + at, room);
    kb_floats sides[3];
    for (int axis = 0; axis < 3; axis++)
        sides[axis] = kb_load_within(high[axis] + at, room) - kb_load_within(low[axis] + at, room);
    return kb_lanes_max(kb_lanes_max(sides[0], sides[1]), sides[2]);
}

// The lowest lane of each of four vectors.
KB_INLINE kb_row lowest_lanes(const kb_floats vectors[4]) {
    kb_floats transposed[4];
    kb_transpose_quads(vectors, transposed);
    return kb_lowest_quad(kb_lanes_min(kb_lanes_min(transposed[0], transposed[1]),
                                       kb_lanes_min(transposed[2], transposed[3])));
}

KB_INLINE void store_extremes(const kb_floats lows[4], const kb_floats highs[4], float low[4],
                              float high[4]) {
    const kb_floats negated[4] = {-highs[0], -highs[1], -highs[2], -highs[3]};
    kb_row_store(low, lowest_lanes(lows));
    kb_row_store(high, -lowest_lanes(negated));
}

// The range has at least a vector of items, so its last vector can overlap the one before.
static void measure(const kb_aabb_columns *items, uint32_t begin, uint32_t count,
                    kb_item_bounds *bounds) {
    uint32_t last = begin + count - KB_LANES;
    kb_floats lows[KB_DIMENSIONS], highs[KB_DIMENSIONS];
    for (int dimension = 0; dimension < KB_DIMENSIONS; dimension++)
        lows[dimension] = highs[dimension] = coordinates(items, last, KB_LANES, dimension);
    for (uint32_t at = begin; at < last; at += KB_LANES) {
        for (int dimension = 0; dimension < KB_DIMENSIONS; dimension++) {
            kb_floats value = coordinates(items, at, KB_LANES, dimension);
            lows[dimension] = kb_lanes_min(lows[dimension], value);
            highs[dimension] = kb_lanes_max(highs[dimension], value);
        }
    }
    store_extremes(lows, highs, bounds->low, bounds->high);
}

KB_INLINE kb_mask lanes_below(const kb_aabb_columns *items, uint32_t at, uint32_t room,
                              int dimension, float pivot) {
    return kb_and(kb_first_lanes(room),
                  kb_less(coordinates(items, at, room, dimension), kb_splat(pivot)));
}

static uint32_t count_below(const kb_aabb_columns *items, uint32_t begin, uint32_t count,
                            int dimension, float pivot) {
    uint32_t below = 0, at = begin, end = begin + count;
    for (; at + KB_LANES < end; at += KB_LANES)
        below += kb_count(lanes_below(items, at, KB_LANES, dimension, pivot));
    return below + kb_count(lanes_below(items, at, end - at, dimension, pivot));
}

// Stream compaction, once for each half: the lanes that go to a half are packed to the front of the
// vector. With goes_left = 1 0 1 0, [a b c d] gives [a c ? ?] and [b d ? ?]. The next store
// overwrites the lanes marked ?, and at the end of a half they are not stored.
KB_INLINE void partition_vector(const float *from, float *to, size_t stride, size_t at,
                                uint32_t room, kb_mask goes_left, size_t left, uint32_t left_room,
                                size_t right, uint32_t right_room) {
    kb_ints to_left = kb_pack_order(goes_left),
            to_right = kb_pack_order(kb_and_not(kb_first_lanes(room), goes_left));
    for (size_t c = 0; c < KB_AABB_COLUMNS; c++, from += stride, to += stride) {
        kb_floats values = kb_load_within(from + at, room);
        kb_store_within(to + left, left_room, kb_reorder(to_left, values));
        kb_store_within(to + right, right_room, kb_reorder(to_right, values));
    }
}

static void partition(const kb_aabb_columns *from, const kb_aabb_columns *to,
                      const kb_partition *part, int dimension, float pivot) {
    const float *source = from->column[0];
    float *target = to->column[0];
    size_t stride = (size_t)(from->column[1] - source);
    uint32_t at = part->begin, left = part->left, right = part->right;
    uint32_t end = at + part->count, left_end = left + part->below,
             right_end = right + part->count - part->below;
    for (; left + KB_LANES <= left_end && right + KB_LANES <= right_end; at += KB_LANES) {
        kb_mask goes_left = lanes_below(from, at, KB_LANES, dimension, pivot);
        partition_vector(source, target, stride, at, KB_LANES, goes_left, left, KB_LANES, right,
                         KB_LANES);
        left += kb_count(goes_left);
        right += KB_LANES - kb_count(goes_left);
    }
    for (; at < end; at += KB_LANES) {
        kb_mask goes_left = lanes_below(from, at, end - at, dimension, pivot);
        partition_vector(source, target, stride, at, end - at, goes_left, left, left_end - left,
                         right, right_end - right);
        left += kb_count(goes_left);
        right += KB_LANES - kb_count(goes_left);
    }
}

static void make_node(const kb_aabb_columns *items, uint32_t begin, uint32_t count, float *node,
                      kb_aabb *aabb) {
    const kb_floats infinity = kb_splat(INFINITY);
    kb_floats lows[4] = {infinity, infinity, infinity, infinity};
    kb_floats highs[4] = {-infinity, -infinity, -infinity, -infinity};
    for (uint32_t lane = 0; lane < KB_WIDTH; lane += KB_LANES) {
        uint32_t skipped = kb_min_u32(lane, count), room = count - skipped;
        kb_mask used = kb_first_lanes(room);
        kb_floats values[KB_AABB_COLUMNS];
        for (int c = 0; c < KB_AABB_COLUMNS; c++)
            values[c] = kb_load_within(items->column[c] + begin + skipped, room);
        for (int axis = 0; axis < 3; axis++) {
            values[KB_LOW + axis] = kb_select(used, values[KB_LOW + axis], infinity);
            lows[axis] = kb_lanes_min(lows[axis], values[KB_LOW + axis]);
            highs[axis] =
                kb_lanes_max(highs[axis], kb_select(used, values[KB_HIGH + axis], -infinity));
            values[KB_HIGH + axis] = kb_select(used, values[KB_HIGH + axis], infinity);
        }
        for (int c = 0; c < KB_AABB_COLUMNS; c++)
            kb_store(node + c * KB_WIDTH + lane, values[c]);
    }
    store_extremes(lows, highs, aabb->low, aabb->high);
}

const kb_build_kernels KB_KERNELS(kb_build_kernels) = {measure, count_below, partition, make_node};
