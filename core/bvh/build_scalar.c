// The kernels of the BVH build, for one item at a time.
#include "bvh/build.h"

static float coordinate(const kb_aabb_columns *items, uint32_t i, int dimension) {
    float *const *low = items->column + KB_LOW;
    float *const *high = items->column + KB_HIGH;
    if (dimension != KB_BY_SIZE)
        return low[dimension][i] + high[dimension][i];
    return kb_max(kb_max(high[0][i] - low[0][i], high[1][i] - low[1][i]), high[2][i] - low[2][i]);
}

static void measure(const kb_aabb_columns *items, uint32_t begin, uint32_t count,
                    kb_item_bounds *bounds) {
    for (int dimension = 0; dimension < KB_DIMENSIONS; dimension++) {
        float low = INFINITY, high = -INFINITY;
        for (uint32_t i = begin; i < begin + count; i++) {
            low = kb_min(low, coordinate(items, i, dimension));
            high = kb_max(high, coordinate(items, i, dimension));
        }
        bounds->low[dimension] = low;
        bounds->high[dimension] = high;
    }
}

static uint32_t count_below(const kb_aabb_columns *items, uint32_t begin, uint32_t count,
                            int dimension, float pivot) {
    uint32_t below = 0;
    for (uint32_t i = begin; i < begin + count; i++)
        below += coordinate(items, i, dimension) < pivot;
    return below;
}

static void partition(const kb_aabb_columns *from, const kb_aabb_columns *to,
                      const kb_partition *part, int dimension, float pivot) {
    uint32_t left = part->left, right = part->right;
    for (uint32_t i = part->begin, end = i + part->count; i < end; i++) {
        bool goes_left = coordinate(from, i, dimension) < pivot;
        uint32_t index = goes_left ? left : right;
        for (int c = 0; c < KB_AABB_COLUMNS; c++)
            to->column[c][index] = from->column[c][i];
        left += goes_left;
        right += !goes_left;
    }
}

static void make_node(const kb_aabb_columns *items, uint32_t begin, uint32_t count, float *node,
                      kb_aabb *aabb) {
    const size_t width = kb_bvh_width(KB_ISA_SCALAR);
    for (int axis = 0; axis < 3; axis++) {
        aabb->low[axis] = INFINITY;
        aabb->high[axis] = -INFINITY;
        for (uint32_t i = 0; i < width; i++) {
            float low = i < count ? items->column[KB_LOW + axis][begin + i] : INFINITY;
            float high = i < count ? items->column[KB_HIGH + axis][begin + i] : -INFINITY;
            node[(KB_LOW + axis) * width + i] = low;
            node[(KB_HIGH + axis) * width + i] = i < count ? high : INFINITY;
            aabb->low[axis] = kb_min(aabb->low[axis], low);
            aabb->high[axis] = kb_max(aabb->high[axis], high);
        }
    }
    for (uint32_t i = 0; i < width; i++)
        node[KB_CHILD * width + i] = i < count ? items->column[KB_CHILD][begin + i] : 0;
}

const kb_build_kernels KB_KERNELS(kb_build_kernels) = {measure, count_below, partition, make_node};
