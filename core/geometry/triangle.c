// Tests on one triangle. They run in double, since a level's triangles can be very large or very
// thin beside the thing that is tested against them.
#include "geometry/triangle.h"

typedef struct point {
    double x, y, z;
} point;

static point widen(kb_vec3 v) {
    return (point){v.x, v.y, v.z};
}

static point minus(point a, point b) {
    return (point){a.x - b.x, a.y - b.y, a.z - b.z};
}

static double dot(point a, point b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static point cross(point a, point b) {
    return (point){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

// The edges are exact in double, so the normal of a sliver is still true.
static kb_vec3 normal_of(kb_vec3 a, kb_vec3 b, kb_vec3 c) {
    point n = cross(minus(widen(b), widen(a)), minus(widen(c), widen(a)));
    double length = sqrt(dot(n, n));
    if (length == 0)
        return kb_v3(0, 0, 0);
    return kb_v3((float)(n.x / length), (float)(n.y / length), (float)(n.z / length));
}

kb_triangle kb_make_triangle(const kb_mesh *mesh, const kb_transform *transform, uint32_t number,
                             uint32_t body, uint32_t layer) {
    kb_vec3 corners[3];
    kb_transform_corners(mesh, transform, number, corners);
    kb_vec3 normal = normal_of(corners[0], corners[1], corners[2]);
    return (kb_triangle){.a = corners[0],
                         .b = corners[1],
                         .c = corners[2],
                         .normal = normal,
                         .layer = layer,
                         .body = body,
                         .number = number,
                         .has_area = !kb_is_zero(normal)};
}

kb_status kb_check_corners(const kb_mesh *mesh) {
    for (size_t i = 0; i < (size_t)3 * mesh->triangle_count; i++) {
        if (mesh->indices[i] >= mesh->vertex_count)
            return KB_INVALID_ARGUMENT;
        KB_TRY(kb_check_point(mesh->vertices[mesh->indices[i]]));
    }
    return KB_OK;
}

kb_aabb kb_corners_aabb(const kb_mesh *mesh, const kb_transform *transform) {
    kb_vec3 low = {INFINITY, INFINITY, INFINITY}, high = kb_scale(low, -1);
    for (size_t i = 0; i < (size_t)3 * mesh->triangle_count; i++) {
        kb_vec3 corner = kb_transform_point(transform, mesh->vertices[mesh->indices[i]]);
        low = kb_lowest(low, corner);
        high = kb_highest(high, corner);
    }
    return kb_make_aabb(low, high);
}

static void corners_from(const kb_triangle *triangle, kb_vec3 origin, point corners[3]) {
    corners[0] = minus(widen(triangle->a), widen(origin));
    corners[1] = minus(widen(triangle->b), widen(origin));
    corners[2] = minus(widen(triangle->c), widen(origin));
}

// From the origin to the edge that leaves `start`.
static double edge_distance_squared(point start, point edge) {
    double fraction = -dot(start, edge) / dot(edge, edge);
    fraction = fraction < 0 ? 0 : fraction > 1 ? 1 : fraction;
    point nearest = {start.x + fraction * edge.x, start.y + fraction * edge.y,
                     start.z + fraction * edge.z};
    return dot(nearest, nearest);
}

double kb_triangle_distance_squared(const kb_triangle *triangle, kb_vec3 from) {
    point corners[3];
    corners_from(triangle, from, corners);
    point normal = cross(minus(corners[1], corners[0]), minus(corners[2], corners[0]));
    double nearest = INFINITY;
    for (int i = 0; i < 3; i++) {
        point edge = minus(corners[(i + 1) % 3], corners[i]);
        if (dot(cross(corners[i], edge), normal) < 0) { // the point lies beyond this edge
            double distance = edge_distance_squared(corners[i], edge);
            nearest = distance < nearest ? distance : nearest;
        }
    }
    double height = dot(corners[0], normal);
    return isinf(nearest) ? height * height / dot(normal, normal) : nearest;
}

static bool separates(point axis, const point corners[3], kb_vec3 half) {
    double reach = fabs(axis.x) * half.x + fabs(axis.y) * half.y + fabs(axis.z) * half.z;
    double a = dot(axis, corners[0]), b = dot(axis, corners[1]), c = dot(axis, corners[2]);
    return (a > reach && b > reach && c > reach) || (a < -reach && b < -reach && c < -reach);
}

// The separating axis test of Akenine-Möller, "Fast 3D Triangle-Box Overlap Testing", 2001. The 13
// axes are the box's three, the triangle's normal, and the nine cross products of their edges.
bool kb_triangle_touches_box(const kb_triangle *triangle, kb_vec3 centre, kb_axes axes,
                             kb_vec3 half) {
    static const point box_axes[3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    point corners[3], edges[3];
    corners_from(triangle, centre, corners);
    for (int i = 0; i < 3; i++)
        corners[i] = (point){dot(corners[i], widen(axes.x)), dot(corners[i], widen(axes.y)),
                             dot(corners[i], widen(axes.z))};
    for (int i = 0; i < 3; i++)
        edges[i] = minus(corners[(i + 1) % 3], corners[i]);
    for (int axis = 0; axis < 3; axis++) {
        if (separates(box_axes[axis], corners, half))
            return false;
        for (int i = 0; i < 3; i++)
            if (separates(cross(box_axes[axis], edges[i]), corners, half))
                return false;
    }
    return !separates(cross(edges[0], edges[1]), corners, half);
}
