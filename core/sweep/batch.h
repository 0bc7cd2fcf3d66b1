// A batch of sweeps while it is being cast, and the kernels that work on it. See sweep.h.
#pragma once

#include "geometry/gjk.h"
#include "raycast/trace.h"
#include "sweep/sweep.h"

enum {
    KB_BATCH_SWEEPS = KB_BATCH_QUERIES,
    KB_TRIANGLE_PAIRS = 256, // in one call of `advance`
    KB_QUEUED_PAIRS = 32,    // in one call of the GJK ray cast
};

// Set in the `piece` of a triangle.
#define KB_TRIANGLE_PIECE 0x80000000U

// What a sweep may hit. Of two at the same distance, the lower body wins, and then the lower piece.
typedef struct kb_obstacle {
    uint32_t body;
    uint32_t piece; // a triangle's number, or the index of a compound's part
} kb_obstacle;

// A direction across the path, and the interval of it that the shape covers all the way.
typedef struct kb_sweep_side {
    kb_vec3 axis; // no longer than 1
    float low, high;
} kb_sweep_side;

// One sweep. Its own frame has the shape's axes, and its origin where the centre starts.
typedef struct kb_swept_shape {
    // `advance` reads these five rows.
    _Alignas(KB_CACHE_LINE) kb_vec3 origin;
    float radius; // 0 for a box or a hull
    kb_vec3 x_axis;
    float half_height;
    kb_vec3 y_axis;
    float inner_radius; // the radius less the slop, and at least 0
    kb_vec3 z_axis;
    float distance; // to the first hit so far; at first, the range
    kb_vec3 own_direction;
    float slop;

    kb_vec3 direction;
    kb_vec3 extent; // half of its AABB, with the margin for culling
    kb_sweep_side sides[2];
    uint32_t layers, skip;
    kb_placed_form placed;

    kb_obstacle hit;
    bool in_own_frame; // `point` and `normal` are in the sweep's frame, and not the world's
    kb_vec3 point, normal;
} kb_swept_shape;

enum {
    KB_SWEPT_FLOATS = sizeof(kb_swept_shape) / sizeof(float)
};

static inline kb_axes kb_swept_axes(const kb_swept_shape *shape) {
    return (kb_axes){shape->x_axis, shape->y_axis, shape->z_axis};
}

static inline bool kb_is_rounded(const kb_form *form) {
    return form->shape == KB_SHAPE_SPHERE || form->shape == KB_SHAPE_CAPSULE;
}

// Work items, each a sweep and a triangle, and how far each has advanced.
typedef struct kb_triangle_pairs {
    uint32_t count;
    uint32_t work[KB_TRIANGLE_PAIRS + KB_MAX_LANES];
    float t[KB_TRIANGLE_PAIRS + KB_MAX_LANES];
} kb_triangle_pairs;

// What one step has found. The columns are in the order that the pairs had before it.
typedef struct kb_step_results {
    uint32_t work[KB_TRIANGLE_PAIRS];
    float t[KB_TRIANGLE_PAIRS];
    float point[3][KB_TRIANGLE_PAIRS], normal[3][KB_TRIANGLE_PAIRS]; // in the sweep's own frame
    // Indices into those columns.
    uint32_t hits[KB_TRIANGLE_PAIRS + KB_MAX_LANES], undecided[KB_TRIANGLE_PAIRS + KB_MAX_LANES];
    uint32_t hit_count, undecided_count;
} kb_step_results;

typedef struct kb_sweep_kernels {
    // As visit_leaves in raycast/trace.h, for leaves of triangles.
    uint32_t (*visit_leaves)(const kb_trace *trace, const kb_swept_shape *shapes,
                             const uint32_t *work, uint32_t count, uint32_t *candidates);
    // One step of conservative advancement for spheres and capsules. It keeps the pairs that need
    // another. The work items are padded as by kb_pad_list.
    void (*advance)(const kb_swept_shape *shapes, const kb_triangle *triangles,
                    kb_triangle_pairs *pairs, kb_step_results *results);
} kb_sweep_kernels;

KB_DECLARE_KERNELS(kb_sweep_kernels)

// Pairs that wait for the GJK ray cast.
typedef struct kb_pair_queue {
    uint32_t count;
    uint32_t sweeps[KB_QUEUED_PAIRS];
    kb_obstacle obstacles[KB_QUEUED_PAIRS];
    // How far `advance` had taken the pair. It may have culled the pair by that, so no hit may be
    // nearer, or the result would depend on the order of the tests.
    float least[KB_QUEUED_PAIRS];
    kb_core_pair pairs[KB_QUEUED_PAIRS];
} kb_pair_queue;

typedef struct kb_sweep_batch {
    kb_swept_shape shapes[KB_BATCH_SWEEPS];
    kb_ray rays[KB_BATCH_SWEEPS]; // the paths of their centres, for the kernels of trace.h
    kb_trace trace;
    kb_pair_queue queue;
    const kb_scene *scene;
    kb_isa isa;
    uint32_t count;
    bool all_rounded;
} kb_sweep_batch;

// Finds the first hit of each sweep.
void kb_traverse_sweeps(kb_sweep_batch *batch);

// These two take work items, each a sweep and a primitive. Pairs may stay in the queue, and their
// hits count only after kb_cast_queued_pairs.
void kb_sweep_triangles(kb_sweep_batch *batch, const kb_triangle *triangles, const uint32_t *work,
                        uint32_t count);
void kb_sweep_solids(kb_sweep_batch *batch, const kb_scene_part *part, const uint32_t *work,
                     uint32_t count);
void kb_cast_queued_pairs(kb_sweep_batch *batch);
