// What must be hit is hit, and what must not be is not.
#include "stage.h"

static kb_body_def small_body(kb_random *random, bool is_box) {
    kb_vec3 size = kb_random_point(random, kb_v3(0.03F, 0.03F, 0.03F), kb_v3(0.5F, 0.5F, 0.5F));
    kb_body_def def = is_box ? box(kb_v3(0, 0, 0), size) : ball(kb_v3(0, 0, 0), size.x);
    def.rotation = kb_random_rotation(random);
    return def;
}

static kb_body_def thin_floor(bool mesh) {
    return mesh ? sheet(4, 150) : fixed(box(kb_v3(0, -0.05F, 0), kb_v3(300, 0.05F, 300)));
}

static void nothing_passes_a_thin_wall(void **unused) {
    (void)unused;
    kb_random random = {11};
    for (int i = 0; i < 600; i++) {
        kb_world *world = world_with_gravity(0);
        kb_body_def def = small_body(&random, i & 1);
        def.position.y = kb_random_between(&random, 1, 9);
        kb_vec3 heading = kb_random_point(&random, kb_v3(-1, -1, -1), kb_v3(1, -0.5F, 1));
        def.velocity = kb_scale(kb_normalize(heading), i & 4 ? 400 : 120);
        def.angular_velocity = kb_scale(kb_random_direction(&random), i & 8 ? 150 : 0);
        def.restitution = i & 16 ? 0.5F : 0;
        add(world, thin_floor(i & 2));
        kb_body_id id = add(world, def);
        for (int step = 0; step < 15; step++) {
            run(world, 1);
            assert_between(place_of(world, id).y, 0, 1000);
        }
        kb_world_destroy(world);
    }
}

static void nothing_is_knocked_through_a_wall(void **unused) {
    (void)unused;
    kb_random random = {12};
    for (int i = 0; i < 100; i++) {
        kb_world *world = world_with_gravity(0);
        kb_body_def target = small_body(&random, i & 1), hammer = cube(0, 6, 0);
        target.position.y = 1.5F;
        hammer.velocity.y = -400;
        hammer.mass = 100;
        add(world, thin_floor(i & 2));
        kb_body_id ids[] = {add(world, target), add(world, hammer)};
        run(world, 12);
        assert_between(place_of(world, ids[0]).y, 0, 1000);
        assert_between(place_of(world, ids[1]).y, 0, 1000);
        kb_world_destroy(world);
    }
}

static void a_fast_wall_sweeps_bodies_along(void **unused) {
    (void)unused;
    kb_random random = {13};
    for (int i = 0; i < 40; i++) {
        kb_world *world = world_with_gravity(0);
        kb_body_def wall = thin_floor(false), def = small_body(&random, i & 1);
        wall.type = KB_BODY_KINEMATIC;
        wall.velocity.y = 390;
        def.position.y = kb_random_between(&random, 1, 20);
        kb_body_id mover = add(world, wall), id = add(world, def);
        run(world, 10);
        assert_near(place_of(world, mover).y, 77.95, 0.001);
        assert_between(place_of(world, id).y, 78, 200);
        kb_world_destroy(world);
    }
}

static void a_near_miss_is_a_miss(void **unused) {
    (void)unused;
    for (int i = 0; i < 40; i++) {
        kb_world *world = world_with_gravity(0);
        kb_body_def def = cube(-3 - 0.1F * (float)i, 1.01F, 0), post = fixed(cube(0, 0, 0));
        def.shape = i & 1 ? KB_SHAPE_BOX : KB_SHAPE_SPHERE;
        post.shape = i & 2 ? KB_SHAPE_BOX : KB_SHAPE_SPHERE;
        def.velocity.x = 100;
        add(world, post);
        kb_body_id id = add(world, def);
        assert_int_equal(run(world, 10), 0);
        assert_near(velocity_of(world, id).x, 100, 0);
        kb_world_destroy(world);
    }
}

static void seams_catch_nothing(void **unused) {
    (void)unused;
    for (int i = 0; i < 32; i++) {
        kb_world *world = world_with_gravity(GRAVITY);
        if (i & 1)
            add(world, sheet(40, 1));
        for (int x = -18; !(i & 1) && x < 18; x++)
            for (int z = -2; z < 6; z++)
                add(world, fixed(cube((float)x, -0.5F, (float)z)));
        kb_body_def def = cube(-16, i & 16 ? 0.8F : 0.5F, 0);
        float speed = i & 2 ? 25 : 2;
        def.shape = i & 4 ? KB_SHAPE_SPHERE : KB_SHAPE_BOX;
        def.friction = 0;
        def.velocity = kb_v3(speed, 0, i & 8 ? speed / 8 : 0);
        def.rotation = kb_quat_from_axis(kb_v3(0, 1, 0), i & 8 ? 25 : 0);
        kb_body_id id = add(world, def);
        uint32_t began = run(world, i & 2 ? 60 : 250);
        assert_near(kb_length(kb_sub(velocity_of(world, id), def.velocity)), 0, 0.01 * speed);
        assert_near(place_of(world, id).y, 0.5, 0.005);
        if (!(i & 16)) // one that is dropped may hop
            assert_true(i & 1 ? began == 1 : began > 5);
        kb_world_destroy(world);
    }
}

static void a_real_step_does_catch(void **unused) {
    (void)unused;
    kb_world *world = world_with_gravity(GRAVITY);
    kb_body_def def = cube(0, 0.5F, 0);
    def.friction = 0;
    def.velocity.x = 1;
    add(world, ground());
    add(world, fixed(cube(2, -0.4F, 0)));
    kb_body_id id = add(world, def);
    run(world, 150);
    assert_between(place_of(world, id).x, 0, 1.02);
    kb_world_destroy(world);
}

// The gap between two boxes, by the 15 separating axes in double precision.
static double gap_between(const kb_body_def *a, const kb_body_def *b) {
    kb_axes p = kb_quat_axes(a->rotation), q = kb_quat_axes(b->rotation);
    kb_vec3 edges[6] = {p.x, p.y, p.z, q.x, q.y, q.z}, d = kb_sub(b->position, a->position);
    double halves[6] = {a->half_extents.x, a->half_extents.y, a->half_extents.z,
                        b->half_extents.x, b->half_extents.y, b->half_extents.z};
    double widest = -INFINITY;
    for (int i = 0; i < 15; i++) {
        kb_vec3 axis = i < 6 ? edges[i] : kb_cross(edges[(i - 6) / 3], edges[3 + i % 3]);
        double x = axis.x, y = axis.y, z = axis.z, gap = fabs(x * d.x + y * d.y + z * d.z);
        for (int j = 0; j < 6; j++)
            gap -= halves[j] * fabs(x * edges[j].x + y * edges[j].y + z * edges[j].z);
        widest = fmax(widest, gap / sqrt(x * x + y * y + z * z));
    }
    return widest;
}

static void boxes_touch_when_the_oracle_says_so(void **unused) {
    (void)unused;
    kb_random random = {14};
    int overlaps = 0;
    for (int i = 0; i < 3000; i++) {
        kb_body_def a = small_body(&random, true), b = fixed(small_body(&random, true));
        b.position = kb_scale(kb_random_direction(&random), 0.7F);
        double gap = gap_between(&a, &b);
        if (fabs(gap) < 0.004)
            continue;
        kb_world *world = world_with_gravity(0);
        kb_body_id id = add(world, a);
        add(world, b);
        assert_int_equal(run(world, 1), gap < 0);
        if (gap < 0) {
            run(world, 40);
            a.position = place_of(world, id);
            a.rotation = state_of(world, id).pose.rotation;
            assert_between(gap_between(&a, &b), -0.005, 1);
            overlaps++;
        }
        kb_world_destroy(world);
    }
    assert_true(overlaps > 500);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nothing_passes_a_thin_wall),
        cmocka_unit_test(nothing_is_knocked_through_a_wall),
        cmocka_unit_test(a_fast_wall_sweeps_bodies_along),
        cmocka_unit_test(a_near_miss_is_a_miss),
        cmocka_unit_test(seams_catch_nothing),
        cmocka_unit_test(a_real_step_does_catch),
        cmocka_unit_test(boxes_touch_when_the_oracle_says_so),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
