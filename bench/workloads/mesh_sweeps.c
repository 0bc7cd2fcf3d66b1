#include "workloads/mesh_sweeps.h"

#include "workloads/mesh_rays.h"
#include "workloads/streams.h"

#include <stdlib.h>

enum {
    ATTEMPTS = 12, // to find a start that is clear of the mesh
};

// In metres.
#define RANGE 2.0F
#define LEAST_DIAGONAL 10.0F

static kb_sweep random_sweep(uint32_t number, float unit, kb_random *random) {
    kb_sweep sweep = kb_default_sweep();
    const bool capsule = number % 2;
    sweep.convex.shape = capsule ? KB_SHAPE_CAPSULE : KB_SHAPE_SPHERE;
    sweep.convex.radius = unit * kb_random_between(random, capsule ? 0.25F : 0.1F, 0.4F);
    sweep.convex.half_height = capsule ? unit * kb_random_between(random, 0.3F, 0.6F) : 0;
    sweep.direction = kb_random_direction(random);
    sweep.range = unit * RANGE;
    sweep.slop = 0;
    return sweep;
}

static kb_vec3 random_start(const kb_mesh_rays *rays, float unit, kb_random *random) {
    const uint32_t ray = kb_random_below(random, rays->count);
    const kb_vec3 start =
        kb_add_scaled(kb_mesh_ray_origin(rays, ray), kb_mesh_ray_direction(rays, ray),
                      unit * kb_random_between(random, 0, RANGE));
    const kb_vec3 limit = {KB_MAX_COORDINATE, KB_MAX_COORDINATE, KB_MAX_COORDINATE};
    return kb_highest(kb_lowest(start, limit), kb_scale(limit, -1));
}

// Each attempt gives a new start to the sweeps that are still blocked. `queries` and `blocked` are
// scratch memory.
static kb_status find_starts(kb_sweep *sweeps, kb_index *index, const kb_mesh_rays *rays,
                             float unit, kb_random *random, kb_query *queries, uint32_t *blocked) {
    uint32_t count = KB_WORKLOAD_SWEEPS;
    for (uint32_t i = 0; i < count; i++)
        blocked[i] = i;
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        for (uint32_t i = 0; i < count; i++) {
            kb_convex *convex = &sweeps[blocked[i]].convex;
            convex->position = random_start(rays, unit, random);
            queries[i] = kb_convex_query(*convex);
            queries[i].radius += unit * KB_CLEARANCE;
        }
        kb_overlaps found;
        const kb_status status = kb_index_query(index, queries, count, &found);
        if (status != KB_OK)
            return status;
        count = 0;
        for (uint32_t i = 0; i < found.count; i++)
            if (found.first[i + 1] > found.first[i])
                blocked[count++] = blocked[i];
    }
    return KB_OK;
}

kb_status kb_generate_mesh_sweeps(kb_sweep *sweeps, const kb_mesh *mesh, uint64_t seed,
                                  float *epsilon) {
    kb_query *queries = malloc(KB_WORKLOAD_SWEEPS * sizeof *queries);
    uint32_t *blocked = malloc(KB_WORKLOAD_SWEEPS * sizeof *blocked);
    kb_mesh_rays rays = {0};
    kb_index *index = NULL;
    kb_status status = queries && blocked ? kb_index_create(NULL, &index) : KB_OUT_OF_MEMORY;
    if (status == KB_OK)
        status = kb_generate_mesh_rays(&rays, KB_RAYS_FROM_SURFACES, mesh, seed);
    if (status == KB_OK)
        status =
            kb_index_set_meshes(index, &(kb_placed_mesh){*mesh, .rotation = kb_no_rotation()}, 1);
    if (status == KB_OK) {
        const float unit = kb_min(rays.diagonal / LEAST_DIAGONAL, 1);
        kb_random random = kb_open_stream(seed, KB_STREAM_SWEEPS);
        for (uint32_t i = 0; i < KB_WORKLOAD_SWEEPS; i++)
            sweeps[i] = random_sweep(i, unit, &random);
        status = find_starts(sweeps, index, &rays, unit, &random, queries, blocked);
        *epsilon = rays.epsilon;
    }
    kb_index_destroy(index);
    kb_free_mesh_rays(&rays);
    free(queries);
    free(blocked);
    return status;
}

// ---- Brute force ----

typedef struct point {
    double x, y, z;
} point;

static point plus_scaled(point a, point b, double s) {
    return (point){a.x + b.x * s, a.y + b.y * s, a.z + b.z * s};
}

static point widen(kb_vec3 v) {
    return (point){v.x, v.y, v.z};
}

static double dot(point a, point b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static point cross(point a, point b) {
    return (point){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

// A NaN gives `low`.
static double clamp(double value, double low, double high) {
    return value > low ? (value < high ? value : high) : low;
}

// From the y axis between -height and height. The nearest point of an edge is nearest to one of
// those two ends, or to the whole axis.
static double to_edge(point start, point edge, double height) {
    const double across = edge.x * edge.x + edge.z * edge.z, squared = dot(edge, edge);
    const double fractions[3] = {-(start.x * edge.x + start.z * edge.z) / across,
                                 (height * edge.y - dot(start, edge)) / squared,
                                 (-height * edge.y - dot(start, edge)) / squared};
    double least = INFINITY;
    for (int i = 0; i < 3; i++) {
        point offset = plus_scaled(start, edge, clamp(fractions[i], 0, 1));
        offset.y -= clamp(offset.y, -height, height);
        least = fmin(least, dot(offset, offset));
    }
    return sqrt(least);
}

double kb_sweep_separation(const kb_mesh *mesh, uint32_t triangle, const kb_sweep *sweep,
                           double distance) {
    const point centre =
        plus_scaled(widen(sweep->convex.position), widen(sweep->direction), distance);
    const double height = sweep->convex.half_height;
    point corners[3], edges[3];
    for (size_t i = 0; i < 3; i++)
        corners[i] =
            plus_scaled(widen(mesh->vertices[mesh->indices[(size_t)3 * triangle + i]]), centre, -1);
    for (size_t i = 0; i < 3; i++)
        edges[i] = plus_scaled(corners[(i + 1) % 3], corners[i], -1);
    const point normal = cross(edges[0], edges[1]);
    const double area = sqrt(dot(normal, normal)), plane = dot(normal, corners[0]);
    const point nearest_to_plane = {0, clamp(plane / normal.y, -height, height), 0};
    double least = INFINITY;
    bool over_face = true;
    for (size_t i = 0; i < 3; i++) {
        least = fmin(least, to_edge(corners[i], edges[i], height));
        over_face &=
            dot(cross(edges[i], plus_scaled(nearest_to_plane, corners[i], -1)), normal) > 0;
    }
    if (over_face)
        least = fabs(dot(normal, nearest_to_plane) - plane) / area;
    return area > 0 ? least - sweep->convex.radius : INFINITY;
}

// The separation is a convex function of the distance gone. So the secant method, from a first step
// that is safe, rises to its first zero, or finds that it has stopped falling.
static double first_touch(const kb_mesh *mesh, uint32_t triangle, const kb_sweep *sweep,
                          double growth) {
    double t = 0, slope = -1, gap = kb_sweep_separation(mesh, triangle, sweep, 0) - growth;
    while (gap > 1e-9 * sweep->range) {
        const double step = -gap / slope;
        t += step;
        if (!(slope < 0 && t <= sweep->range))
            return INFINITY;
        const double next = kb_sweep_separation(mesh, triangle, sweep, t) - growth;
        slope = (next - gap) / step;
        gap = next;
    }
    return t;
}

double kb_brute_force_sweep(const kb_mesh *mesh, const kb_sweep *sweep, double growth) {
    const kb_convex *convex = &sweep->convex;
    const double reach =
        1.01 * (sweep->range + convex->radius + convex->half_height + fabs(growth));
    double first = INFINITY;
    for (uint32_t i = 0; i < mesh->triangle_count; i++) {
        const uint32_t *corners = mesh->indices + (size_t)3 * i;
        const kb_vec3 a = mesh->vertices[corners[0]], b = mesh->vertices[corners[1]];
        const kb_vec3 c = mesh->vertices[corners[2]];
        const kb_vec3 in_aabb =
            kb_highest(kb_lowest(kb_lowest(a, b), c),
                       kb_lowest(kb_highest(kb_highest(a, b), c), convex->position));
        if (kb_magnitude(kb_sub(in_aabb, convex->position)) <= reach)
            first = fmin(first, first_touch(mesh, i, sweep, growth));
    }
    return first;
}
