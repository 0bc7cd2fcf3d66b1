// Axis-aligned bounding boxes (AABBs): one at a time, and many as SoA columns.
#pragma once

#include "base/base.h"
#include "simd/dispatch.h"

// The columns: three of low coordinates, three of high ones, and one that numbers each AABB.
enum {
    KB_LOW = 0,
    KB_HIGH = 3,
    KB_CHILD = 6,
    KB_AABB_COLUMNS = 7
};

// Coordinates are clamped to this, so that their sums and differences stay finite.
#define KB_FARTHEST 1e30F

// The AABBs in a BVH are enlarged by these fractions of a primitive's position and size. That is
// more than the primitive tests allow for rounding, so culling never drops what a test would find.
#define KB_POSITION_PADDING 0x1p-20F
#define KB_SIZE_PADDING 0x1p-17F

typedef struct kb_aabb {
    float low[4], high[4]; // the fourth floats are unused
} kb_aabb;

static inline kb_aabb kb_make_aabb(kb_vec3 low, kb_vec3 high) {
    return (kb_aabb){{low.x, low.y, low.z, 0}, {high.x, high.y, high.z, 0}};
}

// Contains nothing, so its union with any AABB is that AABB.
static inline kb_aabb kb_empty_aabb(void) {
    return (kb_aabb){{INFINITY, INFINITY, INFINITY, 0}, {-INFINITY, -INFINITY, -INFINITY, 0}};
}

static inline kb_vec3 kb_aabb_low(const kb_aabb *aabb) {
    return kb_v3(aabb->low[0], aabb->low[1], aabb->low[2]);
}

static inline kb_vec3 kb_aabb_high(const kb_aabb *aabb) {
    return kb_v3(aabb->high[0], aabb->high[1], aabb->high[2]);
}

static inline kb_aabb kb_aabb_union(const kb_aabb *a, const kb_aabb *b) {
    return kb_make_aabb(kb_lowest(kb_aabb_low(a), kb_aabb_low(b)),
                        kb_highest(kb_aabb_high(a), kb_aabb_high(b)));
}

static inline kb_aabb kb_enlarge_aabb(const kb_aabb *aabb, float margin) {
    kb_vec3 margins = {margin, margin, margin};
    return kb_make_aabb(kb_sub(kb_aabb_low(aabb), margins), kb_add(kb_aabb_high(aabb), margins));
}

static inline bool kb_aabbs_touch(const kb_aabb *a, const kb_aabb *b) {
    bool touch = true;
    for (int axis = 0; axis < 3; axis++)
        touch &= (a->low[axis] <= b->high[axis]) & (b->low[axis] <= a->high[axis]);
    return touch;
}

// Half of the surface area. A side counts as no longer than the world is wide, and the area of an
// empty AABB is 0.
static inline float kb_half_area(const kb_aabb *aabb) {
    float side[3];
    for (int axis = 0; axis < 3; axis++)
        side[axis] = kb_clamp(aabb->high[axis] - aabb->low[axis], 0, 4 * KB_MAX_COORDINATE);
    return side[0] * (side[1] + side[2]) + side[1] * side[2];
}

// Integers share the float columns, as bit patterns that are moved but never computed with.
static inline uint32_t kb_float_bits(float value) {
    return (union {
               float f;
               uint32_t u;
           }){.f = value}
        .u;
}

static inline float kb_bits_float(uint32_t bits) {
    return (union {
               uint32_t u;
               float f;
           }){.u = bits}
        .f;
}

// The input of a BVH build or a pair search. A NaN in low x leaves an item out.
typedef struct kb_aabb_columns {
    float *column[KB_AABB_COLUMNS];
    uint32_t first; // the item at the start of the columns, while they are being filled
} kb_aabb_columns;

// Writes items [begin, end), each with a number in KB_CHILD, which as a rule is its own. `begin` is
// a multiple of KB_MAX_LANES, and the columns are padded to one. Returns false for invalid input.
typedef bool kb_fill_fn(const void *context, const kb_aabb_columns *items, uint32_t begin,
                        uint32_t end);

typedef struct kb_aabb_source {
    uint32_t count;
    kb_fill_fn *fill;
    const void *context;
} kb_aabb_source;

static inline void kb_set_aabb(const kb_aabb_columns *items, uint32_t i, kb_vec3 low,
                               kb_vec3 high) {
    const float values[6] = {low.x, low.y, low.z, high.x, high.y, high.z};
    for (int c = 0; c < 6; c++)
        items->column[c][i - items->first] = kb_clamp(values[c], -KB_FARTHEST, KB_FARTHEST);
    items->column[KB_CHILD][i - items->first] = kb_bits_float(i);
}

static inline void kb_leave_aabb_out(const kb_aabb_columns *items, uint32_t i) {
    kb_set_aabb(items, i, kb_v3(0, 0, 0), kb_v3(0, 0, 0));
    items->column[KB_LOW][i - items->first] = NAN;
}

static inline kb_aabb kb_get_aabb(const kb_aabb_columns *items, uint32_t i) {
    kb_aabb aabb = {0};
    for (int axis = 0; axis < 3; axis++) {
        aabb.low[axis] = items->column[KB_LOW + axis][i - items->first];
        aabb.high[axis] = items->column[KB_HIGH + axis][i - items->first];
    }
    return aabb;
}

enum {
    KB_FILL_CHUNK = 256
};

// Room for a few items on the stack.
typedef struct kb_aabb_chunk {
    _Alignas(KB_CACHE_LINE) float values[KB_AABB_COLUMNS][KB_FILL_CHUNK];
} kb_aabb_chunk;

// Columns for up to KB_FILL_CHUNK items from `first` on.
static inline kb_aabb_columns kb_chunk_columns(kb_aabb_chunk *chunk, uint32_t first) {
    kb_aabb_columns items = {.first = first};
    for (int c = 0; c < KB_AABB_COLUMNS; c++)
        items.column[c] = chunk->values[c];
    return items;
}
