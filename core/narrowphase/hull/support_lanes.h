// A hull and another convex shape in each lane, and the support points of their difference.
//
// Everything is in the hull's frame. Shape b is the image of a few vertices under a matrix: a
// hull's own under its axes, a cube's under a box's scaled axes, or the three unit vectors under
// the corners of a triangle. A capsule or a sphere is its core, which is a box without width, and a
// radius that the caller takes off each separation.
#pragma once

#include "narrowphase/hull/scan_lanes.h"
#include "narrowphase/pair_lanes.h"

#define KB_LARGEST_SCALE 10.0F // metres. Larger shapes are measured as finely as these.

typedef struct hull_pair {
    kb_pair_kind kind;
    wide_hull a, b;
    kb_wide_axes matrix; // of b
    kb_floats radius;
    kb_floats size_a, size_b;       // the half diagonals of their boxes
    kb_floats clearance, tolerance; // see gjk_lanes.h
} hull_pair;

// A vertex of the Minkowski difference b - a, when b's centre is at the origin.
typedef struct difference_vertex {
    kb_wide3 at, on_a;
    kb_floats id; // the index of a's vertex, plus 256 times that of b's
} difference_vertex;

KB_INLINE bool is_round(kb_pair_kind kind) {
    return kind == KB_HULL_SPHERE || kind == KB_HULL_CAPSULE;
}

KB_INLINE kb_mask all_lanes(void) {
    return above(kb_splat(1), 0);
}

KB_INLINE kb_wide3 unit_or(kb_wide3 v, kb_wide3 otherwise) {
    return along(v, (separating_axis){otherwise, kb_splat(0)}).normal;
}

// Sets b's matrix from its axes, or from a triangle's corners.
KB_INLINE void set_matrix(hull_pair *pair, const kb_wide3 axes[3], kb_wide3 size) {
    pair->matrix = (kb_wide_axes){axes[0], axes[1], axes[2]};
    if (pair->kind == KB_HULL_HULL || pair->kind == KB_HULL_TRIANGLE)
        return;
    pair->matrix = (kb_wide_axes){kb_wide_scale(axes[0], size.x - pair->radius),
                                  kb_wide_scale(axes[1], size.y - pair->radius),
                                  kb_wide_scale(axes[2], size.z - pair->radius)};
}

// Loads the pairs into the frame of a. Of `m->shapes` it sets only b's axes, or a triangle's
// corners.
KB_INLINE void load_in_hull_frame(kb_pair_kind kind, const kb_collider *colliders,
                                  const kb_pair_block *block, uint32_t lane, moving_pair *m) {
    m->a = load_collider(colliders, block->a + lane);
    m->b = load_collider(colliders, block->b + lane);
    m->frame = load_axes(colliders, block->a + lane);
    m->displacement = kb_wide_to_local(m->frame, kb_wide_sub(m->b.displacement, m->a.displacement));
    if (kind == KB_HULL_TRIANGLE) {
        m->offset = zero3();
        for (int i = 0; i < 3; i++)
            m->shapes.b[i] = kb_wide_to_local(
                m->frame, kb_wide_sub(get3(block->corners[i], lane), m->a.position));
        return;
    }
    m->offset = kb_wide_to_local(m->frame, kb_wide_sub(m->b.position, m->a.position));
    kb_wide_axes axes = load_axes(colliders, block->b + lane);
    m->shapes.b[0] = kb_wide_to_local(m->frame, axes.x);
    m->shapes.b[1] = kb_wide_to_local(m->frame, axes.y);
    m->shapes.b[2] = kb_wide_to_local(m->frame, axes.z);
}

static inline void load_hull_pair(kb_pair_kind kind, const kb_collider *colliders,
                                  const kb_pair_block *block, uint32_t lane, moving_pair *moving,
                                  hull_pair *pair) {
    load_in_hull_frame(kind, colliders, block, lane, moving);
    pair->kind = kind;
    pair->a = block->geometry[0] + lane;
    pair->b = block->geometry[1] + lane;
    pair->radius = is_round(kind) ? moving->b.size.x : kb_splat(0);
    set_matrix(pair, moving->shapes.b, moving->b.size);
    pair->size_a = kb_wide_length(moving->a.size);
    pair->size_b = kb_wide_length(moving->b.size);
    // The smaller shape sets the precision that is wanted, and the larger one the rounding.
    kb_floats small = kb_lanes_min(pair->size_b, kb_splat(KB_LARGEST_SCALE));
    if (kind == KB_HULL_TRIANGLE) {
        const kb_wide_axes *m = &pair->matrix;
        small = kb_lanes_max(kb_wide_magnitude(kb_wide_sub(m->y, m->x)),
                             kb_wide_magnitude(kb_wide_sub(m->z, m->x)));
        // Its coordinates are from the hull's centre.
        pair->size_b = kb_lanes_max(kb_wide_magnitude(m->x) + small, pair->size_a);
        small = kb_lanes_min(at_least(small, 0.1F), kb_splat(KB_LARGEST_SCALE));
    }
    small = kb_lanes_min(small, pair->size_a);
    kb_floats large = kb_lanes_max(pair->size_a, pair->size_b);
    pair->clearance = 4e-3F * small + 2e-5F * large;
    pair->tolerance = 6e-5F * small + 3e-7F * large;
}

KB_INLINE kb_wide3 support_of_a(const hull_pair *pair, kb_wide3 direction, kb_wide3 guess,
                                kb_mask active, kb_floats *index) {
    lane_rows rows;
    find_vertices(pair->a, &direction, kb_wide_dot(direction, guess), active, &rows);
    return transpose(&rows, index);
}

KB_INLINE kb_wide3 support_of_b(const hull_pair *pair, kb_wide3 direction, kb_wide3 guess,
                                kb_mask active, kb_floats *index) {
    const kb_wide_axes *m = &pair->matrix;
    kb_wide3 d = kb_wide_to_local(*m, direction);
    if (pair->kind == KB_HULL_HULL) {
        lane_rows rows;
        find_vertices(pair->b, &d, kb_wide_dot(direction, guess), active, &rows);
        return kb_wide_to_world(*m, transpose(&rows, index));
    }
    const kb_floats one = kb_splat(1);
    if (pair->kind == KB_HULL_TRIANGLE) {
        kb_mask y = kb_greater(d.y, d.x), z = kb_greater(d.z, kb_lanes_max(d.x, d.y));
        *index = kb_select(z, kb_splat(2), or_zero(y, one));
        return kb_wide_select(z, m->z, kb_wide_select(y, m->y, m->x));
    }
    kb_wide3 corner = {kb_flip(one, d.x), kb_flip(one, d.y), kb_flip(one, d.z)};
    *index = 3.5F + 0.5F * corner.x + corner.y + 2.0F * corner.z;
    return kb_wide_to_world(*m, corner);
}

// The vertex of b - a that is lowest along `normal`. `guess` is any vertex near it.
KB_INLINE difference_vertex lowest_vertex(const hull_pair *pair, kb_wide3 normal,
                                          const difference_vertex *guess, kb_mask active) {
    kb_floats index_a, index_b;
    kb_wide3 a = support_of_a(pair, normal, guess->on_a, active, &index_a);
    kb_wide3 b =
        support_of_b(pair, negate(normal), kb_wide_add(guess->at, guess->on_a), active, &index_b);
    return (difference_vertex){kb_wide_sub(b, a), a, index_a + 256.0F * index_b};
}

// A pair keeps its simplex in one word. That holds three pairs of 5-bit indices, or for a larger
// hull two pairs of 8-bit indices, and the third vertex then reads as 0.
KB_INLINE uint32_t index_width(const hull_pair *pair, uint32_t lane) {
    uint32_t last = pair->a[lane]->hull.vertex_count - 1;
    if (pair->kind == KB_HULL_HULL)
        last |= pair->b[lane]->hull.vertex_count - 1;
    return last < 32 ? 5 : 8;
}

static inline void load_simplex(const hull_pair *pair, const uint32_t *words,
                                difference_vertex simplex[3]) {
    static const float cube[8][4] = {{-1, -1, -1, 0}, {1, -1, -1, 1}, {-1, 1, -1, 2}, {1, 1, -1, 3},
                                     {-1, -1, 1, 4},  {1, -1, 1, 5},  {-1, 1, 1, 6},  {1, 1, 1, 7}};
    static const float triangle[3][4] = {{1, 0, 0, 0}, {0, 1, 0, 1}, {0, 0, 1, 2}};
    const float(*plain)[4] = pair->kind == KB_HULL_TRIANGLE ? triangle : cube;
    lane_rows rows_a[3], rows_b[3];
    for (uint32_t lane = 0; lane < KB_LANES; lane++) {
        const float(*a)[4] = pair->a[lane]->hull.vertex_rows;
        const float(*b)[4] = pair->kind == KB_HULL_HULL ? pair->b[lane]->hull.vertex_rows : plain;
        const uint32_t width = index_width(pair, lane), mask = (1U << width) - 1;
        uint32_t word = words[lane];
        KB_UNROLL
        for (int i = 0; i < 3; i++, word >>= 2 * width) {
            put_row(&rows_a[i], lane, a[word & mask]);
            put_row(&rows_b[i], lane, b[word >> width & mask]);
        }
    }
    for (int i = 0; i < 3; i++) {
        kb_floats index_a, index_b;
        kb_wide3 a = transpose(&rows_a[i], &index_a);
        kb_wide3 b = kb_wide_to_world(pair->matrix, transpose(&rows_b[i], &index_b));
        simplex[i] = (difference_vertex){kb_wide_sub(b, a), a, index_a + 256.0F * index_b};
    }
}

static inline void store_simplex(const hull_pair *pair, const difference_vertex simplex[3],
                                 uint32_t *words) {
    float ids[3][KB_LANES];
    for (int i = 0; i < 3; i++)
        kb_store(ids[i], simplex[i].id);
    for (uint32_t lane = 0; lane < KB_LANES; lane++) {
        const uint32_t width = index_width(pair, lane);
        uint32_t word = 0;
        KB_UNROLL
        for (int i = 2; i >= 0; i--) {
            uint32_t id = (uint32_t)(int32_t)ids[i][lane];
            word = (word << width | id >> 8) << width | (id & 255);
        }
        words[lane] = word;
    }
}
