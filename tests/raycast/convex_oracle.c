#include "convex_oracle.h"

// A whole body or a part, with the body's pose.
typedef struct piece {
    kb_convex convex;
    kb_mesh surface; // of a hull
    const kb_body_def *body;
} piece;

static kb_geometry_info info_of(const kb_geometry *geometry) {
    kb_geometry_info info;
    assert_ok(kb_geometry_get_info(geometry, &info));
    return info;
}

static uint32_t piece_count(const kb_body_def *body) {
    return body->shape == KB_SHAPE_COMPOUND ? info_of(body->geometry).part_count : 1;
}

static piece piece_of(const kb_body_def *body, uint32_t i) {
    piece p = {{body->shape, body->radius, body->half_height, body->half_extents, body->geometry,
                kb_v3(0, 0, 0), kb_no_rotation()},
               .body = body};
    if (body->shape == KB_SHAPE_COMPOUND)
        p.convex = info_of(body->geometry).parts[i];
    if (p.convex.shape == KB_SHAPE_HULL)
        p.surface = info_of(p.convex.hull).surface;
    return p;
}

static vec local_direction(const piece *p, vec direction) {
    return unturned(p->convex.rotation, unturned(p->body->rotation, direction));
}

static vec local_point(const piece *p, vec point) {
    vec in_body = unturned(p->body->rotation, minus(point, widen(p->body->position)));
    return unturned(p->convex.rotation, minus(in_body, widen(p->convex.position)));
}

// Convex, negative inside, and the signed distance wherever a face is nearest.
static double height_of(const piece *p, vec point) {
    const kb_convex *c = &p->convex;
    if (c->shape == KB_SHAPE_BOX)
        return fmax(fmax(fabs(point.x) - c->half_extents.x, fabs(point.y) - c->half_extents.y),
                    fabs(point.z) - c->half_extents.z);
    if (c->shape == KB_SHAPE_CAPSULE)
        point.y = fmax(fabs(point.y) - c->half_height, 0);
    if (c->shape != KB_SHAPE_HULL)
        return norm(point) - c->radius;
    double height = -INFINITY;
    for (size_t i = 0; i < p->surface.triangle_count; i++) {
        const uint32_t *corner = p->surface.indices + 3 * i;
        const vec a = widen(p->surface.vertices[corner[0]]);
        const vec normal = unit(cross(minus(widen(p->surface.vertices[corner[1]]), a),
                                      minus(widen(p->surface.vertices[corner[2]]), a)));
        height = fmax(height, dot(minus(point, a), normal));
    }
    return height;
}

static double support_of(const piece *p, vec direction) {
    const kb_convex *c = &p->convex;
    if (c->shape == KB_SHAPE_BOX)
        return dot((vec){fabs(direction.x), fabs(direction.y), fabs(direction.z)},
                   widen(c->half_extents));
    if (c->shape != KB_SHAPE_HULL)
        return c->radius + (c->shape == KB_SHAPE_CAPSULE ? fabs(direction.y) * c->half_height : 0);
    double most = -INFINITY;
    for (uint32_t i = 0; i < p->surface.vertex_count; i++)
        most = fmax(most, dot(widen(p->surface.vertices[i]), direction));
    return most;
}

static double piece_touch(const piece *p, vec origin, vec direction, double range, double margin) {
    const vec closest = along(origin, direction, -dot(origin, direction));
    if (height_of(p, origin) < 0 ||
        (norm(closest) > 0 && norm(closest) > support_of(p, unit(closest)) + 100 * fabs(margin)))
        return INFINITY;
    double low = 0, high = range, inside = INFINITY;
    for (int i = 0; i < 50 && inside == INFINITY; i++) { // toward the deepest point
        const double a = low + 0.49 * (high - low), b = low + 0.51 * (high - low);
        const double at_a = height_of(p, along(origin, direction, a));
        inside = at_a <= margin ? a : INFINITY;
        if (at_a <= height_of(p, along(origin, direction, b)))
            high = b;
        else
            low = a;
    }
    low = 0;
    while (inside < INFINITY && inside - low > 1e-7) {
        const double middle = (low + inside) / 2;
        if (height_of(p, along(origin, direction, middle)) <= margin)
            inside = middle;
        else
            low = middle;
    }
    return inside;
}

double body_touch(const kb_body_def *body, vec origin, vec direction, double range, double margin) {
    double first = INFINITY;
    for (uint32_t i = 0, count = piece_count(body); i < count; i++) {
        const piece p = piece_of(body, i);
        first = fmin(first, piece_touch(&p, local_point(&p, origin), local_direction(&p, direction),
                                        range, margin));
    }
    return first;
}

bool is_normal_of_body(const kb_body_def *body, vec point, vec normal, double margin) {
    for (uint32_t i = 0, count = piece_count(body); i < count; i++) {
        const piece p = piece_of(body, i);
        const vec at = local_point(&p, point), outward = local_direction(&p, unit(normal));
        if (fabs(height_of(&p, at)) <= margin &&
            support_of(&p, outward) - dot(at, outward) <= margin)
            return true;
    }
    return false;
}
