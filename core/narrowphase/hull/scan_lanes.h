// Searches the vertices or the faces of each lane's hull.
//
// Everything else in this folder has one pair in each lane. But each lane has a hull of its own, so
// here the lanes turn sideways: one hull at a time, a vector holds a run of its vertices or faces.
//
// The search needs no vector of indices. Each cost carries its index in the low bits of its
// mantissa, so a plain minimum finds both. With three such bits, the cost 1.01101 (binary) of
// vertex 6 becomes 1.01110. No two keys are equal, so the lane width cannot change the winner.
#pragma once

#include "narrowphase/lane_math.h"

#define KB_INDEX_BITS 511U // a hull of 256 vertices has at most 508 faces

// The hull of each lane.
typedef const kb_geometry *const *wide_hull;

typedef struct lane_rows {
    float at[KB_LANES][4];
} lane_rows;

KB_INLINE void put_row(lane_rows *rows, uint32_t lane, const float row[4]) {
    memcpy(rows->at[lane], row, sizeof rows->at[lane]);
}

// With vector stores. A compiler may clear a whole struct with a string instruction, which is slow.
KB_INLINE void clear_rows(lane_rows *rows) {
    KB_UNROLL
    for (size_t i = 0; i < 4; i++)
        kb_store((float *)rows + i * KB_LANES, kb_splat(0));
}

KB_INLINE kb_wide3 transpose(const lane_rows *rows, kb_floats *fourth) {
    static const uint32_t at[KB_MAX_LANES] = {0,  4,  8,  12, 16, 20, 24, 28,
                                              32, 36, 40, 44, 48, 52, 56, 60};
    return kb_wide_load_rows((const float *)rows, at, fourth);
}

#if KB_LANES > 1
// A whole run is searched without a branch, whatever the hull's size. The columns are padded.
#define KB_SCAN_RUN KB_HULL_PADDING

KB_INLINE kb_floats keys_of(kb_floats costs, uint32_t first) {
    return (kb_floats)(((kb_ints)costs & ~KB_INDEX_BITS) | (kb_lane_numbers() + first));
}
#else
#define KB_SCAN_RUN 1U

KB_INLINE float keys_of(float cost, uint32_t index) {
    uint32_t bits;
    memcpy(&bits, &cost, sizeof bits);
    bits = (bits & ~KB_INDEX_BITS) | index;
    memcpy(&cost, &bits, sizeof bits);
    return cost;
}
#endif

// The terms of a cost, for each lane.
typedef struct scan_query {
    float x[KB_LANES], y[KB_LANES], z[KB_LANES], w[KB_LANES];
} scan_query;

KB_INLINE void put_query(scan_query *query, kb_wide3 direction, kb_floats w) {
    kb_store(query->x, direction.x);
    kb_store(query->y, direction.y);
    kb_store(query->z, direction.z);
    kb_store(query->w, w);
}

// The i for which w * offsets[i] - dot(direction, vectors[i]) is least. Without offsets, they
// are 1.
KB_INLINE uint32_t scan(const float *const vectors[3], bool has_offsets, const float *offsets,
                        uint32_t count, const scan_query *query, uint32_t lane) {
    const kb_wide3 direction = kb_wide_splat(kb_v3(query->x[lane], query->y[lane], query->z[lane]));
    const kb_floats w = kb_splat(query->w[lane]);
    kb_floats least = kb_splat(FLT_MAX);
    uint32_t run = 0;
    do {
        KB_UNROLL
        for (uint32_t i = 0; i < KB_SCAN_RUN; i += KB_LANES) {
            const size_t at = (size_t)run + i;
            kb_wide3 v = {kb_load(vectors[0] + at), kb_load(vectors[1] + at),
                          kb_load(vectors[2] + at)};
            kb_floats base = w;
            if (has_offsets)
                base *= kb_load(offsets + at);
            least = kb_lanes_min(least, keys_of(base - kb_wide_dot(direction, v), run + i));
        }
        run += KB_SCAN_RUN;
    } while (run < count);
    const float key = kb_lowest_lane(least);
    uint32_t bits;
    memcpy(&bits, &key, sizeof bits);
    return kb_min_u32(bits & KB_INDEX_BITS, count - 1); // the padding repeats the last
}

// The support vertex: the one farthest along `direction`, with its index in the fourth float.
// `height` is a guess at how far that is. It keeps the best costs near 0, where the bits that they
// lose to the index are worth least. Lanes that are not active get 0.
static inline void find_vertices(wide_hull hulls, const kb_wide3 *direction, kb_floats height,
                                 kb_mask active, lane_rows *vertices) {
    scan_query query;
    put_query(&query, *direction, height);
    clear_rows(vertices);
    for (uint32_t rest = kb_mask_bits(active); rest; rest &= rest - 1) {
        const uint32_t lane = (uint32_t)__builtin_ctz(rest);
        const kb_hull *hull = &hulls[lane]->hull;
        uint32_t vertex = scan(hull->vertex, false, NULL, hull->vertex_count, &query, lane);
        put_row(vertices, lane, hull->vertex_rows[vertex]);
    }
}

// A face of each lane's hull, in the hull's frame.
typedef struct wide_face {
    kb_wide3 normal;
    kb_floats offset;
    uint32_t index[KB_LANES];
    uint32_t lanes; // a bit for each that has one
} wide_face;

// The face for which dot(normal, direction), plus `weight` times the height of `point` above its
// plane, is greatest. So with a point on the surface and a large weight, it is the best aligned of
// the faces that hold that point.
static inline void find_faces(wide_hull hulls, kb_wide3 direction, kb_wide3 point, kb_floats weight,
                              kb_mask active, wide_face *face) {
    scan_query query;
    put_query(&query, kb_wide_add_scaled(direction, point, weight), weight);
    lane_rows planes;
    clear_rows(&planes);
    face->lanes = kb_mask_bits(active);
    memset(face->index, 0, sizeof face->index);
    for (uint32_t rest = kb_mask_bits(active); rest; rest &= rest - 1) {
        const uint32_t lane = (uint32_t)__builtin_ctz(rest);
        const kb_hull *hull = &hulls[lane]->hull;
        face->index[lane] = scan(hull->normal, true, hull->offset, hull->face_count, &query, lane);
        put_row(&planes, lane, hull->plane_rows[face->index[lane]]);
    }
    face->normal = transpose(&planes, &face->offset);
}
