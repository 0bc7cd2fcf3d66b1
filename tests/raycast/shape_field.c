#include "shape_field.h"

kb_random dice = {1};

float between(float low, float high) {
    return kb_random_between(&dice, low, high);
}

kb_vec3 within(float reach) {
    const float x = between(-reach, reach), y = between(-reach, reach);
    return kb_v3(x, y, between(-reach, reach));
}

static kb_geometry *hull_of(const kb_vec3 *points, uint32_t count) {
    kb_geometry *hull;
    assert_ok(kb_hull_create(NULL, points, count, &hull));
    return hull;
}

kb_geometry *box_hull(kb_vec3 centre, kb_vec3 half) {
    kb_vec3 corners[8];
    for (int i = 0; i < 8; i++)
        corners[i] = kb_add(centre, kb_v3(i & 1 ? half.x : -half.x, i & 2 ? half.y : -half.y,
                                          i & 4 ? half.z : -half.z));
    return hull_of(corners, 8);
}

// Its points lie well off their origin.
static kb_geometry *any_hull(uint32_t count) {
    kb_vec3 points[24];
    const kb_vec3 centre = within(1);
    for (uint32_t i = 0; i < count; i++) {
        const kb_vec3 v = kb_random_direction(&dice);
        points[i] = kb_add(centre, kb_v3(1.5F * v.x, v.y, 0.6F * v.z));
    }
    return hull_of(points, count);
}

kb_geometry *compound_of(const kb_convex *parts, uint32_t count) {
    kb_geometry *compound;
    assert_ok(kb_compound_create(NULL, parts, count, &compound));
    for (uint32_t i = 0; i < count; i++)
        kb_geometry_release((kb_geometry *)parts[i].hull);
    return compound;
}

static kb_geometry *any_compound(uint32_t count) {
    const kb_shape shapes[] = {KB_SHAPE_CAPSULE, KB_SHAPE_HULL, KB_SHAPE_BOX, KB_SHAPE_SPHERE};
    kb_convex parts[20] = {0};
    for (uint32_t i = 0; i < count; i++) {
        parts[i] = kb_default_convex();
        parts[i].shape = shapes[i % 4];
        parts[i].radius = between(0.1F, 0.5F);
        parts[i].hull = parts[i].shape == KB_SHAPE_HULL ? any_hull(6) : NULL;
        parts[i].position = within(2);
        parts[i].rotation = kb_random_rotation(&dice);
    }
    return compound_of(parts, count);
}

kb_body_def body_of(kb_shape shape, const kb_geometry *geometry, kb_vec3 position) {
    kb_body_def def = kb_default_body_def();
    def.type = KB_BODY_STATIC;
    def.shape = shape;
    def.geometry = geometry;
    def.position = position;
    return def;
}

void make_bodies(kb_body_def *defs, kb_vec3 centre) {
    const kb_shape shapes[KINDS] = {KB_SHAPE_CAPSULE, KB_SHAPE_HULL, KB_SHAPE_COMPOUND,
                                    KB_SHAPE_CAPSULE, KB_SHAPE_BOX};
    for (uint32_t i = 0; i < BODIES; i++) {
        kb_body_def *def = &defs[i];
        *def = body_of(shapes[i % KINDS], NULL, kb_add(centre, within(9)));
        def->rotation = i % 3 ? kb_random_rotation(&dice) : kb_no_rotation();
        def->radius = between(0.05F, 1);
        def->half_height = i == 0 ? 0 : between(0.1F, 3);
        def->layer = i % 7 == 0;
        if (def->shape == KB_SHAPE_HULL)
            def->geometry = any_hull(4 + i / 2);
        if (def->shape == KB_SHAPE_COMPOUND)
            def->geometry = any_compound(i / 2);
        if (i % 2) { // awake, and so in the other BVH
            def->type = KB_BODY_KINEMATIC;
            def->velocity = within(20);
            def->angular_velocity = within(5);
        }
    }
}

void release_bodies(const kb_body_def *defs, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        kb_geometry_release((kb_geometry *)defs[i].geometry);
}

kb_world *world_of(const kb_runtime *runtime, const kb_body_def *defs, uint32_t count) {
    kb_world_def def = kb_default_world_def();
    def.runtime = *runtime;
    def.contacts = false;
    def.history = 4;
    kb_world *world;
    assert_ok_on_retry(kb_world_create(&def, &world));
    assert_ok_on_retry(kb_world_add_bodies(world, defs, count, NULL));
    return world;
}
