#include "convex_oracle.h"

#include "testing.h"
#include <string.h>

static void set_faces(exact_shape *shape, const uint32_t *indices, uint32_t count) {
    assert_true(count <= MOST_FACES);
    memcpy(shape->faces, indices, count * sizeof *shape->faces);
    shape->face_count = count;
}

static exact_shape exact_box(kb_vec3 half, double shrink) {
    static const uint32_t faces[] = {0, 2, 1, 1, 2, 3, 4, 5, 6, 5, 7, 6, 0, 1, 4, 1, 5, 4,
                                     2, 6, 3, 3, 6, 7, 0, 4, 2, 2, 4, 6, 1, 3, 5, 3, 7, 5};
    const vec size = {fmax(half.x - shrink, 0), fmax(half.y - shrink, 0), fmax(half.z - shrink, 0)};
    exact_shape box = {.point_count = 8};
    for (uint32_t i = 0; i < 8; i++)
        box.points[i] =
            (vec){i & 1 ? size.x : -size.x, i & 2 ? size.y : -size.y, i & 4 ? size.z : -size.z};
    set_faces(&box, faces, 12);
    return box;
}

static exact_shape exact_hull(const kb_geometry *geometry, double shrink) {
    kb_geometry_info info;
    assert_ok(kb_geometry_get_info(geometry, &info));
    assert_true(info.surface.vertex_count <= MOST_POINTS);
    exact_shape hull = {.point_count = info.surface.vertex_count};
    const vec centre = widen(info.centre_of_mass);
    double farthest = 0;
    for (uint32_t i = 0; i < hull.point_count; i++)
        farthest = fmax(farthest, distance(widen(info.surface.vertices[i]), centre));
    for (uint32_t i = 0; i < hull.point_count; i++)
        hull.points[i] =
            along(centre, minus(widen(info.surface.vertices[i]), centre), 1 - shrink / farthest);
    set_faces(&hull, info.surface.indices, info.surface.triangle_count);
    return hull;
}

exact_shape exact_triangle(vec a, vec b, vec c) {
    return (exact_shape){{a, b, c}, {{0, 1, 2}}, 3, 1, 0};
}

exact_shape exact_convex(const kb_convex *convex, double shrink) {
    const double height = convex->shape == KB_SHAPE_CAPSULE ? convex->half_height : 0;
    const double inward = fmax(shrink, 0);
    exact_shape shape = {
        {{0, -height, 0}, {0, height, 0}}, {{0, 1, 1}}, 2, 1, fmax(convex->radius - inward, 0)};
    if (convex->shape == KB_SHAPE_BOX)
        shape = exact_box(convex->half_extents, inward);
    if (convex->shape == KB_SHAPE_HULL)
        shape = exact_hull(convex->hull, inward);
    shape.radius += inward - shrink;
    return exact_placed(shape, widen(convex->position), convex->rotation);
}

exact_shape exact_placed(exact_shape shape, vec position, kb_quat rotation) {
    for (uint32_t i = 0; i < shape.point_count; i++)
        shape.points[i] = plus(position, turned(rotation, shape.points[i]));
    return shape;
}

double exact_support(const exact_shape *shape, vec direction) {
    double most = -INFINITY;
    for (uint32_t i = 0; i < shape->point_count; i++)
        most = fmax(most, dot(shape->points[i], direction));
    return most + shape->radius;
}

static double lesser(double a, double b) {
    return b < a ? b : a; // a NaN in `b` is passed over
}

static double to_segment(vec point, vec from, vec to) {
    const vec edge = minus(to, from);
    const double fraction = dot(minus(point, from), edge) / dot(edge, edge);
    return distance(point, along(from, edge, fraction > 0 ? lesser(fraction, 1) : 0));
}

static double between_segments(vec p, vec q, vec a, vec b) {
    const vec u = minus(q, p), v = minus(b, a), normal = cross(u, v);
    const double s = dot(cross(minus(a, p), v), normal) / dot(normal, normal);
    const double ends = lesser(lesser(to_segment(p, a, b), to_segment(q, a, b)),
                               lesser(to_segment(a, p, q), to_segment(b, p, q)));
    return s > 0 && s < 1 ? lesser(ends, to_segment(along(p, u, s), a, b)) : ends;
}

static double segment_to_triangle(vec p, vec q, vec a, vec b, vec c) {
    double least = lesser(lesser(between_segments(p, q, a, b), between_segments(p, q, b, c)),
                          between_segments(p, q, c, a));
    const vec normal = unit(cross(minus(b, a), minus(c, a)));
    const double from = dot(minus(p, a), normal), to = dot(minus(q, a), normal);
    const vec tried[3] = {p, q, from * to < 0 ? along(p, minus(q, p), from / (from - to)) : p};
    for (int i = 0; i < 3; i++)
        if (dot(cross(minus(b, a), minus(tried[i], a)), normal) > 1e-12 &&
            dot(cross(minus(c, b), minus(tried[i], b)), normal) > 1e-12 &&
            dot(cross(minus(a, c), minus(tried[i], c)), normal) > 1e-12)
            least = lesser(least, fabs(dot(minus(tried[i], a), normal)));
    return least;
}

static double segment_to_shape(vec p, vec q, const exact_shape *shape) {
    double least = INFINITY;
    bool inside = shape->face_count > 1;
    for (uint32_t i = 0; i < shape->face_count; i++) {
        const uint32_t *face = shape->faces[i];
        const vec a = shape->points[face[0]], b = shape->points[face[1]];
        const vec c = shape->points[face[2]];
        least = lesser(least, segment_to_triangle(p, q, a, b, c));
        inside &= dot(cross(minus(b, a), minus(c, a)), minus(p, a)) < 0;
    }
    return inside ? 0 : least;
}

// Each edge once: a closed surface has it in both directions.
static uint32_t list_edges(const exact_shape *shape, vec edges[][2]) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < shape->face_count; i++) {
        for (uint32_t n = 0; n < 3; n++) {
            const uint32_t from = shape->faces[i][n], to = shape->faces[i][(n + 1) % 3];
            edges[count][0] = shape->points[from];
            edges[count][1] = shape->points[to];
            count += from < to || (from > to && shape->point_count == 3);
        }
    }
    return count;
}

// No more than the gap, by the axes of the world and the line between the shapes.
static double quick_gap(const exact_shape *moving, vec path, const exact_shape *still) {
    const vec between = minus(still->points[0], moving->points[0]);
    const vec across = cross(cross(path, between), path);
    const vec axes[] = {unit_axis(0), unit_axis(1), unit_axis(2), between, across};
    double most = -INFINITY;
    for (size_t i = 0; i < 2 * sizeof axes / sizeof *axes; i++) {
        if (norm(axes[i / 2]) == 0)
            continue;
        const vec axis = times(unit(axes[i / 2]), i % 2 ? -1 : 1);
        most = fmax(most, -exact_support(still, times(axis, -1)) - exact_support(moving, axis) -
                              fmax(dot(path, axis), 0));
    }
    return most;
}

// The nearest features are a vertex on its way and a face, or an edge on its way and an edge.
// Shapes that start in each other have a vertex of one in the other, or an edge through a face.
double least_gap(const exact_shape *moving, vec path, const exact_shape *still) {
    const double quick = quick_gap(moving, path, still);
    if (quick > 0.05)
        return quick;
    vec own[3 * MOST_FACES][2], other[3 * MOST_FACES][2];
    const uint32_t own_count = list_edges(moving, own), other_count = list_edges(still, other);
    double least = INFINITY;
    for (uint32_t i = 0; i < moving->point_count; i++)
        least = lesser(least,
                       segment_to_shape(moving->points[i], plus(moving->points[i], path), still));
    for (uint32_t i = 0; i < still->point_count; i++)
        least = lesser(least,
                       segment_to_shape(still->points[i], minus(still->points[i], path), moving));
    for (uint32_t n = 0; n < other_count && least > 0; n++)
        least = lesser(least, segment_to_shape(other[n][0], other[n][1], moving));
    for (uint32_t i = 0; i < own_count && least > 0; i++) {
        const vec a = own[i][0], b = own[i][1], c = plus(b, path), d = plus(a, path);
        least = lesser(least, segment_to_shape(a, b, still));
        for (uint32_t n = 0; n < other_count && norm(path) > 0; n++) {
            least = lesser(least, segment_to_triangle(other[n][0], other[n][1], a, b, c));
            least = lesser(least, segment_to_triangle(other[n][0], other[n][1], a, c, d));
        }
    }
    return least - moving->radius - still->radius - 1e-12;
}
