// Shorthands for tests that set up a world one thing at a time.
#pragma once

#include "testing.h"
#include <kinebench/emitters.h>
#include <kinebench/ropes.h>

// Unlike cmocka's comparison, this one fails for a NaN.
#define assert_close(value, expected, tolerance)                                                   \
    do {                                                                                           \
        double got = (value), wanted = (expected);                                                 \
        if (!(fabs(got - wanted) <= (tolerance)))                                                  \
            fail_msg("%s is %.9g, not %.9g", #value, got, wanted);                                 \
    } while (0)

#define assert_at(v, x, y, z, tolerance)                                                           \
    assert_close(kb_length(kb_sub(v, kb_v3(x, y, z))), 0, tolerance)

static inline kb_world *world_of(kb_world_def def) {
    kb_world *world;
    def.contacts = false; // tests/contacts covers them
    assert_ok(kb_world_create(&def, &world));
    return world;
}

static inline kb_world *weightless_world(void) {
    kb_world_def def = kb_default_world_def();
    def.gravity = kb_v3(0, 0, 0);
    return world_of(def);
}

static inline kb_body_id add_body(kb_world *world, kb_body_def def) {
    kb_body_id id;
    assert_ok(kb_world_add_bodies(world, &def, 1, &id));
    return id;
}

static inline kb_body_id add_ball(kb_world *world, kb_body_type type, float mass, kb_vec3 position,
                                  kb_vec3 velocity) {
    kb_body_def def = kb_default_body_def();
    def.type = type;
    def.radius = 0.01F;
    def.mass = mass;
    def.position = position;
    def.velocity = velocity;
    return add_body(world, def);
}

static inline kb_rope_def rope_on(kb_body_id body, float length, float stiffness) {
    kb_rope_def def = kb_default_rope_def();
    def.body = body;
    def.length = length;
    def.stiffness = stiffness;
    return def;
}

static inline kb_rope_id add_rope(kb_world *world, kb_rope_def def) {
    kb_rope_id id;
    assert_ok(kb_world_add_ropes(world, &def, 1, &id));
    return id;
}

static inline kb_body_state body_state(const kb_world *world, kb_body_id id) {
    kb_body_state state;
    assert_ok(kb_world_get_bodies(world, &id, 1, &state));
    return state;
}

static inline kb_rope_state rope_state(const kb_world *world, kb_rope_id id) {
    kb_rope_state state;
    assert_ok(kb_world_get_ropes(world, &id, 1, &state));
    return state;
}

static inline kb_world_info world_info(const kb_world *world) {
    kb_world_info info;
    assert_ok(kb_world_get_info(world, &info));
    return info;
}

static inline void take_steps(kb_world *world, int steps) {
    for (int i = 0; i < steps; i++)
        assert_ok(kb_world_step(world));
}

static const kb_vec3 zero = {0, 0, 0};

// A right triangle in the plane y = 0, with legs of 2 along x and 1 along z.
static inline kb_body_def triangle_body(void) {
    static const kb_vec3 vertices[] = {{0, 0, 0}, {2, 0, 0}, {0, 0, 1}};
    static const uint32_t indices[] = {0, 1, 2};
    kb_body_def def = kb_default_body_def();
    def.shape = KB_SHAPE_MESH;
    def.type = KB_BODY_STATIC;
    def.mesh = (kb_mesh){vertices, 3, indices, 1};
    return def;
}
