// Scenes that engines are known to get wrong.
#include "stage.h"

static kb_body_def moved(kb_body_def def, kb_vec3 by) {
    def.position = kb_add(def.position, by);
    return def;
}

static double speed_of(const kb_world *world, kb_body_id id) {
    return kb_length(velocity_of(world, id));
}

// Six walls 0.1 m thick around a room of 4 m, or the same room as twelve triangles.
static void add_room(kb_world *world, kb_vec3 centre, int kind) {
    static const uint32_t faces[] = {0, 1, 3, 0, 3, 2, 4, 5, 7, 4, 7, 6, 0, 1, 5, 0, 5, 4,
                                     2, 3, 7, 2, 7, 6, 0, 2, 6, 0, 6, 4, 1, 3, 7, 1, 7, 5};
    kb_vec3 corners[8];
    for (int i = 0; i < 8; i++)
        corners[i] = kb_v3(i & 1 ? 2 : -2, i & 2 ? 2 : -2, i & 4 ? 2 : -2);
    kb_body_def def = fixed(ball(centre, 1));
    def.shape = KB_SHAPE_MESH;
    def.mesh = (kb_mesh){corners, 8, faces, 12};
    if (kind == 2)
        add(world, def);
    for (int i = 0; kind < 2 && i < 6; i++) {
        kb_vec3 axis = {(float)(i / 2 == 0), (float)(i / 2 == 1), (float)(i / 2 == 2)};
        def = box(kb_add_scaled(centre, axis, i & 1 ? 2.05F : -2.05F),
                  kb_add_scaled(kb_v3(2.1F, 2.1F, 2.1F), axis, -2.05F));
        def.type = kind ? KB_BODY_KINEMATIC : KB_BODY_STATIC;
        add(world, def);
    }
}

static void nothing_leaves_a_closed_room(void **unused) {
    (void)unused;
    kb_random random = {21};
    for (int i = 0; i < 144; i++) {
        kb_world *world = world_with_gravity(GRAVITY);
        kb_vec3 centre = i & 1 ? kb_v3(10000, 0, -10000) : kb_v3(0, 0, 0);
        add_room(world, centre, i % 3);
        kb_body_id ids[4];
        for (int j = 0; j < 4; j++) {
            kb_body_def def =
                box(kb_add(centre, kb_v3((float)j - 1.5F, (float)j - 1.5F, 0)),
                    kb_random_point(&random, kb_v3(0.02F, 0.02F, 0.02F), kb_v3(0.3F, 0.3F, 0.3F)));
            def.shape = j & 1 ? KB_SHAPE_BOX : KB_SHAPE_SPHERE;
            def.radius = def.half_extents.x;
            def.restitution = i & 2 ? 1 : 0;
            def.friction = i & 4 ? 0 : 0.6F;
            kb_vec3 corner = kb_sub(kb_add(centre, kb_v3(2, 2, 2)), def.position);
            def.velocity =
                kb_scale(i & 8 ? kb_normalize(corner) : kb_random_direction(&random), 400);
            def.angular_velocity = kb_scale(kb_random_direction(&random), 80);
            ids[j] = add(world, def);
        }
        for (int step = 0; step < 40; step++) {
            run(world, 1);
            for (int j = 0; j < 4; j++)
                assert_between(kb_magnitude(kb_sub(place_of(world, ids[j]), centre)), 0, 2.01);
        }
        kb_world_destroy(world);
    }
}

static void stacks_stand_on_any_floor_anywhere(void **unused) {
    (void)unused;
    for (int i = 0; i < 12; i++) {
        kb_world_def settings = kb_default_world_def();
        settings.sleeping = i & 1;
        kb_world *world = world_from(settings);
        kb_vec3 at = i & 2 ? kb_v3(10000, 0, 10000) : kb_v3(0, 0, 0);
        kb_body_def floor =
            i < 8 ? fixed(box(kb_v3(0, -0.5F, 0), kb_v3(1e5F, 0.5F, 1e5F))) : sheet(2, 30000);
        if (i / 4 == 1) {
            at.y = 2 * at.x / 4;
            floor = moved(ground(), at);
        }
        add(world, floor);
        kb_body_id ids[10];
        for (int j = 0; j < 10; j++)
            ids[j] = add(world, moved(cube(0, 0.5F + (float)j, 0), at));
        run(world, 500);
        float under = at.y - 0.5F;
        for (int j = 0; j < 10; j++) {
            kb_vec3 place = place_of(world, ids[j]);
            assert_between(place.y - under, 0.99, 1.002);
            assert_near(place.x, at.x, 0.03);
            assert_near(place.z, at.z, 0.03);
            under = place.y;
        }
        assert_int_equal(info_of(world).sleeping, i & 1 ? 10 : 0);
        kb_world_destroy(world);
    }
}

static void untidy_stacks_stand(void **unused) {
    (void)unused;
    kb_random random = {22};
    for (int i = 0; i < 12; i++) {
        kb_world *world = world_with_gravity(GRAVITY);
        add(world, i & 1 ? sheet(8, 0.7F) : ground());
        kb_body_id ids[10];
        for (int j = 0; j < 10; j++) {
            kb_body_def def = cube(0, 0.5F + (i & 2 ? 1.05F : 1) * (float)j, 0);
            def.position.x = kb_random_between(&random, -0.05F, 0.05F);
            def.planar = i >= 8;
            def.mass = 40;
            def.restitution = i & 2 ? 0.2F : 0;
            if (i / 4 == 1)
                def.rotation = kb_quat_from_axis(kb_v3(0, 1, 0), kb_random_between(&random, 0, 90));
            ids[j] = add(world, def);
        }
        run(world, 500);
        for (int j = 1; j < 10; j++)
            assert_between(place_of(world, ids[j]).y - place_of(world, ids[j - 1]).y, 0.99, 1.005);
        assert_near(place_of(world, ids[9]).x, 0, 0.2);
        assert_between(speed_of(world, ids[9]), 0, 0);
        kb_world_destroy(world);
    }
}

static void coincident_bodies_part_without_flying_off(void **unused) {
    (void)unused;
    for (int i = 0; i < 8; i++) {
        kb_world *world = world_with_gravity(0);
        kb_body_id ids[5];
        int count = i & 4 ? 5 : 2;
        for (int j = 0; j < count; j++) {
            kb_body_def def = cube(3, 2, 1);
            def.shape = (i >> (j & 1)) & 1 ? KB_SHAPE_BOX : KB_SHAPE_SPHERE;
            ids[j] = add(world, def);
        }
        run(world, 150);
        for (int j = 0; j < count; j++) {
            assert_between(speed_of(world, ids[j]), 0, count == 2 ? 0.02 : 0.5);
            for (int k = 0; k < j; k++)
                assert_between(kb_length(kb_sub(place_of(world, ids[j]), place_of(world, ids[k]))),
                               0.98, count == 2 ? 1.1 : 5.5);
        }
        kb_world_destroy(world);
    }
}

static void planar_bodies_part_within_their_plane(void **unused) {
    (void)unused;
    for (int i = 0; i < 8; i++) {
        kb_world *world = world_with_gravity(0);
        kb_body_id ids[2];
        for (int j = 0; j < 2; j++) {
            // A thin tile's shortest way out is along z, where it cannot go.
            kb_body_def def =
                box(kb_v3(i & 4 ? 0.3F * (float)j : 0, 0, 0), kb_v3(0.5F, 0.5F, 0.1F));
            def.shape = (i >> j) & 1 ? KB_SHAPE_BOX : KB_SHAPE_SPHERE;
            def.planar = true;
            ids[j] = add(world, def);
        }
        run(world, 100);
        kb_vec3 apart = kb_sub(place_of(world, ids[0]), place_of(world, ids[1]));
        assert_between(kb_length(apart), 0.98, 3);
        assert_near(apart.z, 0, 0);
        kb_world_destroy(world);
    }
}

static void a_heavy_body_dropped_on_a_light_one_rests_on_it(void **unused) {
    (void)unused;
    for (int i = 0; i < 8; i++) {
        kb_world *world = world_with_gravity(GRAVITY);
        kb_body_def light = cube(0, 0.5F, 0), heavy = cube(0, i & 2 ? 2.5F : 1.5F, 0);
        heavy.mass = 100;
        heavy.shape = i & 4 ? KB_SHAPE_SPHERE : KB_SHAPE_BOX;
        add(world, i & 1 ? sheet(2, 9) : ground());
        kb_body_id under = add(world, light), over = add(world, heavy);
        run(world, 250);
        assert_near(place_of(world, under).y, 0.5, 0.02);
        assert_near(place_of(world, over).y, 1.5, 0.04);
        assert_near(place_of(world, over).x, 0, 0.2);
        kb_world_destroy(world);
    }
}

static void bounces_keep_their_height_on_any_floor(void **unused) {
    (void)unused;
    for (int i = 0; i < 32; i++) {
        kb_world *world = world_with_gravity(GRAVITY);
        int tier = i / 8;
        float height = 2 + 0.37F * (float)tier;
        kb_body_def def = cube(0, 0.5F + height, 0);
        def.shape = i & 1 ? KB_SHAPE_BOX : KB_SHAPE_SPHERE;
        def.restitution = i & 4 ? 1 : 0.6F;
        add(world, i & 2 ? sheet(4, 0.8F) : ground());
        kb_body_id id = add(world, def);
        for (int bounce = 0; bounce < (i % 8 == 4 || i % 8 == 6 ? 5 : 1); bounce++) {
            for (int step = 0; step < 99 && velocity_of(world, id).y <= 0; step++)
                run(world, 1);
            for (int step = 0; step < 99 && velocity_of(world, id).y > 0; step++)
                run(world, 1);
        }
        double expected = height * def.restitution * def.restitution;
        assert_between(place_of(world, id).y - 0.5, 0.9 * expected, 1.03 * expected);
        assert_near(place_of(world, id).x, 0, i & 1 ? 0.1 : 0.05);
        kb_world_destroy(world);
    }
}

static void balls_roll_on_over_seams_and_down_slopes(void **unused) {
    (void)unused;
    for (int i = 0; i < 8; i++) {
        kb_world_def settings = kb_default_world_def();
        float slope = i & 2 ? 20 : 0, radius = i & 4 ? 0.1F : 0.5F;
        settings.gravity =
            kb_scale(kb_v3(kb_sin_degrees(slope), -kb_cos_degrees(slope), 0), GRAVITY);
        kb_world *world = world_from(settings);
        add(world, i & 1 ? sheet(40, 1) : ground());
        kb_body_def def = ball(kb_v3(-18, radius, 0.3F), radius);
        def.velocity.x = 7;
        kb_body_id id = add(world, def);
        run(world, 150);
        kb_motion motion = state_of(world, id).motion;
        double expected = 5.0 / 7 * (7 + 3 * settings.gravity.x);
        assert_near(motion.velocity.x, expected, 0.02 * expected);
        assert_near(-motion.angular_velocity.z * radius, expected, 0.02 * expected);
        assert_near(place_of(world, id).y, radius, 0.005);
        kb_world_destroy(world);
    }
}

static void a_crate_on_the_floor_returns_a_ball_as_the_floor_would(void **unused) {
    (void)unused;
    kb_world *world = world_with_gravity(GRAVITY);
    kb_body_def def = ball(kb_v3(0, 3.5F, 0), 0.5F);
    def.restitution = 0.8F;
    add(world, ground());
    add(world, cube(0, 0.5F, 0));
    kb_body_id id = add(world, def);
    run(world, 36);
    for (int step = 0; step < 99 && velocity_of(world, id).y > 0; step++)
        run(world, 1);
    assert_near(place_of(world, id).y - 1.5, 2 * 0.8 * 0.8, 0.1);
    kb_world_destroy(world);
}

static void fast_bodies_hit_each_other_and_keep_their_momentum(void **unused) {
    (void)unused;
    kb_random random = {23};
    for (int i = 0; i < 64; i++) {
        kb_world *world = world_with_gravity(0);
        kb_body_def a = cube(-kb_random_between(&random, 3, 9), 0, 0), b = cube(0, 0.1F, 0);
        a.shape = i & 1 ? KB_SHAPE_BOX : KB_SHAPE_SPHERE;
        b.shape = i & 2 ? KB_SHAPE_BOX : KB_SHAPE_SPHERE;
        a.velocity.x = 190;
        b.velocity.x = -150;
        b.mass = i & 4 ? 3 : 1;
        b.rotation = i & 8 ? kb_random_rotation(&random) : kb_no_rotation();
        a.restitution = i & 16 ? 0.4F : 0;
        kb_body_id first = add(world, a), second = add(world, b);
        assert_true(run(world, 6) >= 1);
        kb_vec3 sum = kb_add_scaled(velocity_of(world, first), velocity_of(world, second), b.mass);
        assert_near(kb_length(kb_sub(sum, kb_v3(190 - 150 * b.mass, 0, 0))), 0, 0.05);
        assert_between(velocity_of(world, first).x, -400, 170);
        kb_world_destroy(world);
    }
}

static void a_row_of_balls_passes_a_hit_along(void **unused) {
    (void)unused;
    for (int i = 0; i < 2; i++) {
        kb_world *world = world_with_gravity(0);
        kb_body_id ids[5];
        for (int j = 0; j < 5; j++) {
            kb_body_def def = ball(kb_v3(j ? (i ? 1.01F : 1) * (float)j : -1, 0, 0), 0.5F);
            def.restitution = 1;
            def.velocity.x = j ? 0 : 5;
            ids[j] = add(world, def);
        }
        run(world, 50);
        double momentum = 0, energy = 0;
        for (int j = 0; j < 5; j++) {
            momentum += velocity_of(world, ids[j]).x;
            energy += speed_of(world, ids[j]) * speed_of(world, ids[j]);
        }
        assert_near(momentum, 5, 1e-3);
        assert_between(energy, 22, 25.1);
        kb_world_destroy(world);
    }
}

static void a_body_half_in_a_floor_comes_out_on_top(void **unused) {
    (void)unused;
    for (int i = 0; i < 6; i++) {
        kb_world *world = world_with_gravity(GRAVITY);
        if (i / 2 < 2)
            add(world, i / 2 ? sheet(20, 0.3F) : ground());
        for (int x = 0; i / 2 == 2 && x < 36; x++)
            add(world, fixed(cube((float)(x % 6) - 2.5F, -0.5F, floorf((float)x / 6) - 2.5F)));
        kb_body_def def = cube(0.2F, 0.1F, 0.1F);
        def.shape = i & 1 ? KB_SHAPE_BOX : KB_SHAPE_SPHERE;
        kb_body_id id = add(world, def);
        for (int step = 0; step < 100; step++) {
            run(world, 1);
            assert_between(place_of(world, id).y, 0.09, 0.6);
        }
        assert_near(place_of(world, id).y, 0.5, 0.005);
        kb_world_destroy(world);
    }
}

static void a_slow_ball_on_a_gentle_slope_does_not_fall_asleep(void **unused) {
    (void)unused;
    kb_world_def settings = kb_default_world_def();
    settings.gravity.x = 0.06F;
    kb_world *world = world_from(settings);
    add(world, ground());
    kb_body_id id = add(world, ball(kb_v3(0, 0.5F, 0), 0.5F));
    run(world, 250);
    assert_near(velocity_of(world, id).x, 5.0 / 7 * 0.06 * 5, 0.01);
    kb_world_destroy(world);
}

static void a_belt_carries_a_box_and_a_turntable_turns_it(void **unused) {
    (void)unused;
    for (int i = 0; i < 2; i++) {
        kb_world *world = world_with_gravity(GRAVITY);
        kb_body_def floor = ground();
        floor.type = KB_BODY_KINEMATIC;
        floor.velocity.x = i ? 0 : 3;
        floor.angular_velocity.y = i ? 0.5F : 0;
        add(world, floor);
        kb_body_id id = add(world, cube(2, 0.5F, 0));
        run(world, 200);
        assert_near(speed_of(world, id), i ? 1 : 3, 0.06);
        assert_near(state_of(world, id).motion.angular_velocity.y, floor.angular_velocity.y, 0.01);
        assert_near(place_of(world, id).y, 0.5, 0.002);
        kb_world_destroy(world);
    }
}

static void a_tethered_body_sleeps_until_its_rope_changes(void **unused) {
    (void)unused;
    for (int cause = 0; cause < 3; cause++) {
        kb_world *world = world_with_gravity(GRAVITY);
        add(world, fixed(box(kb_v3(0, 3, 0), kb_v3(9, 1, 9)))); // a ceiling
        kb_rope_def def = kb_default_rope_def();
        def.body = add(world, cube(0, 1.5F, 0));
        def.anchor_body = add(world, fixed(cube(0, 10, 0)));
        def.length = 8;
        def.stiffness = 50;
        kb_rope_id rope;
        assert_ok(kb_world_add_ropes(world, &def, 1, &rope));
        run(world, 60);
        assert_true(state_of(world, def.body).sleeping);
        assert_near(place_of(world, def.body).y, 1.5, 0.002);
        float longer = 12;
        kb_pose lower = {{0, 6, 0}, kb_no_rotation()};
        assert_ok(cause == 0   ? kb_world_remove_ropes(world, &rope, 1)
                  : cause == 1 ? kb_world_set_rope_lengths(world, &rope, 1, &longer)
                               : kb_world_set_poses(world, &def.anchor_body, 1, &lower));
        run(world, 10);
        assert_near(velocity_of(world, def.body).y, -0.2 * GRAVITY, 0.02);
        bool attached;
        assert_ok(kb_world_get_ropes_attached(world, &rope, 1, &attached));
        assert_int_equal(attached, cause > 0);
        kb_world_destroy(world);
    }
}

static void a_tall_frame_of_posts_and_girders_calms_down(void **unused) {
    (void)unused;
    for (int planar = 0; planar < 2; planar++) {
        kb_world *world = world_with_gravity(GRAVITY);
        add(world, ground());
        const kb_body_def storey[] = {box(kb_v3(-2.5F, 1, 0), kb_v3(0.5F, 1, 0.5F)),
                                      box(kb_v3(2.5F, 1, 0), kb_v3(0.5F, 1, 0.5F)),
                                      box(kb_v3(-1, 1, 0), kb_v3(0.25F, 1, 0.5F)),
                                      box(kb_v3(1, 1, 0), kb_v3(0.25F, 1, 0.5F)),
                                      box(kb_v3(0, 2.25F, 0), kb_v3(3, 0.25F, 0.75F))};
        kb_body_id ids[45];
        for (int i = 0; i < 45; i++) {
            int level = i / 5;
            kb_body_def def = moved(storey[i % 5], kb_v3(0, 2.5F * (float)level, 0));
            def.mass = 40;
            def.planar = planar;
            ids[i] = add(world, def);
        }
        run(world, 400);
        for (int i = 0; i < 45; i++)
            assert_between(speed_of(world, ids[i]), 0, 0.06);
        assert_near(place_of(world, ids[44]).y, 22.25, 0.05);
        kb_world_destroy(world);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nothing_leaves_a_closed_room),
        cmocka_unit_test(stacks_stand_on_any_floor_anywhere),
        cmocka_unit_test(untidy_stacks_stand),
        cmocka_unit_test(coincident_bodies_part_without_flying_off),
        cmocka_unit_test(planar_bodies_part_within_their_plane),
        cmocka_unit_test(a_heavy_body_dropped_on_a_light_one_rests_on_it),
        cmocka_unit_test(bounces_keep_their_height_on_any_floor),
        cmocka_unit_test(balls_roll_on_over_seams_and_down_slopes),
        cmocka_unit_test(a_crate_on_the_floor_returns_a_ball_as_the_floor_would),
        cmocka_unit_test(fast_bodies_hit_each_other_and_keep_their_momentum),
        cmocka_unit_test(a_row_of_balls_passes_a_hit_along),
        cmocka_unit_test(a_body_half_in_a_floor_comes_out_on_top),
        cmocka_unit_test(a_slow_ball_on_a_gentle_slope_does_not_fall_asleep),
        cmocka_unit_test(a_belt_carries_a_box_and_a_turntable_turns_it),
        cmocka_unit_test(a_tethered_body_sleeps_until_its_rope_changes),
        cmocka_unit_test(a_tall_frame_of_posts_and_girders_calms_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
