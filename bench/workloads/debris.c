#include "workloads/debris.h"

#define MOST_POINTS 32
#define DENSITY 600.0F
#define GOLDEN_ANGLE 137.50776F

// The points lie on an ellipsoid, so each is a vertex. They follow a Fibonacci spiral, which
// spreads them evenly, and are then shaken.
static uint32_t outline_rock(kb_vec3 *points, uint32_t count, kb_random *random) {
    kb_vec3 axes = kb_random_point(random, kb_v3(1, 0.65F, 0.8F), kb_v3(1, 0.9F, 1));
    for (uint32_t i = 0; i < count; i++) {
        float y = 1 - (2 * (float)i + 1) / (float)count, ring = sqrtf(1 - y * y);
        float angle = GOLDEN_ANGLE * (float)i;
        kb_vec3 even = {ring * kb_cos_degrees(angle), y, ring * kb_sin_degrees(angle)};
        kb_vec3 unit = kb_normalize(kb_add_scaled(even, kb_random_direction(random), 0.2F));
        points[i] = kb_v3(unit.x * axes.x, unit.y * axes.y, unit.z * axes.z);
    }
    return count;
}

// A prism, or a frustum if the top is narrower than the base.
static uint32_t outline_barrel(kb_vec3 *points, uint32_t sides, float top_radius) {
    for (uint32_t i = 0; i < sides; i++) {
        float angle = 360 * (float)i / (float)sides;
        float x = kb_cos_degrees(angle), z = kb_sin_degrees(angle);
        points[2 * i] = kb_v3(0.78F * x, -0.6F, 0.78F * z);
        points[2 * i + 1] = kb_v3(top_radius * x, 0.6F, top_radius * z);
    }
    return 2 * sides;
}

// Each corner of a box becomes three points.
static uint32_t outline_crate(kb_vec3 *points) {
    for (uint32_t i = 0; i < 24; i++) {
        float x = i / 8 == 0 ? 0.72F : 0.62F;
        float y = i / 8 == 1 ? 0.5F : 0.4F;
        float z = i / 8 == 2 ? 0.6F : 0.5F;
        points[i] = kb_v3(i & 1 ? x : -x, i & 2 ? y : -y, i & 4 ? z : -z);
    }
    return 24;
}

// Within the sphere of radius 1. Returns the number of points.
static uint32_t outline(kb_vec3 *points, uint32_t kind, kb_random *random) {
    static const uint8_t rock_points[8] = {8, 10, 12, 16, 20, 24, 28, 32};
    static const uint8_t barrel_sides[4] = {5, 6, 8, 12}, pot_sides[3] = {4, 6, 8};
    if (kind < 8)
        return outline_rock(points, rock_points[kind], random);
    if (kind < 12)
        return outline_barrel(points, barrel_sides[kind - 8], 0.78F);
    return kind < 15 ? outline_barrel(points, pot_sides[kind - 12], 0.5F) : outline_crate(points);
}

kb_status kb_make_debris_hulls(kb_blueprint *blueprint, kb_random *random) {
    kb_status status = KB_OK;
    for (uint32_t kind = 0; kind < KB_HULL_KINDS && status == KB_OK; kind++) {
        kb_vec3 points[MOST_POINTS];
        uint32_t count = outline(points, kind, random);
        for (uint32_t i = 0; i < count; i++)
            points[i] = kb_scale(points[i], KB_DEBRIS_REACH);
        status = kb_hull_create(NULL, points, count, &blueprint->hulls[kind]);
    }
    return status;
}

float kb_capsule_volume(float radius, float half_height) {
    return KB_PI * radius * radius * (4 * radius / 3 + 2 * half_height);
}

// Gives the body a size, and returns its volume.
static float choose_size(kb_body_def *body, const kb_blueprint *blueprint, kb_random *random) {
    if (body->shape == KB_SHAPE_HULL) {
        kb_geometry_info info = {0};
        body->geometry = blueprint->hulls[kb_random_below(random, KB_HULL_KINDS)];
        kb_geometry_get_info(body->geometry, &info);
        return info.volume;
    }
    if (body->shape == KB_SHAPE_BOX) {
        kb_vec3 sides = kb_random_point(random, kb_v3(1, 1, 1), kb_v3(2, 1.5F, 1.5F));
        kb_vec3 half = body->half_extents = kb_scale(kb_normalize(sides), 0.99F * KB_DEBRIS_REACH);
        return 8 * half.x * half.y * half.z;
    }
    if (body->shape == KB_SHAPE_SPHERE) {
        body->radius = kb_random_between(random, 0.25F, 0.45F);
        return kb_capsule_volume(body->radius, 0);
    }
    body->radius = kb_random_between(random, 0.17F, 0.27F);
    body->half_height = KB_DEBRIS_REACH - body->radius;
    return kb_capsule_volume(body->radius, body->half_height);
}

kb_body_def kb_random_debris(const kb_blueprint *blueprint, kb_shape shape, kb_random *random) {
    kb_body_def body = kb_default_body_def();
    body.shape = shape;
    body.mass = DENSITY * choose_size(&body, blueprint, random);
    body.rotation = kb_random_rotation(random);
    return body;
}
