// The substeps that ropes need: n² >= 8·dt²·Σk/m and n >= 2·dt·Σc/m for every mass.
#include "world/worlds.h"

#include <float.h>

static uint32_t needed(kb_world *world, kb_rope_def def) {
    uint32_t substeps;
    assert_ok(kb_world_substeps_for_ropes(world, &def, 1, &substeps, NULL));
    return substeps;
}

static void light_nodes_are_refused_with_the_count_that_would_do(void **state) {
    (void)state;
    kb_world_def settings = kb_default_world_def();
    settings.substeps = 8;
    kb_world *world = world_of(settings);
    kb_rope_def defs[2];
    defs[0] = defs[1] =
        rope_on(add_ball(world, KB_BODY_DYNAMIC, 90, kb_v3(0, -4, 0), zero), 4, 700);
    defs[1].segments = 20;
    defs[1].mass = 0.2F;
    assert_int_equal(kb_world_add_ropes(world, defs, 2, NULL), KB_UNSTABLE);
    uint32_t substeps, worst;
    assert_ok(kb_world_substeps_for_ropes(world, defs, 2, &substeps, &worst));
    assert_int_equal(substeps, 93); // 0.04 · √(2 · 28,000 · 19 / 0.2) = 92.3
    assert_int_equal(worst, 1);
    defs[1].stiffness = FLT_MAX;
    assert_int_equal(needed(world, defs[1]), UINT32_MAX);
    assert_int_equal(world_info(world).ropes, 0);
    kb_world_destroy(world);
}

static void every_spring_and_both_dampings_count(void **state) {
    (void)state;
    kb_world *world = weightless_world();
    kb_rope_def def = rope_on(add_ball(world, KB_BODY_DYNAMIC, 1, zero, zero), 1, 10000);
    assert_int_equal(needed(world, def), 6); // √32
    kb_rope_id first = add_rope(world, def);
    kb_rope_id second = add_rope(world, def);
    assert_int_equal(needed(world, def), 10); // √96
    assert_int_equal(world_info(world).substeps, 8);
    assert_ok(kb_world_remove_ropes(world, &first, 1));
    assert_int_equal(world_info(world).substeps, 6);
    assert_ok(kb_world_remove_ropes(world, &second, 1));
    assert_int_equal(world_info(world).substeps, 4);
    def.damping = 200;
    def.tangential_damping = 110;
    assert_int_equal(needed(world, def), 13); // 0.04 · 310
    kb_world_destroy(world);
}

static void an_anchor_is_checked_when_it_becomes_dynamic(void **state) {
    (void)state;
    kb_world *world = weightless_world();
    kb_body_id anchors[] = {add_ball(world, KB_BODY_KINEMATIC, 0.01F, zero, zero),
                            add_ball(world, KB_BODY_STATIC, 1e-9F, zero, zero)};
    kb_rope_def def = rope_on(add_ball(world, KB_BODY_DYNAMIC, 50, zero, zero), 1, 1000);
    for (int i = 0; i < 2; i++) {
        def.anchor_body = anchors[i];
        add_rope(world, def);
    }
    assert_int_equal(kb_world_set_types(world, anchors, 2, KB_BODY_DYNAMIC), KB_UNSTABLE);
    assert_int_equal(world_info(world).substeps, 4);
    assert_ok(kb_world_set_types(world, anchors, 1, KB_BODY_DYNAMIC));
    assert_int_equal(world_info(world).substeps, 18); // √320
    assert_ok(kb_world_kill_bodies(world, anchors, 1));
    assert_int_equal(world_info(world).substeps, 4);
    kb_world_destroy(world);
}

static void sums_do_not_drift_as_ropes_come_and_go(void **state) {
    (void)state;
    kb_world *world = weightless_world();
    kb_body_id body = add_ball(world, KB_BODY_KINEMATIC, 1, zero, zero);
    add_rope(world, rope_on(body, 1, 7812.5F)); // exactly what 5 substeps allow
    kb_random random = {1};
    for (int i = 0; i < 5000; i++) {
        float stiffness = ldexpf(kb_random_between(&random, 1, 2), i % 100);
        kb_rope_id id = add_rope(world, rope_on(body, 1, stiffness));
        assert_ok(kb_world_remove_ropes(world, &id, 1));
    }
    assert_ok(kb_world_set_types(world, &body, 1, KB_BODY_DYNAMIC));
    assert_int_equal(world_info(world).substeps, 5);
    assert_int_equal(needed(world, rope_on(body, 1, 0.1F)), 6);
    kb_world_destroy(world);
}

static void an_undamped_chain_does_not_blow_up(void **state) {
    (void)state;
    kb_world *world = world_of(kb_default_world_def());
    kb_body_id body = add_ball(world, KB_BODY_DYNAMIC, 1, kb_v3(3, 0, 0), zero);
    kb_rope_def def = rope_on(body, 4, 500);
    def.segments = 12;
    add_rope(world, def);
    for (int step = 0; step < 1500; step++) {
        take_steps(world, 1);
        assert_true(kb_length(body_state(world, body).motion.velocity) < 20);
    }
    kb_world_destroy(world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(light_nodes_are_refused_with_the_count_that_would_do),
        cmocka_unit_test(every_spring_and_both_dampings_count),
        cmocka_unit_test(an_anchor_is_checked_when_it_becomes_dynamic),
        cmocka_unit_test(sums_do_not_drift_as_ropes_come_and_go),
        cmocka_unit_test(an_undamped_chain_does_not_blow_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
