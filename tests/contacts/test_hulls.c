// A hull of a box's corners does what the box does, and irregular hulls come to rest. tests/hulls
// checks their manifolds.
#include "stage.h"

// Adds a box as a hull. Its points are turned within its body, which is turned back, so its
// principal axes need not be those of its faces.
static kb_body_id add_as_hull(kb_world *world, kb_body_def def) {
    if (def.shape != KB_SHAPE_BOX)
        return add(world, def);
    const kb_quat turn = kb_quat_from_axis(kb_normalize(kb_v3(1, 2, 3)), def.planar ? 0 : 40);
    const kb_vec3 h = def.half_extents;
    kb_vec3 points[8];
    for (int i = 0; i < 8; i++)
        points[i] =
            kb_rotate(turn, kb_v3(i & 1 ? h.x : -h.x, i & 2 ? h.y : -h.y, i & 4 ? h.z : -h.z));
    kb_geometry *hull = NULL;
    assert_ok(kb_hull_create(NULL, points, 8, &hull));
    def.shape = KB_SHAPE_HULL;
    def.geometry = hull;
    def.rotation = kb_quat_multiply(def.rotation, (kb_quat){-turn.x, -turn.y, -turn.z, turn.w});
    return add_and_release(world, def);
}

static kb_body_id add_as(kb_world *world, kb_body_def def, bool hull) {
    return hull ? add_as_hull(world, def) : add(world, def);
}

static float distance_to(const kb_world *world, kb_body_id id, kb_vec3 point) {
    return kb_length(kb_sub(place_of(world, id), point));
}

static void twisted_stacks_stand_and_sleep(void **unused) {
    (void)unused;
    for (int i = 0; i < 2 * FLOOR_MAKES; i++) {
        kb_world *world = world_with_gravity(GRAVITY);
        add_floor(world, i / 2);
        kb_body_id top = {0};
        for (int level = 0; level < 10; level++) {
            kb_body_def def = cube(0.3F, 0.5F + (float)level, 0.1F);
            def.rotation = kb_quat_from_axis(kb_v3(0, 1, 0), i & 1 ? 17 * (float)level : 0);
            top = add_as(world, def, level % 4 != 3);
        }
        run(world, 200);
        assert_int_equal(info_of(world).sleeping, 10);
        assert_near(distance_to(world, top, kb_v3(0.3F, 9.5F, 0.1F)), 0, 0.02);
        kb_world_destroy(world);
    }
}

// In a wall of aligned rows, diagonal neighbours meet only along an edge.
static void a_pyramid_and_a_wall_stand_and_sleep(void **unused) {
    (void)unused;
    for (int wall = 0; wall < 2; wall++) {
        kb_world *world = world_with_gravity(GRAVITY);
        add_as_hull(world, ground());
        const int rows = wall ? 6 : 20;
        uint32_t count = 0;
        kb_body_def def = cube(0, 0, 0);
        kb_body_id top = {0};
        for (int row = 0; row < rows; row++) {
            for (int i = 0; i < (wall ? rows : rows - row); i++, count++) {
                def.position = kb_v3((float)i + (wall ? 0 : (float)row / 2), 0.5F + (float)row, 0);
                top = add_as_hull(world, def);
            }
        }
        run(world, 100);
        assert_int_equal(info_of(world).sleeping, count);
        assert_near(distance_to(world, top, def.position), 0, 0.02);
        kb_world_destroy(world);
    }
}

static void friction_stops_a_hull_where_it_should(void **unused) {
    (void)unused;
    for (int floor = 0; floor < FLOOR_MAKES; floor++) {
        kb_world *world = world_with_gravity(GRAVITY);
        add_floor(world, floor);
        kb_body_def def = cube(-2, 0.5F, -2);
        const double distance = 25 / (2 * def.friction * GRAVITY);
        def.velocity = kb_v3(4, 0, 3);
        kb_body_id id = add_as_hull(world, def);
        run(world, 120);
        assert_near(place_of(world, id).x, 0.8 * distance - 2, 0.04);
        assert_near(place_of(world, id).z, 0.6 * distance - 2, 0.04);
        assert_true(state_of(world, id).sleeping);
        kb_world_destroy(world);
    }
}

// The fraction of its speed that a body keeps over a row of blocks. The fifth stands `step` higher.
static float speed_kept(kb_random *random, int variant, float step) {
    kb_world *world = world_with_gravity(GRAVITY);
    const kb_vec3 block = kb_random_point(random, kb_v3(0.3F, 0.1F, 1), kb_v3(1, 0.5F, 1.5F));
    const float radius = kb_random_between(random, 0.1F, 0.6F);
    const kb_vec3 at = {0, radius + 2 * block.y, 0};
    const bool is_box = variant % 4 < 2, loose = variant & 4;
    kb_body_def def = is_box        ? box(at, kb_v3(radius, radius, radius))
                      : variant & 1 ? ball(at, radius)
                                    : capsule(at, radius, radius);
    def.rotation = is_box ? kb_quat_from_axis(kb_v3(0, 1, 0), variant & 8 ? 25 : 0)
                          : kb_quat_from_axis(kb_v3(1, 0, 0), 90);
    def.friction = 0;
    def.velocity.x = powf(20, kb_random_between(random, 0.2F, 1));
    kb_body_id id = add_as(world, def, variant & 1);
    add(world, ground());
    for (int i = -2; i < 14; i++) {
        const float half_height = block.y + (i == 4 ? step / 2 : 0);
        kb_body_def tile = box(kb_v3(2 * block.x * (float)i, half_height, 0),
                               kb_v3(block.x, half_height, block.z));
        add_as(world, loose ? tile : fixed(tile), variant % 32 != 17);
    }
    run(world, (int)(50 * 18 * block.x / def.velocity.x));
    const float kept = velocity_of(world, id).x / def.velocity.x;
    kb_world_destroy(world);
    return kept;
}

static void seams_catch_nothing_but_a_step_does(void **unused) {
    (void)unused;
    kb_random random = {41};
    for (int i = 0; i < 96; i++)
        assert_between(speed_kept(&random, i, 0), 0.97, 1.01);
    for (int i = 0; i < 16; i += 4)
        assert_between(speed_kept(&random, i + 1, 0.03F), -1, 0.9);
}

static void a_near_miss_is_a_miss(void **unused) {
    (void)unused;
    for (int i = 0; i < 40; i++) {
        kb_world *world = world_with_gravity(0);
        kb_body_def def = cube(-3 - 0.1F * (float)i, 1.01F, 0), post = fixed(cube(0, 0, 0));
        def.shape = i % 4 == 0 ? KB_SHAPE_SPHERE : KB_SHAPE_BOX;
        def.velocity.x = 100;
        add_as(world, post, i % 4 != 1);
        kb_body_id id = add_as(world, def, i % 4 != 2);
        assert_int_equal(run(world, 10), 0);
        assert_near(velocity_of(world, id).x, 100, 0);
        kb_world_destroy(world);
    }
}

static void a_rotor_hits_only_what_it_reaches(void **unused) {
    (void)unused;
    kb_random random = {42};
    for (int i = 0; i < 64; i++) {
        kb_world *world = world_with_gravity(0);
        const bool reaches = i & 8;
        const float radius = kb_random_between(&random, 0.06F, 0.4F);
        const float gap = kb_random_between(&random, 0.01F, 0.05F) * (reaches ? -1.0F : 1);
        kb_body_def rotor =
            box(kb_v3(0, 0, 0), kb_v3(kb_random_between(&random, 0.3F, 3), 0.05F, 0.1F));
        rotor.type = i & 4 ? KB_BODY_KINEMATIC : KB_BODY_DYNAMIC;
        rotor.angular_velocity.y = kb_random_between(&random, 4, reaches ? 10 : 40);
        const kb_vec3 at = {0, 0, hypotf(rotor.half_extents.x, 0.1F) + radius + gap};
        add_as(world, rotor, i % 4 != 1);
        kb_body_id id = add_as(
            world, i % 4 ? box(at, kb_v3(radius, radius, radius)) : ball(at, radius), i % 4 != 2);
        run(world, 60);
        assert_true((distance_to(world, id, at) > 0.005F) == reaches);
        kb_world_destroy(world);
    }
}

// A thin tile's shortest way out is along z, where it cannot go.
static void planar_hulls_part_within_their_plane(void **unused) {
    (void)unused;
    for (int i = 0; i < 6; i++) {
        kb_world *world = world_with_gravity(0);
        kb_body_def def = box(kb_v3(0, 0, 0), kb_v3(0.5F, 0.5F, 0.1F));
        def.planar = true;
        kb_body_id first = add_as_hull(world, def);
        def.position.x = i & 1 ? 0.3F : 0;
        def.shape = i < 2 ? KB_SHAPE_SPHERE : KB_SHAPE_BOX;
        kb_body_id second = add_as(world, def, i >= 4);
        run(world, 100);
        assert_between(distance_to(world, second, place_of(world, first)), 0.98, 3);
        assert_near(place_of(world, second).z, 0, 0);
        kb_world_destroy(world);
    }
}

static void a_hull_half_in_a_floor_comes_out_on_top(void **unused) {
    (void)unused;
    for (int floor = 0; floor < FLOOR_MAKES; floor++) {
        kb_world *world = world_with_gravity(GRAVITY);
        add_floor(world, floor);
        kb_body_id id = add_as_hull(world, cube(0.15F, 0.2F, 0.1F));
        for (int step = 0; step < 100; step++) {
            run(world, 1);
            assert_between(place_of(world, id).y, 0.19, 0.6);
        }
        assert_near(place_of(world, id).y, 0.5, 0.005);
        kb_world_destroy(world);
    }
}

// A rock often rests on a thin face that is far from under its centre of mass.
static void rocks_come_to_rest_on_the_floor(void **unused) {
    (void)unused;
    enum {
        ROCKS = 100
    };
    kb_random random = {43};
    kb_world *world = world_with_gravity(GRAVITY);
    add(world, ground());
    kb_body_id ids[ROCKS];
    kb_vec3 points[ROCKS][9];
    for (uint32_t i = 0; i < ROCKS; i++) {
        for (int j = 0; j < 9; j++)
            points[i][j] =
                kb_random_point(&random, kb_v3(-0.6F, -0.4F, -0.4F), kb_v3(0.6F, 0.4F, 0.4F));
        kb_geometry *hull = NULL;
        assert_ok(kb_hull_create(NULL, points[i], 5 + i % 5, &hull));
        kb_body_def def = cube(4 * (float)i - 200, 1, 0);
        def.shape = KB_SHAPE_HULL;
        def.geometry = hull;
        ids[i] = add_and_release(world, def);
    }
    run(world, 300);
    assert_int_equal(info_of(world).sleeping, ROCKS);
    for (uint32_t i = 0; i < ROCKS; i++) {
        const kb_pose pose = state_of(world, ids[i]).pose;
        float lowest = INFINITY;
        for (uint32_t j = 0; j < 5 + i % 5; j++)
            lowest = kb_min(lowest, pose.position.y + kb_rotate(pose.rotation, points[i][j]).y);
        assert_near(lowest, 0, 0.002);
    }
    kb_world_destroy(world);
}

static void barrels_stack_and_roll(void **unused) {
    (void)unused;
    kb_world *world = world_with_gravity(GRAVITY);
    add(world, ground());
    kb_body_id top = {0};
    for (int i = 0; i < 4; i++)
        top = add_and_release(world,
                              prism(kb_v3(0.05F * (float)i, 0.5F + (float)i, 0), 32, 0.5F, 0.5F));
    kb_body_def def = prism(kb_v3(0, 0.5F, 5), 32, 0.5F, 0.5F);
    def.rotation = kb_quat_from_axis(kb_v3(1, 0, 0), 90);
    def.velocity.x = 3;
    def.angular_velocity.z = -6;
    kb_body_id roller = add_and_release(world, def);
    run(world, 100);
    assert_true(state_of(world, top).sleeping);
    assert_near(distance_to(world, top, kb_v3(0.15F, 3.5F, 0)), 0, 0.01);
    assert_between(place_of(world, roller).x, 3, 6);
    assert_near(place_of(world, roller).z, 5, 0.1);
    kb_world_destroy(world);
}

// The ball carries most of the weight, so the wheel's rim rolls slowly from corner to corner. A
// corner that landed without a point would sink, and its push out would keep the body rocking.
static void a_wheel_that_rolls_on_its_rim_comes_to_rest(void **unused) {
    (void)unused;
    kb_world *world = world_with_gravity(GRAVITY);
    add(world, ground());
    kb_convex parts[2] = {part_of(ball(kb_v3(0.052F, 0.114F, -0.006F), 0.311F)),
                          part_of(prism(kb_v3(-0.117F, 0.184F, 0.027F), 24, 0.205F, 0.152F))};
    parts[1].rotation = (kb_quat){0.785F, -0.362F, -0.123F, 0.436F};
    kb_body_def def = compound(kb_v3(0, 0.26F, 0), parts, 2);
    def.rotation = (kb_quat){0.251F, 0.727F, -0.609F, -0.19F};
    def.angular_velocity = kb_v3(-0.15F, 0, 0.1F);
    def.angular_damping = 1;
    kb_body_id id = add_and_release(world, def);
    run(world, 1000);
    assert_true(state_of(world, id).sleeping);
    kb_world_destroy(world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(twisted_stacks_stand_and_sleep),
        cmocka_unit_test(a_pyramid_and_a_wall_stand_and_sleep),
        cmocka_unit_test(friction_stops_a_hull_where_it_should),
        cmocka_unit_test(seams_catch_nothing_but_a_step_does),
        cmocka_unit_test(a_near_miss_is_a_miss),
        cmocka_unit_test(a_rotor_hits_only_what_it_reaches),
        cmocka_unit_test(planar_hulls_part_within_their_plane),
        cmocka_unit_test(a_hull_half_in_a_floor_comes_out_on_top),
        cmocka_unit_test(rocks_come_to_rest_on_the_floor),
        cmocka_unit_test(barrels_stack_and_roll),
        cmocka_unit_test(a_wheel_that_rolls_on_its_rim_comes_to_rest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
