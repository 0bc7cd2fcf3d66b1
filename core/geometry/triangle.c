// Tests on one triangle. They run in double, since a level's triangles can be very large or very
// thin beside the thing that is tested against them.
#include "geometry/triangle.h"

#include "geometry/doubles.h"

// The edges are exact in double, so the normal of a sliver is still true.
static kb_vec3 normal_of(kb_vec3 a, kb_vec3 b, kb_vec3 c) {
    kb_dvec3 n = kb_dcross(kb_dsub(kb_widen(b), kb_widen(a)), kb_dsub(kb_widen(c), kb_widen(a)));
    double length = sqrt(kb_ddot(n, n));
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

static void corners_from(const kb_triangle *triangle, kb_vec3 origin, kb_dvec3 corners[3]) {
    corners[0] = kb_dsub(kb_widen(triangle->a), kb_widen(origin));
    corners[1] = kb_dsub(kb_widen(triangle->b), kb_widen(origin));
    corners[2] = kb_dsub(kb_widen(triangle->c), kb_widen(origin));
}

// From the origin to the edge that leaves `start`.
static double edge_distance_squared(kb_dvec3 start, kb_dvec3 edge) {
    double fraction = -kb_ddot(start, edge) / kb_ddot(edge, edge);
    fraction = fraction < 0 ? 0 : fraction > 1 ? 1 : fraction;
    kb_dvec3 nearest = {start.x + fraction * edge.x, start.y + fraction * edge.y,
                        start.z + fraction * edge.z};
    return kb_ddot(nearest, nearest);
}

double kb_triangle_distance_squared(const kb_triangle *triangle, kb_vec3 from) {
    kb_dvec3 corners[3];
    corners_from(triangle, from, corners);
    kb_dvec3 normal = kb_dcross(kb_dsub(corners[1], corners[0]), kb_dsub(corners[2], corners[0]));
    double nearest = INFINITY;
    for (int i = 0; i < 3; i++) {
        kb_dvec3 edge = kb_dsub(corners[(i + 1) % 3], corners[i]);
        if (kb_ddot(kb_dcross(corners[i], edge), normal) < 0) { // the point lies beyond this edge
            double distance = edge_distance_squared(corners[i], edge);
            nearest = distance < nearest ? distance : nearest;
        }
    }
    double height = kb_ddot(corners[0], normal);
    return isinf(nearest) ? height * height / kb_ddot(normal, normal) : nearest;
}

static bool separates(kb_dvec3 axis, const kb_dvec3 corners[3], kb_vec3 half) {
    double reach = fabs(axis.x) * half.x + fabs(axis.y) * half.y + fabs(axis.z) * half.z;
    double a = kb_ddot(axis, corners[0]), b = kb_ddot(axis, corners[1]),
           c = kb_ddot(axis, corners[2]);
    return (a > reach && b > reach && c > reach) || (a < -reach && b < -reach && c < -reach);
}

// The separating axis test of Akenine-Möller, "Fast 3D Triangle-Box Overlap Testing", 2001. The 13
// axes are the box's three, the triangle's normal, and the nine cross products of their edges.
bool kb_triangle_touches_box(const kb_triangle *triangle, kb_vec3 centre, kb_axes axes,
                             kb_vec3 half) {
    static const kb_dvec3 box_axes[3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    kb_dvec3 corners[3], edges[3];
    corners_from(triangle, centre, corners);
    for (int i = 0; i < 3; i++)
        corners[i] =
            (kb_dvec3){kb_ddot(corners[i], kb_widen(axes.x)), kb_ddot(corners[i], kb_widen(axes.y)),
                       kb_ddot(corners[i], kb_widen(axes.z))};
    for (int i = 0; i < 3; i++)
        edges[i] = kb_dsub(corners[(i + 1) % 3], corners[i]);
    for (int axis = 0; axis < 3; axis++) {
        if (separates(box_axes[axis], corners, half))
            return false;
        for (int i = 0; i < 3; i++)
            if (separates(kb_dcross(box_axes[axis], edges[i]), corners, half))
                return false;
    }
    return !separates(kb_dcross(edges[0], edges[1]), corners, half);
}
