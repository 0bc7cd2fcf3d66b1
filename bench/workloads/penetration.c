// Penetration depths by brute force: the separating axis test on every face and every pair of
// edges, and the closest points of every pair of features (Ericson, Real-Time Collision Detection,
// 2005, chapter 5). Only the candidate pairs come from the core, from its search of plain AABBs.
#include "workloads/quality.h"

#include <kinebench/broadphase.h>
#include <stdlib.h>
#include <string.h>

// The points within `radius` of a convex core. The core's triangles make a closed surface, so each
// edge is listed once in each direction. Those of a point or a segment have no area.
typedef struct solid {
    kb_vec3 vertices[KB_MAX_HULL_VERTICES];
    uint32_t vertex_count;
    const uint32_t *indices;
    uint32_t triangle_count;
    float radius;
} solid;

// The solids are numbered: first the bodies, and then the triangles of the mesh.
typedef struct posed_scene {
    const kb_blueprint *blueprint;
    const kb_pose *poses;
    uint32_t mesh_body, count;
} posed_scene;

static void set_core(solid *shape, kb_mesh core) {
    memcpy(shape->vertices, core.vertices, sizeof *core.vertices * core.vertex_count);
    shape->vertex_count = core.vertex_count;
    shape->indices = core.indices;
    shape->triangle_count = core.triangle_count;
}

static void set_box(solid *shape, kb_vec3 half) {
    static const uint32_t faces[36] = {0, 2, 3, 0, 3, 1, 4, 5, 7, 4, 7, 6, 0, 1, 5, 0, 5, 4,
                                       2, 6, 7, 2, 7, 3, 0, 4, 6, 0, 6, 2, 1, 3, 7, 1, 7, 5};
    kb_vec3 corners[8];
    for (int i = 0; i < 8; i++)
        corners[i] =
            kb_v3(i & 1 ? half.x : -half.x, i & 2 ? half.y : -half.y, i & 4 ? half.z : -half.z);
    set_core(shape, (kb_mesh){corners, 8, faces, 12});
}

static void set_triangle(solid *shape, const kb_mesh *mesh, uint32_t triangle) {
    static const uint32_t both_sides[6] = {0, 1, 2, 0, 2, 1};
    const uint32_t *at = mesh->indices + (size_t)triangle * 3;
    kb_vec3 corners[3] = {mesh->vertices[at[0]], mesh->vertices[at[1]], mesh->vertices[at[2]]};
    set_core(shape, (kb_mesh){corners, 3, both_sides, 2});
}

static void set_round(solid *shape, float half_height, float radius) {
    static const uint32_t segment[3] = {0, 1, 0};
    set_core(shape,
             (kb_mesh){(kb_vec3[2]){{0, -half_height, 0}, {0, half_height, 0}}, 2, segment, 1});
    shape->radius = radius;
}

// Relative to `origin`, which keeps the numbers small. A mesh's own body has no vertices.
static void make_solid(solid *shape, const posed_scene *scene, uint32_t number, kb_vec3 origin) {
    uint32_t bodies = scene->blueprint->body_count;
    uint32_t index = number < bodies ? number : scene->mesh_body;
    const kb_body_def *body = &scene->blueprint->bodies[index];
    kb_geometry_info hull = {0};
    shape->vertex_count = shape->triangle_count = 0;
    shape->radius = 0;
    if (number >= bodies)
        set_triangle(shape, &body->mesh, number - bodies);
    else if (body->shape == KB_SHAPE_BOX)
        set_box(shape, body->half_extents);
    else if (body->shape == KB_SHAPE_SPHERE || body->shape == KB_SHAPE_CAPSULE)
        set_round(shape, body->shape == KB_SHAPE_CAPSULE ? body->half_height : 0, body->radius);
    else if (body->shape == KB_SHAPE_HULL && kb_geometry_get_info(body->geometry, &hull) == KB_OK)
        set_core(shape, hull.surface);

    kb_axes axes = kb_quat_axes(kb_quat_normalize(scene->poses[index].rotation));
    kb_vec3 position = kb_sub(scene->poses[index].position, origin);
    for (uint32_t i = 0; i < shape->vertex_count; i++)
        shape->vertices[i] = kb_add(position, kb_to_world(axes, shape->vertices[i]));
}

typedef struct edge {
    kb_vec3 start, along;
} edge;

// The edge from one of the 3 * triangle_count corners. False for the second listing of an edge.
static bool edge_at(const solid *shape, uint32_t corner, edge *found) {
    uint32_t from = shape->indices[corner],
             to = shape->indices[corner % 3 == 2 ? corner - 2 : corner + 1];
    *found = (edge){shape->vertices[from], kb_sub(shape->vertices[to], shape->vertices[from])};
    return from < to;
}

static uint32_t list_edges(const solid *shape, edge *edges) {
    uint32_t count = 0;
    for (uint32_t corner = 0; corner < 3 * shape->triangle_count; corner++)
        count += edge_at(shape, corner, &edges[count]);
    return count;
}

static kb_vec3 corner_of(const solid *shape, uint32_t triangle, uint32_t corner) {
    return shape->vertices[shape->indices[3 * triangle + corner % 3]];
}

static kb_vec3 normal_of(const solid *shape, uint32_t triangle) {
    kb_vec3 first = corner_of(shape, triangle, 0);
    return kb_cross(kb_sub(corner_of(shape, triangle, 1), first),
                    kb_sub(corner_of(shape, triangle, 2), first));
}

// The lesser of `least` and the cores' overlap along an axis of any length. The overlap only grows
// as vertices are added, so the search may stop when it has passed `least`.
static float lesser_overlap(const solid *a, const solid *b, kb_vec3 axis, float least) {
    float length = kb_length(axis), overlap = -INFINITY;
    if (length < 1e-12F || least <= 0)
        return least;
    float low_a = INFINITY, high_a = -INFINITY, low_b = INFINITY, high_b = -INFINITY;
    for (uint32_t i = 0; i < a->vertex_count || i < b->vertex_count; i++) {
        float on_a = kb_dot(axis, a->vertices[i < a->vertex_count ? i : 0]);
        float on_b = kb_dot(axis, b->vertices[i < b->vertex_count ? i : 0]);
        low_a = kb_min(low_a, on_a);
        high_a = kb_max(high_a, on_a);
        low_b = kb_min(low_b, on_b);
        high_b = kb_max(high_b, on_b);
        overlap = kb_min(high_a - low_b, high_b - low_a);
        if (overlap >= least * length)
            return least;
    }
    return overlap / length;
}

// Over the vertices of `a` that lie straight above a face of `b`.
static float distance_to_faces(const solid *a, const solid *b) {
    float least = INFINITY;
    for (uint32_t triangle = 0; triangle < b->triangle_count; triangle++) {
        kb_vec3 normal = kb_normalize(normal_of(b, triangle));
        for (uint32_t i = 0; i < a->vertex_count; i++) {
            bool is_above = kb_magnitude(normal) > 0;
            for (uint32_t corner = 0; corner < 3 && is_above; corner++) {
                kb_vec3 from = corner_of(b, triangle, corner),
                        to = corner_of(b, triangle, corner + 1);
                is_above =
                    kb_dot(kb_cross(kb_sub(to, from), kb_sub(a->vertices[i], from)), normal) >= 0;
            }
            float height = kb_dot(kb_sub(a->vertices[i], corner_of(b, triangle, 0)), normal);
            least = is_above ? kb_min(least, fabsf(height)) : least;
        }
    }
    return least;
}

static float closest_fraction(edge line, kb_vec3 point) {
    float squared = kb_dot(line.along, line.along);
    return squared > 0 ? kb_clamp(kb_dot(kb_sub(point, line.start), line.along) / squared, 0, 1)
                       : 0;
}

// Starts from the closest points of the two lines, and clamps to each edge in turn.
static float distance_of_edges(edge a, edge b) {
    kb_vec3 normal = kb_cross(a.along, b.along);
    float squared = kb_dot(normal, normal);
    float reach = kb_dot(kb_cross(kb_sub(b.start, a.start), b.along), normal);
    kb_vec3 on_a =
        kb_add_scaled(a.start, a.along, squared > 0 ? kb_clamp(reach / squared, 0, 1) : 0);
    kb_vec3 on_b = kb_add_scaled(b.start, b.along, closest_fraction(b, on_a));
    on_a = kb_add_scaled(a.start, a.along, closest_fraction(a, on_b));
    return kb_length(kb_sub(on_a, on_b));
}

// Not positive for solids that are apart.
static float depth_of(const solid *a, const solid *b) {
    edge edges_a[3 * KB_MAX_HULL_VERTICES], edges_b[3 * KB_MAX_HULL_VERTICES];
    uint32_t count_a = list_edges(a, edges_a), count_b = list_edges(b, edges_b);
    float radii = a->radius + b->radius;
    float overlap = a->radius > 0 && b->radius > 0 ? 0 : INFINITY; // segments have no inside
    for (uint32_t i = 0; i < a->triangle_count; i++)
        overlap = lesser_overlap(a, b, normal_of(a, i), overlap);
    for (uint32_t i = 0; i < b->triangle_count; i++)
        overlap = lesser_overlap(a, b, normal_of(b, i), overlap);
    for (uint32_t i = 0; i < count_a && overlap > 0; i++)
        for (uint32_t j = 0; j < count_b; j++)
            overlap = lesser_overlap(a, b, kb_cross(edges_a[i].along, edges_b[j].along), overlap);
    if (isfinite(overlap) && (overlap > 0 || radii == 0))
        return overlap + radii;

    float distance = kb_min(distance_to_faces(a, b), distance_to_faces(b, a));
    for (uint32_t i = 0; i < count_a; i++)
        for (uint32_t j = 0; j < count_b; j++)
            distance = kb_min(distance, distance_of_edges(edges_a[i], edges_b[j]));
    return radii - distance;
}

// `columns` has room for six of them.
static kb_boxes bound_solids(const posed_scene *scene, float *columns) {
    size_t count = scene->count;
    for (uint32_t i = 0; i < count; i++) {
        solid shape;
        make_solid(&shape, scene, i, kb_v3(0, 0, 0));
        kb_vec3 low = {INFINITY, INFINITY, INFINITY}, high = kb_scale(low, -1);
        for (uint32_t j = 0; j < shape.vertex_count; j++) {
            low = kb_lowest(low, shape.vertices[j]);
            high = kb_highest(high, shape.vertices[j]);
        }
        const float bounds[6] = {low.x, low.y, low.z, high.x, high.y, high.z};
        for (size_t j = 0; j < 6; j++)
            columns[j * count + i] = bounds[j] + (j < 3 ? -shape.radius : shape.radius);
    }
    return (kb_boxes){scene->count,
                      {columns, columns + count, columns + 2 * count},
                      {columns + 3 * count, columns + 4 * count, columns + 5 * count}};
}

// What is known of a dynamic body.
typedef struct record {
    float deepest;
    uint32_t parent; // the other body of its joint, or KB_NO_BODY
} record;

static kb_penetration measure_pairs(const posed_scene *scene, kb_pairs pairs, record *records) {
    const kb_blueprint *blueprint = scene->blueprint;
    uint32_t dynamic = blueprint->dynamic_count;
    for (uint32_t i = 0; i < dynamic; i++)
        records[i] = (record){0, KB_NO_BODY};
    for (uint32_t i = 0; i < blueprint->joint_count; i++)
        records[blueprint->joints[i].body.index].parent = blueprint->joints[i].other.index;
    for (uint64_t i = 0; i < pairs.count; i++) {
        uint32_t a = pairs.pairs[i].a, b = pairs.pairs[i].b;
        if (a >= dynamic || records[a].parent == b || (b < dynamic && records[b].parent == a))
            continue;
        solid first, second;
        make_solid(&first, scene, a, scene->poses[a].position);
        make_solid(&second, scene, b, scene->poses[a].position);
        float depth = depth_of(&first, &second);
        records[a].deepest = kb_max(records[a].deepest, depth);
        if (b < dynamic)
            records[b].deepest = kb_max(records[b].deepest, depth);
    }
    kb_penetration penetration = {0};
    double sum = 0;
    for (uint32_t i = 0; i < dynamic; i++) {
        penetration.deepest = kb_max(penetration.deepest, records[i].deepest);
        sum += records[i].deepest;
    }
    penetration.mean = (float)(sum / dynamic);
    return penetration;
}

kb_status kb_measure_penetration(const kb_blueprint *blueprint, const kb_pose *poses,
                                 kb_penetration *penetration) {
    posed_scene scene = {blueprint, poses, 0, blueprint->body_count};
    for (uint32_t i = 0; i < blueprint->body_count; i++)
        if (blueprint->bodies[i].shape == KB_SHAPE_MESH) {
            scene.mesh_body = i;
            scene.count = blueprint->body_count + blueprint->bodies[i].mesh.triangle_count;
        }
    if (blueprint->dynamic_count == 0 || scene.count == 0)
        return KB_INVALID_ARGUMENT;
    float *columns = malloc(sizeof *columns * 6 * scene.count);
    record *records = malloc(sizeof *records * blueprint->dynamic_count);
    kb_broadphase *broadphase = NULL;
    kb_pairs pairs = {0};
    kb_status status =
        columns && records ? kb_broadphase_create(NULL, &broadphase) : KB_OUT_OF_MEMORY;
    if (status == KB_OK) {
        kb_boxes boxes = bound_solids(&scene, columns);
        status = kb_broadphase_find_box_pairs(broadphase, &boxes, &pairs);
    }
    if (status == KB_OK)
        *penetration = measure_pairs(&scene, pairs, records);
    kb_broadphase_destroy(broadphase);
    free(records);
    free(columns);
    return status;
}
