// The formulas of gjk.h. They are long, so the scalar twin is this source compiled for one lane.
// Pairs need different numbers of iterations, so a lane that has finished takes the next pair.
#pragma once

#include "geometry/doubles.h"
#include "geometry/gjk.h"
#include "simd/double_lanes.h"

enum {
    // Rounding can make the simplex cycle once the bounds have all but met. That counts as a touch.
    MOST_ITERATIONS = 96
};

#define COORDINATE_ERROR 0x1p-46 // of a coordinate, after the few operations that it goes through

// The hull's vertex that is farthest along a direction; the first, if several are.
static uint32_t farthest_vertex(const kb_hull *hull, kb_vec3 direction);

typedef struct core_lanes {
    kb_doubles3 centre, spans[3];
    kb_double_mask is_triangle;
    const kb_hull *hull[KB_DOUBLE_LANES];
} core_lanes;

// A point of the Minkowski difference, and the point of the still core that it came from.
typedef struct simplex_vertex {
    kb_doubles3 difference, still;
} simplex_vertex;

typedef struct search_lanes {
    core_lanes moving, still; // the origin is where the moving core's centre starts
    kb_doubles3 direction;
    kb_doubles t, limit, radius, tolerance;
    kb_doubles3 plane; // the normal of the last plane that x moved up to, or zero
    // A simplex of fewer than four vertices repeats some.
    simplex_vertex newest, older[3];
    uint32_t pair[KB_DOUBLE_LANES]; // KB_NO_INDEX in an idle lane
    uint32_t iterations[KB_DOUBLE_LANES];
} search_lanes;

// ---- Single lanes ----

KB_INLINE void put_lane(kb_doubles3 *to, size_t lane, kb_dvec3 v) {
    to->x[lane] = v.x;
    to->y[lane] = v.y;
    to->z[lane] = v.z;
}

KB_INLINE kb_dvec3 get_lane(const kb_doubles3 *from, size_t lane) {
    return (kb_dvec3){from->x[lane], from->y[lane], from->z[lane]};
}

// Returns its centre. That of a triangle becomes its centroid, so every core holds its centre.
static inline kb_dvec3 load_core(core_lanes *to, size_t lane, const kb_core *core,
                                 kb_dvec3 origin) {
    kb_dvec3 shift = {0, 0, 0};
    for (size_t i = 0; core->is_triangle && i < 3; i++)
        shift = kb_dadd(shift, kb_dscale(kb_widen(core->spans[i]), 1.0 / 3));
    for (size_t i = 0; i < 3; i++)
        put_lane(&to->spans[i], lane, kb_dsub(kb_widen(core->spans[i]), shift));
    const kb_dvec3 centre = kb_dsub(kb_dadd(kb_widen(core->centre), shift), origin);
    put_lane(&to->centre, lane, centre);
    to->is_triangle[lane] = core->is_triangle ? -1 : 0;
    to->hull[lane] = core->hull;
    return centre;
}

// The first simplex is the difference of the centres.
static void load_pair(search_lanes *search, size_t lane, const kb_core_pair *pair) {
    const kb_dvec3 origin = kb_widen(pair->moving.centre);
    const kb_dvec3 own = load_core(&search->moving, lane, &pair->moving, origin);
    const kb_dvec3 other = load_core(&search->still, lane, &pair->still, origin);
    for (size_t i = 0; i < 4; i++) {
        simplex_vertex *vertex = i < 3 ? &search->older[i] : &search->newest;
        put_lane(&vertex->difference, lane, kb_dsub(other, own));
        put_lane(&vertex->still, lane, other);
    }
    put_lane(&search->direction, lane, kb_widen(pair->direction));
    put_lane(&search->plane, lane, (kb_dvec3){0, 0, 0});
    search->t[lane] = 0;
    search->limit[lane] = pair->range * (1 + 0x1p-22); // keeps every t that rounds to the range
    search->radius[lane] = (double)pair->moving.radius + pair->still.radius;
    search->tolerance[lane] =
        KB_GJK_TOLERANCE * (pair->moving.reach + pair->still.reach) +
        COORDINATE_ERROR * (kb_magnitude(pair->moving.centre) + kb_magnitude(kb_narrow(other)));
    search->iterations[lane] = 0;
}

// ---- Support points ----

static kb_doubles3 support(const core_lanes *core, const kb_doubles3 *direction, double sign) {
    const kb_doubles zero = kb_doubles_splat(0), one = kb_doubles_splat(1);
    kb_doubles along[3], weight[3];
    for (size_t i = 0; i < 3; i++)
        along[i] = kb_doubles3_dot(core->spans[i], *direction) * sign;
    const kb_double_mask first = (along[0] >= along[1]) & (along[0] >= along[2]);
    const kb_double_mask second = ~first & (along[1] >= along[2]);
    const kb_double_mask corner[3] = {first, second, ~(first | second)};
    for (size_t i = 0; i < 3; i++)
        weight[i] = kb_doubles_select(core->is_triangle, kb_doubles_select(corner[i], one, zero),
                                      kb_doubles_select(along[i] < zero, -one, one));
    for (size_t lane = 0; lane < KB_DOUBLE_LANES; lane++) {
        const kb_hull *hull = core->hull[lane];
        if (!hull)
            continue;
        const kb_dvec3 local = {along[0][lane], along[1][lane], along[2][lane]};
        const uint32_t vertex = farthest_vertex(hull, kb_narrow(local));
        for (size_t i = 0; i < 3; i++)
            weight[i][lane] = hull->vertex[i][vertex];
    }
    kb_doubles3 point = core->centre;
    for (size_t i = 0; i < 3; i++)
        point = kb_doubles3_add_scaled(point, core->spans[i], weight[i]);
    return point;
}

// ---- The nearest point of the simplex ----

// That point is the newest vertex, plus these weights times the edges from there to the older ones.
typedef struct nearest_point {
    kb_doubles weights[3];
    kb_doubles3 offset; // from it to x
    kb_doubles squared; // length of the offset
} nearest_point;

KB_INLINE void take_where(kb_double_mask mask, nearest_point *best, const nearest_point *other) {
    for (size_t i = 0; i < 3; i++)
        best->weights[i] = kb_doubles_select(mask, other->weights[i], best->weights[i]);
    best->offset = kb_doubles3_select(mask, other->offset, best->offset);
    best->squared = kb_doubles_select(mask, other->squared, best->squared);
}

// A branch for each Voronoi region would go a different way in each lane. So this tries the newest
// vertex, its three edges, its three faces and the inside, and keeps the nearest that is valid. A
// repeated vertex gives 0 / 0, and no comparison accepts that.
KB_INLINE nearest_point find_nearest(const search_lanes *search) {
    const kb_doubles zero = kb_doubles_splat(0), one = kb_doubles_splat(1);
    const kb_doubles3 newest = search->newest.difference;
    const kb_doubles3 x = kb_doubles3_sub(kb_doubles3_scale(search->direction, search->t), newest);
    nearest_point best = {{zero, zero, zero}, x, kb_doubles3_dot(x, x)};
    kb_doubles3 edges[3], moments[3];
#pragma GCC unroll 3
    for (size_t i = 0; i < 3; i++) {
        edges[i] = kb_doubles3_sub(search->older[i].difference, newest);
        moments[i] = kb_doubles3_cross(x, edges[i]);
        const kb_doubles along = kb_doubles3_dot(x, edges[i]) / kb_doubles3_dot(edges[i], edges[i]);
        nearest_point on_edge = {.weights = {zero, zero, zero}};
        on_edge.weights[i] = kb_doubles_select(along < one, along, one);
        on_edge.offset = kb_doubles3_add_scaled(x, edges[i], -on_edge.weights[i]);
        on_edge.squared = kb_doubles3_dot(on_edge.offset, on_edge.offset);
        take_where((along > zero) & (on_edge.squared <= best.squared), &best, &on_edge);
    }
    kb_doubles heights[3], volume = zero; // of x over the face that lacks edge k, times its area
#pragma GCC unroll 3
    for (size_t k = 0; k < 3; k++) {
        const size_t i = (k + 1) % 3, j = (k + 2) % 3;
        const kb_doubles3 normal = kb_doubles3_cross(edges[i], edges[j]);
        const kb_doubles inverse = one / kb_doubles3_dot(normal, normal);
        heights[k] = kb_doubles3_dot(normal, x);
        volume = kb_doubles3_dot(normal, edges[k]);
        // The offset is taken from the normal, so its direction is true however short it is.
        nearest_point on_face = {{zero, zero, zero},
                                 kb_doubles3_scale(normal, heights[k] * inverse),
                                 heights[k] * heights[k] * inverse};
        const kb_doubles u = on_face.weights[i] = kb_doubles3_dot(moments[j], normal) * inverse;
        const kb_doubles v = on_face.weights[j] = -kb_doubles3_dot(moments[i], normal) * inverse;
        take_where((u > zero) & (v > zero) & (u + v < one) &
                       (on_face.squared <= best.squared * (1 + KB_GJK_TOLERANCE)),
                   &best, &on_face);
    }
    // The weights in a flat tetrahedron are noise, so the point that they give is checked.
    const kb_doubles inverse = one / volume;
    const kb_doubles u = heights[0] * inverse, v = heights[1] * inverse, w = heights[2] * inverse;
    nearest_point inside = {{u, v, w}, x, zero};
    for (size_t i = 0; i < 3; i++)
        inside.offset = kb_doubles3_add_scaled(inside.offset, edges[i], -inside.weights[i]);
    take_where((u > zero) & (v > zero) & (w > zero) & (u + v + w <= one) &
                   (kb_doubles3_dot(inside.offset, inside.offset) <=
                    search->tolerance * search->tolerance),
               &best, &inside);
    return best;
}

// Drops the vertices that the nearest point does not need, and returns that point's share of the
// still core.
KB_INLINE kb_doubles3 reduce_simplex(search_lanes *search, const nearest_point *nearest) {
    const simplex_vertex newest = search->newest;
    kb_doubles3 point = newest.still;
#pragma GCC unroll 3
    for (size_t i = 0; i < 3; i++) {
        simplex_vertex *older = &search->older[i];
        const kb_double_mask needed = nearest->weights[i] > kb_doubles_splat(0);
        point = kb_doubles3_add_scaled(point, kb_doubles3_sub(older->still, newest.still),
                                       nearest->weights[i]);
        older->difference = kb_doubles3_select(needed, older->difference, newest.difference);
        older->still = kb_doubles3_select(needed, older->still, newest.still);
    }
    return point;
}

// ---- An iteration ----

typedef struct iteration {
    kb_double_mask missed, touched;
    kb_doubles separation;
    kb_doubles3 point, normal;
} iteration;

static void iterate(search_lanes *search, bool any_touch, iteration *result) {
    const nearest_point nearest = find_nearest(search);
    result->point = reduce_simplex(search, &nearest);
    const kb_doubles upper = kb_doubles_sqrt(nearest.squared), tolerance = search->tolerance;
    const kb_doubles3 normal = kb_doubles3_scale(nearest.offset, 1.0 / upper);

    search->newest.still = support(&search->still, &normal, 1);
    search->newest.difference =
        kb_doubles3_sub(search->newest.still, support(&search->moving, &normal, -1));
    const kb_doubles approach = -kb_doubles3_dot(normal, search->direction);
    const kb_doubles lower =
        -approach * search->t - kb_doubles3_dot(normal, search->newest.difference);

    const kb_double_mask meet = upper <= tolerance + (any_touch ? search->radius : 0 * tolerance);
    const kb_doubles gap = lower - search->radius;
    const kb_double_mask advances = ~meet & (gap > tolerance);
    result->missed = advances & (gap > approach * (search->limit - search->t));
    result->touched = meet | (~advances & (upper - lower <= tolerance));
    const kb_double_mask apart = upper > 4 * tolerance;
    result->separation = kb_doubles_select(apart, upper, kb_doubles_splat(0));
    result->normal = kb_doubles3_select(apart, normal, search->plane);
    search->t = kb_doubles_select(advances, search->t + gap / approach, search->t);
    search->plane = kb_doubles3_select(advances, normal, search->plane);
}

static kb_core_touch touch_in_lane(const search_lanes *search, const iteration *last, size_t lane,
                                   const kb_core_pair *pair) {
    const kb_dvec3 normal = get_lane(&last->normal, lane);
    const kb_dvec3 on_core = kb_dadd(get_lane(&last->point, lane), kb_widen(pair->moving.centre));
    return (kb_core_touch){(float)search->t[lane], (float)last->separation[lane],
                           kb_narrow(kb_dadd(on_core, kb_dscale(normal, pair->still.radius))),
                           kb_narrow(normal)};
}

static void cast(const kb_core_pair *pairs, uint32_t count, bool any_touch,
                 kb_core_touch *touches) {
    search_lanes search = {0};
    uint32_t started = 0;
    for (size_t lane = 0; lane < KB_DOUBLE_LANES; lane++)
        search.pair[lane] = KB_NO_INDEX;
    for (uint32_t finished = 0; finished < count;) {
        for (size_t lane = 0; lane < KB_DOUBLE_LANES && started < count; lane++) {
            if (search.pair[lane] == KB_NO_INDEX) {
                load_pair(&search, lane, &pairs[started]);
                search.pair[lane] = started++;
            }
        }
        iteration last;
        iterate(&search, any_touch, &last);
        for (size_t lane = 0; lane < KB_DOUBLE_LANES; lane++) {
            const uint32_t pair = search.pair[lane];
            if (pair == KB_NO_INDEX)
                continue;
            if (last.missed[lane])
                touches[pair].distance = INFINITY;
            else if (last.touched[lane] || ++search.iterations[lane] == MOST_ITERATIONS)
                touches[pair] = touch_in_lane(&search, &last, lane, &pairs[pair]);
            else
                continue;
            search.pair[lane] = KB_NO_INDEX;
            search.moving.hull[lane] = search.still.hull[lane] = NULL;
            finished++;
        }
    }
}
