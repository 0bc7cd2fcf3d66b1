// What is put down stays there and falls asleep, whatever its size and the length of the step.
#include "stage.h"

#include <math.h>

static kb_world *world_with_step(float dt) {
    kb_world_def def = kb_default_world_def();
    def.dt = dt;
    kb_world *world = world_from(def);
    add(world, ground());
    return world;
}

// Returns the top box. `twist` may be NULL.
static kb_body_id add_stack(kb_world *world, float x, int count, kb_vec3 half, kb_random *twist) {
    kb_body_id top = {0};
    for (int i = 0; i < count; i++) {
        kb_body_def def = box(kb_v3(x, half.y * (float)(2 * i + 1), 0), half);
        def.mass = 8000 * half.x * half.y * half.z;
        if (twist)
            def.rotation = kb_quat_from_axis(kb_v3(0, 1, 0), kb_random_between(twist, 0, 90));
        top = add(world, def);
    }
    return top;
}

static void assert_stands(float dt, int count, kb_vec3 half, kb_random *twist) {
    kb_world *world = world_with_step(dt);
    kb_body_id top = add_stack(world, 0, count, half, twist);
    float height = place_of(world, top).y;
    run(world, (int)(10 / dt));
    kb_vec3 at = place_of(world, top);
    assert_between(at.y / height, 0.965, 1.001);
    assert_between(hypotf(at.x, at.z) / half.x, 0, 0.3);
    assert_int_equal(info_of(world).sleeping, count);
    kb_world_destroy(world);
}

static void stacks_of_any_size_stand(void **unused) {
    (void)unused;
    assert_stands(0.02F, 5, kb_v3(0.008F, 0.008F, 0.008F), NULL);
    assert_stands(0.02F, 10, kb_v3(0.05F, 0.05F, 0.05F), NULL);
    assert_stands(0.1F, 10, kb_v3(0.5F, 0.5F, 0.5F), NULL);
    assert_stands(0.02F, 20, kb_v3(0.1F, 0.01F, 0.15F), NULL);
    kb_random random = {51};
    for (int i = 0; i < 40; i++) {
        float half = powf(10, kb_random_between(&random, -2.2F, 0.7F));
        float flatness = i % 4 || half < 0.05F ? 1 : kb_random_between(&random, 0.1F, 1);
        float dt = half > 0.2F && i % 3 == 0 ? 0.1F : kb_random_between(&random, 0.005F, 0.02F);
        assert_stands(dt, 2 + (int)kb_random_below(&random, 9), kb_v3(half, half * flatness, half),
                      i & 1 ? &random : NULL);
    }
}

static void a_stack_of_dice_changes_nothing_far_from_it(void **unused) {
    (void)unused;
    kb_vec3 ends[2];
    for (int i = 0; i < 2; i++) {
        kb_world *world = world_with_step(0.02F);
        kb_body_id top = add_stack(world, 0, 4, kb_v3(0.5F, 0.5F, 0.5F), &(kb_random){52});
        if (i)
            add_stack(world, 10, 6, kb_v3(0.008F, 0.008F, 0.008F), NULL);
        run(world, 20);
        ends[i] = place_of(world, top);
        kb_world_destroy(world);
    }
    assert_memory_equal(&ends[0], &ends[1], sizeof ends[0]);
}

static void a_tall_pyramid_stands_and_sleeps(void **unused) {
    (void)unused;
    enum {
        BASE = 36
    };
    kb_world *world = world_with_step(0.02F);
    kb_body_id top = {0};
    for (int row = 0; row < BASE; row++)
        for (int i = 0; i < BASE - row; i++)
            top = add(world, cube((float)(row - BASE + 1) / 2 + (float)i, 0.5F + (float)row, 0));
    run(world, 100);
    assert_int_equal(info_of(world).sleeping, BASE * (BASE + 1) / 2);
    assert_near(kb_length(kb_sub(place_of(world, top), kb_v3(0, BASE - 0.5F, 0))), 0, 0.02);
    kb_world_destroy(world);
}

static void a_heap_falls_asleep(void **unused) {
    (void)unused;
    enum {
        BOXES = 300
    };
    kb_random random = {53};
    kb_world *world = world_with_step(0.02F);
    for (int i = 0; i < 4; i++) {
        float at = i & 1 ? 3.5F : -3.5F;
        add(world, fixed(i < 2 ? box(kb_v3(at, 10, 0), kb_v3(0.5F, 10, 4))
                               : box(kb_v3(0, 10, at), kb_v3(4, 10, 0.5F))));
    }
    for (int i = 0; i < BOXES; i++) {
        int x = i % 5 - 2, z = i / 5 % 5 - 2, layer = i / 25;
        kb_body_def def =
            box(kb_v3((float)x * 1.1F, 1 + 1.1F * (float)layer, (float)z * 1.1F),
                kb_random_point(&random, kb_v3(0.2F, 0.2F, 0.2F), kb_v3(0.3F, 0.3F, 0.3F)));
        def.rotation = kb_random_rotation(&random);
        add(world, def);
    }
    run(world, 400);
    assert_int_equal(info_of(world).sleeping, BOXES);
    kb_world_destroy(world);
}

static void a_box_keeps_its_place_on_a_turntable(void **unused) {
    (void)unused;
    kb_random random = {54};
    for (int i = 0; i < 8; i++) {
        float rate = i ? kb_random_between(&random, -1.2F, 1.2F) : 1;
        float radius = i ? kb_random_between(&random, 0.5F, 2.5F) : 2;
        kb_world *world = world_with_gravity(GRAVITY);
        kb_body_def table = box(kb_v3(0, -0.5F, 0), kb_v3(10, 0.5F, 10));
        kb_body_def def = box(kb_v3(radius, 0.2F, 0), kb_v3(0.2F, 0.2F, 0.2F));
        table.type = KB_BODY_KINEMATIC;
        table.angular_velocity.y = def.angular_velocity.y = rate;
        def.velocity.z = -rate * radius;
        add(world, table);
        kb_body_id id = add(world, def);
        run(world, 1500);
        kb_vec3 expected = {radius * cosf(30 * rate), 0.2F, -radius * sinf(30 * rate)};
        assert_near(kb_length(kb_sub(place_of(world, id), expected)), 0, 0.05);
        kb_world_destroy(world);
    }
}

// Each lands on dozens of triangles, or with dozens of parts.
static void a_flat_landing_on_many_contacts_stays_put(void **state) {
    (void)state;
    kb_convex tiles[36];
    for (int i = 0; i < 36; i++) {
        int row = i / 6, column = i % 6;
        tiles[i] = part_of(box(kb_v3(0.2F * (float)column - 0.5F, 0, 0.2F * (float)row - 0.5F),
                               kb_v3(0.1F, 0.1F, 0.1F)));
    }
    const kb_vec3 start = {0, 0.6F, 0};
    const kb_body_def bodies[] = {compound(start, tiles, 36), prism(start, 12, 0.5F, 0.1F),
                                  box(start, kb_v3(0.5F, 0.1F, 0.4F))};
    for (int i = 0; i < 3; i++) {
        kb_world *world = world_with_gravity(GRAVITY);
        add(world, i == 0 ? ground() : sheet(16, 0.1F));
        kb_body_def def = bodies[i];
        def.velocity.y = -10;
        kb_body_id id = add_and_release(world, def);
        run(world, 40);
        assert_near(kb_length(kb_sub(place_of(world, id), kb_v3(0, 0.1F, 0))), 0, 0.005);
        assert_true(state_of(world, id).sleeping);
        kb_world_destroy(world);
    }
}

static void a_pile_of_crossed_logs_sleeps(void **state) {
    (void)state;
    for (int layers = 4; layers <= 8; layers += 4) {
        kb_world *world = world_with_gravity(GRAVITY);
        for (int i = 0; i < 2 * layers; i++) {
            int layer = i / 2;
            float side = i % 2 ? 0.7F : -0.7F, y = 0.1F + 0.2F * (float)layer;
            kb_body_def log = capsule(layer % 2 ? kb_v3(side, y, 0) : kb_v3(0, y, side), 0.1F, 1);
            log.rotation = layer % 2 ? (kb_quat){1, 0, 0, 1} : (kb_quat){0, 0, 1, 1};
            add(world, log);
        }
        add(world, ground());
        run(world, 100);
        assert_int_equal(info_of(world).sleeping, 2 * layers);
        kb_world_destroy(world);
    }
}

static kb_body_def table_at(kb_vec3 position) {
    kb_convex parts[5] = {part_of(box(kb_v3(0, 0.45F, 0), kb_v3(0.5F, 0.05F, 0.5F)))};
    for (int i = 0; i < 4; i++)
        parts[1 + i] = part_of(box(kb_v3(i & 1 ? 0.4F : -0.4F, 0.2F, i & 2 ? 0.4F : -0.4F),
                                   kb_v3(0.05F, 0.2F, 0.05F)));
    return compound(position, parts, 5);
}

static void a_stack_of_tables_sleeps(void **state) {
    (void)state;
    kb_world *world = world_with_gravity(GRAVITY);
    for (int i = 0; i < 5; i++)
        add_and_release(world, table_at(kb_v3(0, 0.5F * (float)i, 0)));
    add(world, ground());
    run(world, 60);
    assert_int_equal(info_of(world).sleeping, 5);
    kb_world_destroy(world);
}

// A rocking body becomes level over its triangles, or ceases to be, while the original keeps its
// plan.
static void a_copy_lands_as_its_original_does(void **state) {
    (void)state;
    kb_random random = {1};
    for (int trial = 0; trial < 60; trial++) {
        kb_vec3 place =
            kb_random_point(&random, kb_v3(-0.2F, 0.1F, -0.2F), kb_v3(0.2F, 0.12F, 0.2F));
        kb_vec3 spin = kb_scale(kb_random_direction(&random), 0.5F);
        kb_world *worlds[3];
        for (int i = 0; i < 3; i++) {
            worlds[i] = world_with_gravity(1);
            add(worlds[i], sheet(4, 0.5F));
            kb_body_def def = prism(place, 4, 0.3F, 0.1F);
            def.angular_velocity = spin;
            add_and_release(worlds[i], def);
        }
        for (int step = 0; step < 30; step++) {
            kb_world *copy = worlds[1 + step % 2];
            assert_ok(kb_world_copy(copy, worlds[2 - step % 2]));
            run(worlds[0], 1);
            run(copy, 1);
            assert_true(kb_world_checksum(copy) == kb_world_checksum(worlds[0]));
        }
        for (int i = 0; i < 3; i++)
            kb_world_destroy(worlds[i]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stacks_of_any_size_stand),
        cmocka_unit_test(a_stack_of_dice_changes_nothing_far_from_it),
        cmocka_unit_test(a_tall_pyramid_stands_and_sleeps),
        cmocka_unit_test(a_heap_falls_asleep),
        cmocka_unit_test(a_box_keeps_its_place_on_a_turntable),
        cmocka_unit_test(a_flat_landing_on_many_contacts_stays_put),
        cmocka_unit_test(a_pile_of_crossed_logs_sleeps),
        cmocka_unit_test(a_stack_of_tables_sleeps),
        cmocka_unit_test(a_copy_lands_as_its_original_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
