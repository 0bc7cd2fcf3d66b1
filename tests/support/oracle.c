#include "oracle.h"

#include <float.h>

enum {
    SEARCH_STEPS = 48
};

double rounding_at(double magnitude) {
    return 8 * FLT_EPSILON * magnitude;
}

bool is_seen(const test_body *body, uint32_t layers) {
    return body->shape != KB_SHAPE_NONE && (layers >> body->layer & 1);
}

bool is_solid(const test_body *body) {
    return body->shape == KB_SHAPE_SPHERE || body->shape == KB_SHAPE_BOX;
}

double bounding_radius(const test_body *solid) {
    return solid->shape == KB_SHAPE_SPHERE ? solid->size.x : norm(widen(solid->size));
}

static vec placed(const test_body *body, vec local) {
    return plus(widen(body->position), turned(body->rotation, local));
}

vec box_corner(const test_body *box, int corner) {
    vec half = widen(box->size);
    return placed(box, (vec){corner & 1 ? half.x : -half.x, corner & 2 ? half.y : -half.y,
                             corner & 4 ? half.z : -half.z});
}

triangle mesh_triangle(const test_body *mesh, uint32_t place) {
    triangle face;
    for (uint32_t i = 0; i < 3; i++)
        face.corners[i] =
            placed(mesh, widen(mesh->mesh.vertices[mesh->mesh.indices[3 * place + i]]));
    return face;
}

vec triangle_normal(const triangle *face) {
    const vec *corners = face->corners;
    return unit(cross(minus(corners[1], corners[0]), minus(corners[2], corners[0])));
}

double signed_distance(const test_body *solid, vec point) {
    vec offset = minus(point, widen(solid->position));
    if (solid->shape == KB_SHAPE_SPHERE)
        return norm(offset) - solid->size.x;
    vec local = unturned(solid->rotation, offset);
    vec out = minus((vec){fabs(local.x), fabs(local.y), fabs(local.z)}, widen(solid->size));
    if (out.x <= 0 && out.y <= 0 && out.z <= 0)
        return fmax(out.x, fmax(out.y, out.z));
    return norm((vec){out.x > 0 ? out.x : 0, out.y > 0 ? out.y : 0, out.z > 0 ? out.z : 0});
}

static double segment_distance(vec from, vec to, vec point) {
    vec span = minus(to, from);
    double share = dot(span, span) > 0 ? dot(minus(point, from), span) / dot(span, span) : 0;
    return distance(along(from, span, share < 0 ? 0 : fmin(share, 1)), point);
}

// How far the point's shadow lies inside the triangle's nearest edge; negative outside.
static double inset(const triangle *face, vec normal, vec point) {
    double least = INFINITY;
    for (int i = 0; i < 3; i++) {
        vec edge = unit(minus(face->corners[(i + 1) % 3], face->corners[i]));
        least = fmin(least, dot(cross(normal, edge), minus(point, face->corners[i])));
    }
    return least;
}

double triangle_distance(const triangle *face, vec point) {
    vec normal = triangle_normal(face);
    if (inset(face, normal, point) >= 0)
        return fabs(dot(normal, minus(point, face->corners[0])));
    double least = INFINITY;
    for (int i = 0; i < 3; i++)
        least = fmin(least, segment_distance(face->corners[i], face->corners[(i + 1) % 3], point));
    return least;
}

// The share of the way from `from` to `to` at which the solid is nearest, or deepest.
static double nearest_share(const test_body *solid, vec from, vec to) {
    vec span = minus(to, from);
    double low = 0, high = 1;
    for (int step = 0; step < SEARCH_STEPS; step++) {
        double early = low + 0.45 * (high - low), late = low + 0.55 * (high - low);
        if (signed_distance(solid, along(from, span, early)) <=
            signed_distance(solid, along(from, span, late)))
            high = late;
        else
            low = early;
    }
    return low;
}

static double segment_gap(const test_body *solid, vec from, vec to) {
    return signed_distance(solid, along(from, minus(to, from), nearest_share(solid, from, to)));
}

double first_touch(const test_body *solid, vec origin, vec direction, double range, double margin) {
    vec end = along(origin, direction, range);
    if (segment_distance(origin, end, widen(solid->position)) > bounding_radius(solid) + margin)
        return INFINITY;
    double outside = 0, inside = range * nearest_share(solid, origin, end);
    if (signed_distance(solid, along(origin, direction, inside)) > margin)
        return INFINITY;
    for (int step = 0; step < SEARCH_STEPS; step++) {
        double middle = (outside + inside) / 2;
        if (signed_distance(solid, along(origin, direction, middle)) > margin)
            outside = middle;
        else
            inside = middle;
    }
    return inside;
}

double crossing_depth(const triangle *face, vec from, vec to) {
    vec normal = triangle_normal(face);
    double before = dot(normal, minus(from, face->corners[0]));
    double after = dot(normal, minus(to, face->corners[0]));
    if (before * after >= 0)
        return 0;
    vec crossing = along(from, minus(to, from), before / (before - after));
    double steepness = fabs(before - after) / distance(from, to);
    return fmax(0,
                fmin(inset(face, normal, crossing) * steepness, fmin(fabs(before), fabs(after))));
}

// Two convex polyhedra that meet have an edge of one that meets the other.
static double edges_gap(const test_body *box, const test_body *solid) {
    double least = INFINITY;
    for (int corner = 0; corner < 8; corner++)
        for (int bit = 1; bit < 8; bit *= 2)
            if (!(corner & bit))
                least = fmin(least, segment_gap(solid, box_corner(box, corner),
                                                box_corner(box, corner | bit)));
    return least;
}

static double triangle_gap(const test_body *probe, const triangle *face) {
    double least = triangle_distance(face, widen(probe->position)) - bounding_radius(probe);
    if (probe->shape == KB_SHAPE_SPHERE || least > 0)
        return least;
    least = INFINITY;
    for (int i = 0; i < 3; i++)
        least = fmin(least, segment_gap(probe, face->corners[i], face->corners[(i + 1) % 3]));
    for (int corner = 0; corner < 8; corner++) {
        vec from = box_corner(probe, corner);
        least = fmin(least, triangle_distance(face, from));
        for (int bit = 1; bit < 8; bit *= 2) {
            double depth = crossing_depth(face, from, box_corner(probe, corner | bit));
            if (depth > 0)
                least = fmin(least, -depth);
        }
    }
    return least;
}

double query_gap(const kb_query *query, const test_body *body) {
    bool sphere = query->shape == KB_SHAPE_SPHERE;
    test_body probe = {.shape = query->shape,
                       .position = query->position,
                       .rotation = query->rotation,
                       .size = sphere ? kb_v3(query->radius, 0, 0) : query->half_extents};
    if (body->shape == KB_SHAPE_MESH) {
        double least = INFINITY;
        for (uint32_t i = 0; i < body->mesh.triangle_count; i++) {
            triangle face = mesh_triangle(body, i);
            least = fmin(least, triangle_gap(&probe, &face));
        }
        return least;
    }
    double rough = signed_distance(body, widen(probe.position)) - bounding_radius(&probe);
    if (sphere || rough > 0)
        return rough;
    rough = signed_distance(&probe, widen(body->position)) - bounding_radius(body);
    if (body->shape == KB_SHAPE_SPHERE || rough > 0)
        return rough;
    return fmin(edges_gap(&probe, body), edges_gap(body, &probe));
}
