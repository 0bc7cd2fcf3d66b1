// Bodies without a pair skip most of a step's bookkeeping. That must not change any result.
#include "world/state.h"
#include "world/worlds.h"

enum {
    BODIES = 300,
    STEPS = 80
};

// Small and fast bodies fly about, over a floor. Stiff tethers take some out of their fat AABBs.
static kb_body_id add_flyer(kb_world *world, kb_random *random) {
    kb_body_def def = kb_default_body_def();
    def.shape = kb_random_below(random, 2) ? KB_SHAPE_BOX : KB_SHAPE_SPHERE;
    def.radius = kb_random_between(random, 0.02F, 0.5F);
    def.half_extents = kb_random_point(random, kb_v3(0.02F, 0.02F, 0.02F), kb_v3(0.9F, 0.3F, 0.3F));
    def.position = kb_random_point(random, kb_v3(-12, 1, -12), kb_v3(12, 12, 12));
    def.velocity = kb_scale(kb_random_direction(random), 8);
    def.angular_velocity = kb_scale(kb_random_direction(random), 6);
    def.restitution = 0.6F;
    kb_body_id body = add_body(world, def);
    if (kb_random_below(random, 3) == 0) {
        kb_rope_def rope = rope_on(body, 1, 4000);
        rope.anchor = def.position;
        add_rope(world, rope);
    }
    return body;
}

// An impulse that is too weak to change a velocity still ends a body's isolation. Returns how often
// a body started a step isolated.
static uint32_t play(kb_isa isa, bool disturb, uint64_t checksums[STEPS]) {
    kb_world_def def = kb_default_world_def();
    def.runtime.isa = isa;
    def.sleeping = false;
    kb_world *world;
    assert_ok(kb_world_create(&def, &world));
    kb_body_def floor = kb_default_body_def();
    floor.shape = KB_SHAPE_BOX;
    floor.type = KB_BODY_STATIC;
    floor.half_extents = kb_v3(50, 0.05F, 50);
    add_body(world, floor);
    kb_random random = {7};
    kb_body_id ids[BODIES];
    for (int i = 0; i < BODIES; i++)
        ids[i] = add_flyer(world, &random);
    uint32_t isolated = 0;
    for (int step = 0; step < STEPS; step++) {
        assert_ok(kb_world_remove_bodies(world, &ids[step], 1));
        ids[step] = add_flyer(world, &random);
        assert_ok(kb_world_set_types(world, &ids[BODIES - 1 - step / 6], 1,
                                     (kb_body_type)(step / 2 % 3)));
        for (int i = 0; i < BODIES; i++) {
            assert_ok(kb_world_apply_impulses(world, &ids[i], disturb, &(kb_vec3){1e-30F, 0, 0}));
            assert_ok(kb_world_apply_impulses(world, &ids[i], disturb, &(kb_vec3){-1e-30F, 0, 0}));
            isolated += (world->bodies.flags[ids[i].index] &
                         (KB_FLAG_ISOLATED | KB_FLAG_DISTURBED)) == KB_FLAG_ISOLATED;
        }
        take_steps(world, 1);
        checksums[step] = kb_world_checksum(world) + world->solver.pairs.count;
    }
    uint32_t ends = 0;
    for (uint32_t i = 0; i < world->solver.colliders.count; i++)
        ends += world->solver.colliders.pair_count[i];
    assert_int_equal(ends, 2 * world->solver.pairs.count);
    kb_world_destroy(world);
    return isolated;
}

static void isolation_changes_no_pair_and_no_bit(void **state) {
    (void)state;
    uint64_t expected[STEPS], got[STEPS];
    assert_int_equal(play(KB_ISA_SCALAR, true, expected), 0);
    for (kb_isa isa = KB_ISA_SCALAR; isa < KB_ISA_COUNT; isa++) {
        if (!kb_isa_usable(isa))
            continue;
        assert_in_range(play(isa, false, got), BODIES * STEPS / 4, BODIES * STEPS * 9 / 10);
        for (int step = 0; step < STEPS; step++)
            if (got[step] != expected[step])
                fail_msg("step %d differs on ISA %d", step, isa);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(isolation_changes_no_pair_and_no_bit)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
