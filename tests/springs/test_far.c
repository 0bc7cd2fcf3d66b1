// Slow bodies far from the origin, where a substep's displacement is under the spacing of floats.
#include "base/base.h"
#include "world/worlds.h"

#include <kinebench/contacts.h>

static const float distances[] = {300, 5000, -8200, 100000, 999000};

static kb_world *world_with_contacts(void) {
    kb_world_def def = kb_default_world_def();
    def.sleeping = false;
    kb_world *world;
    assert_ok(kb_world_create(&def, &world));
    return world;
}

static kb_body_id add_box(kb_world *world, kb_body_type type, kb_vec3 half, kb_vec3 position,
                          kb_vec3 velocity) {
    kb_body_def def = kb_default_body_def();
    def.shape = KB_SHAPE_BOX;
    def.type = type;
    def.half_extents = half;
    def.position = position;
    def.velocity = velocity;
    return add_body(world, def);
}

// Half the spacing of floats there, at most.
static double rounding_at(float distance) {
    return fabsf(distance) * 6e-8;
}

static void free_and_kinematic_bodies_keep_any_slow_speed(void **state) {
    (void)state;
    static const float speeds[] = {1e-4F, 0.004F, 0.04F, 0.07F, -0.3F};
    for (int i = 0; i < 25; i++) {
        float distance = distances[i / 5], speed = speeds[i % 5];
        kb_world *world = weightless_world();
        kb_body_id bodies[3];
        for (int k = 0; k < 3; k++)
            bodies[k] = add_ball(world, k ? KB_BODY_DYNAMIC : KB_BODY_KINEMATIC, 1,
                                 kb_v3(distance, 0, 0), kb_v3(speed, 0, 0));
        kb_rope_def slack = rope_on(bodies[2], 100, 10);
        slack.anchor = kb_v3(distance, 1, 0);
        add_rope(world, slack);
        take_steps(world, 500);
        for (int k = 0; k < 3; k++)
            assert_close(body_state(world, bodies[k]).pose.position.x, distance + 10.0 * speed,
                         rounding_at(distance) + 1e-5);
        kb_world_destroy(world);
    }
}

static void a_platform_carries_a_stack_that_stays_calm(void **state) {
    (void)state;
    for (int i = 0; i < 8; i++) {
        kb_vec3 at = {distances[i / 2], i % 2 ? distances[i / 2] : 0, 0}, velocity = {0.04F, 0, 0};
        kb_world *world = world_with_contacts();
        add_box(world, KB_BODY_KINEMATIC, kb_v3(3, 0.5F, 3), at, velocity);
        kb_body_id top = {0};
        for (int level = 1; level <= 3; level++)
            top = add_box(world, KB_BODY_DYNAMIC, kb_v3(0.5F, 0.5F, 0.5F),
                          kb_v3(at.x, at.y + (float)level, 0), velocity);
        take_steps(world, 100);
        for (int step = 0; step < 400; step++) {
            take_steps(world, 1);
            assert_at(body_state(world, top).motion.velocity, 0.04F, 0, 0, 0.005);
        }
        assert_close(body_state(world, top).pose.position.x, at.x + 0.4, rounding_at(at.x) + 0.005);
        kb_world_destroy(world);
    }
}

// The position of a pendulum after 5 s, from its anchor. It swings at a few centimetres a second.
static kb_vec3 swing_gently(float distance, uint32_t segments) {
    kb_world *world = world_of(kb_default_world_def());
    kb_vec3 anchor = {distance, distance, 0};
    kb_body_id body =
        add_ball(world, KB_BODY_DYNAMIC, 1, kb_add(anchor, kb_v3(0, -4, 0)), kb_v3(0.04F, 0, 0));
    kb_rope_def rope = rope_on(body, 3.9F, 100);
    rope.anchor = anchor;
    rope.segments = segments;
    rope.damping = 1;
    add_rope(world, rope);
    take_steps(world, 250);
    kb_vec3 offset = kb_sub(body_state(world, body).pose.position, anchor);
    kb_world_destroy(world);
    return offset;
}

static void a_pendulum_swings_as_it_does_at_the_origin(void **state) {
    (void)state;
    for (uint32_t segments = 1; segments <= 4; segments *= 4) {
        kb_vec3 expected = swing_gently(0, segments);
        for (int i = 0; i < 4; i++)
            assert_close(kb_length(kb_sub(swing_gently(distances[i], segments), expected)), 0,
                         2 * rounding_at(distances[i]) + 1e-4);
    }
}

// The chain is stepped in the box's island, where both of its ends are off the bodies' centres.
static kb_vec3 tow_slowly(float distance, kb_isa isa) {
    kb_world_def def = kb_default_world_def();
    def.runtime.isa = isa;
    def.sleeping = false;
    kb_world *world;
    assert_ok(kb_world_create(&def, &world));
    kb_vec3 half = {0.5F, 0.5F, 0.5F}, velocity = {0.04F, 0, 0};
    add_box(world, KB_BODY_STATIC, kb_v3(8, 0.5F, 8), kb_v3(distance, -1, 0), zero);
    kb_body_id box = add_box(world, KB_BODY_DYNAMIC, half, kb_v3(distance, 0, 0), zero);
    kb_rope_def rope = rope_on(box, 3, 300);
    rope.anchor_body = add_box(world, KB_BODY_KINEMATIC, half, kb_v3(distance + 4, 0, 0), velocity);
    rope.anchor = kb_v3(-0.5F, 0, 0);
    rope.body_anchor = kb_v3(0.5F, 0, 0);
    rope.segments = 11;
    rope.damping = 1;
    rope.tangential_damping = 0.05F;
    add_rope(world, rope);
    take_steps(world, 150);
    kb_vec3 moved = kb_sub(body_state(world, box).pose.position, kb_v3(distance, 0, 0));
    kb_world_destroy(world);
    return moved;
}

// Near the origin the nodes have no residuals, so the result there is the less exact one.
static void a_chain_tows_a_box_equally_far_anywhere(void **state) {
    (void)state;
    kb_vec3 far = tow_slowly(8200, KB_ISA_SCALAR);
    assert_true(far.x > 0.05F);
    assert_close(kb_length(kb_sub(far, tow_slowly(0, KB_ISA_BEST))), 0, 0.015);
    assert_close(kb_length(kb_sub(far, tow_slowly(300, KB_ISA_BEST))), 0, 0.005);
    assert_true(kb_is_zero(kb_sub(tow_slowly(8200, KB_ISA_BEST), far)));
}

static void a_copy_has_the_residual_and_a_move_by_hand_drops_it(void **state) {
    (void)state;
    kb_world *world = weightless_world(), *copy = weightless_world();
    kb_body_id body = add_ball(world, KB_BODY_DYNAMIC, 1, kb_v3(5000, 0, 0), kb_v3(0.001F, 0, 0));
    uint64_t first = kb_world_checksum(world);
    take_steps(world, 5);
    assert_true(body_state(world, body).pose.position.x == 5000);
    assert_int_not_equal(kb_world_checksum(world), first);
    assert_ok(kb_world_copy(copy, world));
    assert_int_equal(kb_world_checksum(copy), kb_world_checksum(world));
    assert_ok(kb_world_set_poses(copy, &body, 1, &(kb_pose){zero, kb_no_rotation()}));
    take_steps(copy, 1);
    assert_close(body_state(copy, body).pose.position.x, 2e-5, 1e-10);
    kb_world_destroy(world);
    kb_world_destroy(copy);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(free_and_kinematic_bodies_keep_any_slow_speed),
        cmocka_unit_test(a_platform_carries_a_stack_that_stays_calm),
        cmocka_unit_test(a_pendulum_swings_as_it_does_at_the_origin),
        cmocka_unit_test(a_chain_tows_a_box_equally_far_anywhere),
        cmocka_unit_test(a_copy_has_the_residual_and_a_move_by_hand_drops_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
