// A world that never rests: bodies, ropes and beams come and go in every few steps.
#include "testing.h"

#include <kinebench/kinebench.h>
#include <stdlib.h>

enum {
    STEPS = 100000,
    BODIES = 12,
    ROPES = 4,
    BEAMS = 2
};

typedef struct churn {
    kb_world *world;
    kb_random random;
    size_t held, allocations;
    kb_body_id bodies[BODIES];
    kb_rope_id ropes[ROPES];
    kb_beam_id beams[BEAMS];
} churn;

static void *allocate(void *self, size_t size) {
    ((churn *)self)->held += size;
    ((churn *)self)->allocations++;
    return aligned_alloc(64, size);
}

static void release(void *self, void *memory, size_t size) {
    ((churn *)self)->held -= size;
    free(memory);
}

static kb_vec3 any_point(churn *c) {
    return kb_random_point(&c->random, kb_v3(-2, 0, -2), kb_v3(2, 3, 2));
}

static kb_body_id any_body(churn *c) {
    return c->bodies[kb_random_below(&c->random, BODIES)];
}

static void replace_body(churn *c, kb_body_id *id) {
    if (id->generation)
        assert_ok(kb_world_remove_bodies(c->world, id, 1));
    kb_body_def def = kb_default_body_def();
    def.shape = kb_random_below(&c->random, 2) ? KB_SHAPE_BOX : KB_SHAPE_SPHERE;
    def.type = kb_random_below(&c->random, 8) ? KB_BODY_DYNAMIC : KB_BODY_KINEMATIC;
    const float amounts[] = {0, 0, 0, 0, 0, 1e-38F, 0.1F, 3e38F};
    uint64_t bits = kb_random_bits(&c->random);
    def.linear_damping = amounts[bits & 7];
    def.angular_damping = amounts[bits >> 3 & 7];
    def.rolling_resistance = amounts[bits >> 6 & 7];
    def.lock_rotation[(bits >> 9) % 3] = (bits >> 12 & 3) == 0;
    def.sensor = (bits >> 14 & 7) == 0;
    def.position = any_point(c);
    def.rotation = kb_random_rotation(&c->random);
    def.velocity = any_point(c);
    def.angular_velocity = any_point(c);
    def.mass = kb_random_between(&c->random, 1, 50);
    def.restitution = kb_random_between(&c->random, 0, 1);
    assert_ok(kb_world_add_bodies(c->world, &def, 1, id));
}

static void replace_rope(churn *c, kb_rope_id *id) {
    if (id->generation)
        assert_ok(kb_world_remove_ropes(c->world, id, 1));
    kb_rope_def def = kb_default_rope_def();
    def.body = any_body(c);
    kb_body_id other = any_body(c);
    if (other.index % 2 && other.index != def.body.index)
        def.anchor_body = other;
    def.anchor = any_point(c);
    def.length = kb_random_between(&c->random, 0, 3);
    def.stiffness = 40;
    def.damping = 1;
    def.max_length = 8;
    def.at_max = (kb_at_max)kb_random_below(&c->random, 2);
    def.segments = 1 + kb_random_below(&c->random, 4);
    assert_ok(kb_world_add_ropes(c->world, &def, 1, id));
}

static void replace_beam(churn *c, kb_beam_id *id) {
    if (id->generation)
        assert_ok(kb_world_remove_beams(c->world, id, 1));
    kb_emitter_def def = kb_default_emitter_def();
    def.body = any_body(c);
    def.beam.direction = kb_random_direction(&c->random);
    def.beam.reflections = kb_random_below(&c->random, 3);
    def.beam.rewind = kb_random_below(&c->random, 3);
    assert_ok(kb_world_add_beams(c->world, &def, 1, id));
}

static void assert_finite(kb_vec3 v) {
    assert_true(isfinite(v.x + v.y + v.z));
}

static void assert_all_finite(const churn *c, const kb_paths *paths) {
    kb_body_state bodies[BODIES];
    kb_rope_state ropes[ROPES];
    assert_ok(kb_world_get_bodies(c->world, c->bodies, BODIES, bodies));
    assert_ok(kb_world_get_ropes(c->world, c->ropes, ROPES, ropes));
    for (const kb_body_state *body = bodies; body < bodies + BODIES; body++) {
        assert_finite(kb_rotate(body->pose.rotation, body->pose.position));
        assert_finite(kb_add(body->motion.velocity, body->motion.angular_velocity));
    }
    for (const kb_rope_state *rope = ropes; rope < ropes + ROPES; rope++)
        assert_finite(kb_v3(rope->distance, rope->tension, rope->centrifugal));
    for (const kb_path *path = paths->paths; path < paths->paths + paths->count; path++)
        for (uint32_t i = 0; i < path->point_count; i++)
            assert_finite(paths->points[path->first + i]);
}

static void memory_stays_flat_and_numbers_finite(void **state) {
    (void)state;
    churn c = {.random = {7}};
    kb_world_def def = kb_default_world_def();
    def.runtime.allocator = (kb_allocator){allocate, release, &c};
    def.history = 2;
    assert_ok(kb_world_create(&def, &c.world));
    kb_body_def floor = kb_default_body_def();
    floor.shape = KB_SHAPE_BOX;
    floor.type = KB_BODY_STATIC;
    floor.position.y = -1;
    floor.half_extents = kb_v3(50, 1, 50);
    assert_ok(kb_world_add_bodies(c.world, &floor, 1, NULL));
    for (int i = 0; i < BODIES; i++)
        replace_body(&c, &c.bodies[i]);

    size_t held_early = 0, allocations_early = 0;
    for (int step = 0; step < STEPS; step++) {
        if (step % 3 == 0)
            replace_body(&c, &c.bodies[kb_random_below(&c.random, BODIES)]);
        for (int i = 0; i < ROPES; i++)
            if (step == 0 || step % 20 == i)
                replace_rope(&c, &c.ropes[i]);
        for (int i = 0; i < BEAMS; i++)
            if (step == 0 || step % 14 == i)
                replace_beam(&c, &c.beams[i]);
        kb_frame_def frame = kb_default_frame_def();
        kb_frame_result result;
        assert_ok(kb_world_run_frame(c.world, &frame, &result));
        assert_all_finite(&c, &result.paths);
        if (step == STEPS / 10) {
            held_early = c.held;
            allocations_early = c.allocations;
        }
    }
    // A later step may still set a new record for contacts at once, but nothing grows with time.
    assert_true(c.held <= held_early + held_early / 10);
    assert_true(c.allocations <= allocations_early + 20);
    kb_world_destroy(c.world);
    assert_int_equal(c.held, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(memory_stays_flat_and_numbers_finite)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
